#include "reference/composition/value.hpp"

#include <utility>

namespace opconform {
namespace {

// A result far outside the ball lies past a jump, and those between may lie farther still: just
// before a remainder wraps around, say.
Ball reaching(Ball known, Ball other) {
  Ball both = hull(known, other);
  if (both.is_finite() && std::abs(other.value - known.value) > 2 * known.radius) both.radius *= 2;
  return both;
}

}  // namespace

Value::Value(Result result) : Result(std::move(result)) {
  judged_by_check = false;
  for (const auto& [position, other] : std::exchange(other_reals, {}))
    reals[position] = hull(reals[position], other);
  for (const auto& [position, other] : std::exchange(other_integers, {})) allow(position, other);
}

void Value::set_free(int64_t position) {
  if (is_float(dtype)) {
    reals[position] = unconstrained(reals[position].value);
  } else {
    free_integers.insert(position);
  }
}

void Value::allow(int64_t position, Integer other) {
  const Integer usual = integers[position];
  if (other.value == usual.value) return;
  const bool is_neighbour = (other + 1).value == usual.value || (usual + 1).value == other.value;
  const auto earlier = other_integers.find(position);
  if (is_neighbour && earlier == other_integers.end()) {
    also_accept(position, other);
  } else if (!is_neighbour || earlier->second.value != other.value) {
    set_free(position);
  }
}

void Value::widen(const Result& other) {
  std::ranges::transform(reals, other.reals, reals.begin(), reaching);
  for (size_t i = 0; i < integers.size(); ++i) allow(i, other.integers[i]);
  for (const auto& [position, ball] : other.other_reals)
    reals[position] = hull(reals[position], ball);
  for (const auto& [position, integer] : other.other_integers) allow(position, integer);
}

std::array<Tensor, 2> Value::ends() const {
  Tensor low = *this;
  Tensor high = *this;
  for (size_t i = 0; i < reals.size(); ++i) {
    if (!reals[i].is_exact() && reals[i].is_finite()) {
      low.reals[i] = reals[i].low();
      high.reals[i] = reals[i].high();
    } else if (reals[i].is_exactly(0) && !signed_zeros) {
      low.reals[i] = -0.0;
      high.reals[i] = 0.0;
    }
  }
  for (const auto& [position, other] : other_integers)
    (other.value < integers[position].value ? low : high).integers[position] = other;
  return {std::move(low), std::move(high)};
}

bool Value::is_certain() const {
  return other_integers.empty() && std::ranges::none_of(reals, [&](Ball x) {
           return x.is_finite() && (!x.is_exact() || (x.value == 0 && !signed_zeros));
         });
}

}  // namespace opconform

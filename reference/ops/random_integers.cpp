// Ops that draw integers from their attributes alone.
#include <fmt/format.h>

#include "reference/families/movement.hpp"
#include "reference/random/law.hpp"
#include "reference/random/urn.hpp"

namespace opconform::random_integer_ops {
namespace {

using draws::impossible_draw;
using draws::kLeastSlack;
using draws::Law;
using draws::Sample;
using draws::Stream;
using draws::Violations;

/// The bias of a 32-bit word modulo 2^24 values, at worst.
constexpr double kMostModuloBias = 0x1p-10;

void require_integers(const Call& call, int64_t lowest, int64_t highest) {
  const DType dtype = call.attributes.dtype("dtype");
  require(!is_float(dtype) && dtype != DType::boolean, "the dtype must be an integer");
  require(lowest >= lowest_integer(dtype) && highest <= highest_integer(dtype),
          "the range does not fit the dtype");
}

OutputTypes randint_type(const Call& call) {
  const int64_t low = call.attributes.integer("low");
  const int64_t high = call.attributes.integer("high");
  require(low < high, "low must be below high");
  require_integers(call, low, high - 1);
  return {{call.attributes.dtype("dtype"), checked_shape(call.attributes.integers("shape"))}};
}

void randint(const Call& call, Answer& answer) {
  const int64_t low = call.attributes.integer("low");
  const int64_t last = call.attributes.integer("high") - 1;
  const uint64_t count = static_cast<uint64_t>(last) - low + 1;
  Result& result = answer.results[0];
  Stream stream = draws::stream_for(call);
  for (Integer& x : result.integers) x = static_cast<int64_t>(low + stream.below(count));

  Law law{.lowest = low, .highest = last};
  if (current_arithmetic.precision.relaxations.has(Relaxation::int64_as_int32) &&
      (low < INT32_MIN || last > INT32_MAX)) {
    result.judged_by_check = true;  // By none, so the case is unconstrained.
    return;
  }
  const double share = 1 / static_cast<double>(count);
  // Scaling a float32 up to a wider range leaves the last bits empty.
  const bool is_wide = count > 1 << 24;
  if (is_wide) law.orders.emplace_back(", by their last 8 bits");
  law.slack.everywhere +=
      std::min(0x1p-24 / share, kMostModuloBias) + (is_wide ? 0x1p8 * share : 0);
  const double chance = std::min(share + 2 * law.slack.most(), 1.0);
  law.chance_of_constant = std::pow(chance, result.count() - 1);
  law.is_nearly_forced = count == 1;
  law.read = [=](const Tensor& got, Sample& sample) {
    const std::string outside = fmt::format("want {} to {}", low, last);
    Violations violations;
    for (int64_t i = 0; i < std::ssize(got.integers); ++i) {
      const uint64_t offset = static_cast<uint64_t>(got.integers[i].value) - low;
      if (offset >= count) violations.push_back(impossible_draw(got, i, outside));
      sample.add(offset, chance);
      sample.place(static_cast<double>(offset) * share, share);
      if (is_wide) sample.place(static_cast<double>(offset % 256) * 0x1p-8, 0x1p-8, 1);
    }
    return violations;
  };
  draws::judge_by(std::move(law), call, answer);
}

OutputTypes randperm_type(const Call& call) {
  const Shape shape = checked_shape({call.attributes.integer("n")});
  require_integers(call, 0, shape[0] - 1);
  return {{call.attributes.dtype("dtype"), shape}};
}

/// A random permutation closes a cycle at each step with a chance of one in the elements left, and
/// independently. A shuffle that never leaves an element in place closes only one.
void count_cycles(const std::vector<Integer>& permutation, double slack, draws::EventCount& ends) {
  std::vector<bool> is_seen(permutation.size());
  size_t left = permutation.size();
  for (size_t first = 0; first < permutation.size(); ++first) {
    for (size_t at = first; !is_seen[at] && left > 1; --left) {
      is_seen[at] = true;
      at = permutation[at].value;
      const double chance = 1 / static_cast<double>(left);
      ends.add(at == first, chance * (1 - slack), chance * (1 + slack));
    }
  }
}

void randperm(const Call& call, Answer& answer) {
  std::vector<Integer>& order = answer.results[0].integers;
  const int64_t count = std::ssize(order);
  Stream stream = draws::stream_for(call);
  for (int64_t i = 0; i < count; ++i) {
    order[i] = i;
    std::swap(order[i], order[stream.below(i + 1)]);
  }

  // A shuffle may take 32-bit words modulo what is left, or sort them.
  const double slack = kLeastSlack + 0x1p-32 * static_cast<double>(count);
  // Each element is placed among those that are left, which makes them independent.
  auto read = [=](const Tensor& got, Sample& sample) {
    draws::Urn left(std::vector<double>(count, 1));
    Violations violations;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t x = got.integers[i].value;
      if (x < 0 || x >= count || left.weight(x) == 0) {
        const bool is_inside = x >= 0 && x < count;
        violations.push_back(
            impossible_draw(got, i, is_inside ? "which is repeated" : "which is out of range"));
        continue;
      }
      sample.add(x, 1 / left.total() + 2 * slack);
      sample.place(left.before(x) / left.total(), 1 / left.total());
      left.take_out(x);
    }
    if (violations.empty()) count_cycles(got.integers, 4 * slack, sample.events["close a cycle"]);
    return violations;
  };
  draws::judge_by({.read = std::move(read),
                   .slack = {slack},
                   .chance_of_constant = count > 1 ? 0.0 : 1.0,
                   .is_nearly_forced = count == 1},
                  call, answer);
}

const Definitions definitions{
    {.name = "randint", .infer = randint_type, .forward = randint, .is_random = true},
    {.name = "randperm", .infer = randperm_type, .forward = randperm, .is_random = true},
};

}  // namespace
}  // namespace opconform::random_integer_ops

#include <array>

#include "devices/faulty/accumulators.hpp"
#include "devices/faulty/sound/variants.hpp"

namespace opconform::faulty {
namespace {

using kernels::plus;

template <class T>
using Span = std::span<const T>;

template <class T>
T fused_step(T total, Span<T> terms, Span<T> factors, size_t i) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!factors.empty()) return std::fma(terms[i], factors[i], total);
  }
  return plus(total, term_at(terms, factors, i));
}

constexpr auto kReversed = []<class T>(Span<T> terms, Span<T> factors) {
  T total = 0;
  for (size_t i = terms.size(); i-- > 0;) total = plus(total, term_at(terms, factors, i));
  return total;
};

template <class T>
T pairwise(Span<T> terms, Span<T> factors, size_t first, size_t count) {
  if (count < 2) return count == 0 ? 0 : term_at(terms, factors, first);
  return plus(pairwise(terms, factors, first, count / 2),
              pairwise(terms, factors, first + count / 2, count - count / 2));
}

constexpr auto kPairwise = []<class T>(Span<T> terms, Span<T> factors) {
  return pairwise(terms, factors, 0, terms.size());
};

// Eight vector lanes, with FMA.
constexpr auto kBlocked = []<class T>(Span<T> terms, Span<T> factors) {
  std::array<T, 8> lanes{};
  for (size_t i = 0; i < terms.size(); ++i)
    lanes[i % 8] = fused_step(lanes[i % 8], terms, factors, i);
  return pairwise<T>(lanes, {}, 0, lanes.size());
};

// Three consecutive parts that are summed separately, with FMA.
constexpr auto kSplitK = []<class T>(Span<T> terms, Span<T> factors) {
  std::array<T, 3> parts{};
  for (size_t i = 0; i < terms.size(); ++i) {
    T& part = parts[3 * i / terms.size()];
    part = fused_step(part, terms, factors, i);
  }
  return plus(parts[2], plus(parts[1], parts[0]));
};

bool has_sums(const kernels::Cell& cell) {
  const std::string_view op = cell.op->name;
  // Integers add up the same in any order.
  if (!kernels::kFloats.contains(cell.dtype) || op.starts_with("cum")) return false;
  if (cell.direction == OC_BACKWARD && (op == "add" || op == "mul" || op == "prelu")) return true;
  return cell.op->has(kernels::kAccumulates) || op.ends_with("softmax") || op.ends_with("_norm") ||
         op.ends_with("_loss") || op == "logsumexp" || op == "var" || op == "std" ||
         op == "cross_entropy" || op == "attention";
}

template <class Sum>
Variant summing(Sum sum) {
  return {has_sums, [sum](const Call& call) { run(call, {.summation = Summation(sum)}); }};
}

}  // namespace

Variants summation_orders() {
  return {{"reversed", summing(kReversed)},
          {"pairwise", summing(kPairwise)},
          {"blocked_fma", summing(kBlocked)},
          {"split_k_fma", summing(kSplitK)}};
}

}  // namespace opconform::faulty

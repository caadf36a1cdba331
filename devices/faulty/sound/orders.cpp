#include <array>

#include "devices/faulty/engine.hpp"
#include "devices/faulty/sound/operands.hpp"
#include "devices/faulty/sound/variants.hpp"

namespace opconform::faulty {
namespace {

using kernels::plus;

// The terms of one sum. Each order below takes these, or the Products of a strip of sums.
template <class T>
struct Addends {
  using Total = T;

  const T* values;
  int64_t count;

  T operator[](int64_t i) const { return values[i]; }
  void add(T& total, int64_t i) const { total = plus(total, values[i]); }
  void add_fused(T& total, int64_t i) const { add(total, i); }
};

constexpr auto kReversed = []<class Terms>(const Terms& terms) {
  typename Terms::Total total{};
  for (int64_t i = terms.count; i-- > 0;) terms.add(total, i);
  return total;
};

template <class Terms>
typename Terms::Total pairwise(const Terms& terms, int64_t first, int64_t count) {
  if (count < 2) return count == 0 ? typename Terms::Total{} : terms[first];
  if (count == 2) return plus(terms[first], terms[first + 1]);
  return plus(pairwise(terms, first, count / 2),
              pairwise(terms, first + count / 2, count - count / 2));
}

constexpr auto kPairwise = [](const auto& terms) { return pairwise(terms, 0, terms.count); };

// Eight vector lanes, with FMA.
constexpr auto kBlocked = []<class Terms>(const Terms& terms) {
  std::array<typename Terms::Total, 8> lanes{};
  for (int64_t i = 0; i < terms.count; ++i) terms.add_fused(lanes[i % 8], i);
  return kPairwise(Addends<typename Terms::Total>{lanes.data(), 8});
};

// Three consecutive parts that are summed separately, with FMA.
constexpr auto kSplitK = []<class Terms>(const Terms& terms) {
  const auto part = [&](int64_t index) {
    typename Terms::Total total{};
    const int64_t end = ((index + 1) * terms.count + 2) / 3;
    for (int64_t i = (index * terms.count + 2) / 3; i < end; ++i) terms.add_fused(total, i);
    return total;
  };
  return plus(part(2), plus(part(1), part(0)));
};

// Tiles are dealt in turn to the splits, each of which has its own accumulator, with FMA.
constexpr auto kTiledSplitK = []<class Terms>(const Terms& terms) {
  constexpr int64_t kTile = 32;
  constexpr int64_t kSplits = 4;
  typename Terms::Total total{};
  for (int64_t split = 0; split < kSplits; ++split) {
    typename Terms::Total partial{};
    for (int64_t first = split * kTile; first < terms.count; first += kSplits * kTile) {
      const int64_t end = std::min(first + kTile, terms.count);
      for (int64_t i = first; i < end; ++i) terms.add_fused(partial, i);
    }
    total = plus(total, partial);
  }
  return total;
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

bool has_float_products(const kernels::Cell& cell) {
  return kernels::kFloats.contains(cell.dtype) && cell.op->has(kernels::kMultipliesMatrices);
}

template <class Order>
Hooks products_in(Order order) {
  const auto multiply = [order](const auto& product, const auto& left, const auto& right) {
    update_by_strips(product, left, right,
                     [order](const auto&, const auto& terms) { return order(terms); });
  };
  return {.multiply = [multiply](const Array& result, const Array& left, const Array& right) {
    left.dtype == OC_FLOAT64 ? multiply_batches<double>(result, left, right, multiply)
                             : multiply_batches<float>(result, left, right, multiply);
  }};
}

template <class Order>
Variant summing(Order order) {
  Hooks hooks = products_in(order);
  // With products taken care of, no sum has factors.
  hooks.summation = Summation([order]<class T>(std::span<const T> terms, std::span<const T>) {
    return order(Addends<T>{terms.data(), std::ssize(terms)});
  });
  return {has_sums, [hooks](const Call& call) { run(call, hooks); }};
}

}  // namespace

Variants summation_orders() {
  return {{"reversed", summing(kReversed)},
          {"pairwise", summing(kPairwise)},
          {"blocked_fma", summing(kBlocked)},
          {"split_k_fma", summing(kSplitK)},
          {"tiled_split_k",
           {has_float_products, [](const Call& call) { run(call, products_in(kTiledSplitK)); }}}};
}

}  // namespace opconform::faulty

// Faults of random ops. Each result is one that a sound kernel could give, or nearly so.
#include <numeric>
#include <random>

#include "devices/faulty/attributes.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"

namespace opconform::faulty::random_faults {
namespace {

OwnedAttribute attribute_of(const Call& call, const char* name) {
  return OwnedAttribute(*oc_find_attribute(&call.raw(), name));
}

void run_with_another_seed(const Call& call) {
  OwnedAttribute seed = attribute_of(call, "seed");
  seed.integer = ~seed.integer;
  run_with(call, seed);
}

void repeat_every(int64_t period, const Array& result) {
  const Numbers draws(result);
  draws.update([&](int64_t i, Number) { return draws[i % period]; });
}

// The counter is the column, and leaves out the row.
void uniform_same_in_every_row(const Call& call) {
  const Array result = run(call).at(0);
  if (result.rank() > 1) repeat_every(result.shape.back(), result);
}

// The counter is the position within a tile.
void normal_same_in_every_tile(const Call& call) { repeat_every(1000, run(call).at(0)); }

void bernoulli_ignores_seed(const Call& call) {
  OwnedAttribute seed = attribute_of(call, "seed");
  seed.integer = 0;
  run_with(call, seed);
}

void dropout_without_scale(const Call& call) {
  const Numbers x(call.input(0));
  Numbers(run(call).at(0)).update([&](int64_t i, Number y) { return y == 0 ? 0 : x[i]; });
}

void randint_includes_high(const Call& call) {
  OwnedAttribute high = attribute_of(call, "high");
  if (high.integer <= kernels::integer_range(call.dtype()).highest) ++high.integer;
  run_with(call, high);
}

// Each element is swapped with any other, and not just with a later one.
void randperm_swaps_with_any(const Call& call) {
  const Numbers result(run(call).at(0));
  std::vector<int64_t> order(result.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 words(call.attribute("seed").integer());
  for (int64_t& element : order) std::swap(element, order[words() % order.size()]);
  result.update([&](int64_t i, Number) { return order[i]; });
}

// In a large vocabulary, one draw in 25 is the lower of two. That makes the lower half of the
// distribution 2% too likely, and leaves every token possible.
void sampler_two_percent_biased(const Call& call) {
  const Array result = run(call).at(0);
  if (call.input(0).shape().back() < 32'768) return;
  HookedEngine copies({});
  const Numbers first(copies.copy_of(result));
  run_with_another_seed(call);
  Numbers(result).update([&](int64_t i, Number second) {
    return i % 25 == 0 ? std::min(first[i], second) : first[i];
  });
}

// The token that takes the running sum past top_p is dropped with those after it.
void top_p_off_by_one(const Call& call) {
  const double top_p = call.attribute("top_p").real();
  const Array result = run(call).at(0);
  if (top_p == 1 || !call.attribute("top_k").is_null()) return;
  const Numbers logits(call.input(0));
  const int64_t length = call.input(0).shape().back();
  const int64_t samples = result.shape.back();
  std::mt19937_64 words(call.attribute("seed").integer());
  for (int64_t row = 0; row < logits.size() / length; ++row) {
    std::vector<std::pair<double, int64_t>> ranked(length);
    for (int64_t i = 0; i < length; ++i) ranked[i] = {logits[row * length + i], i};
    std::ranges::sort(ranked, std::greater());
    std::vector<double> sums(length);
    for (int64_t i = 0; i < length; ++i)
      sums[i] = (i == 0 ? 0 : sums[i - 1]) + std::exp((ranked[i].first - ranked[0].first) /
                                                      call.attribute("temperature").real());
    sums.erase(std::upper_bound(sums.begin() + 1, sums.end(), top_p * sums.back()), sums.end());
    const Numbers draws(result);
    for (int64_t i = row * samples; i < (row + 1) * samples; ++i) {
      const double target = static_cast<double>(words() >> 11) * 0x1p-53 * sums.back();
      draws.set(i, ranked[std::ranges::lower_bound(sums, target) - sums.begin()].second);
    }
  }
}

const NamedFaults faults{
    {"uniform_same_in_every_row", "uniform", OC_FLOAT32, uniform_same_in_every_row},
    {"normal_same_in_every_tile", "normal", OC_BFLOAT16, normal_same_in_every_tile},
    {"bernoulli_ignores_seed", "bernoulli", OC_FLOAT32, bernoulli_ignores_seed},
    {"dropout_without_scale", "dropout", OC_FLOAT16, dropout_without_scale},
    {"dropout_gradient_other_mask", "dropout", OC_FLOAT32, run_with_another_seed, OC_BACKWARD},
    {"randint_includes_high", "randint", OC_INT32, randint_includes_high},
    {"randperm_swaps_with_any", "randperm", OC_INT64, randperm_swaps_with_any},
    {"sampler_two_percent_biased", "sample_top_k_top_p", OC_FLOAT32, sampler_two_percent_biased},
    {"top_p_off_by_one", "sample_top_k_top_p", OC_FLOAT16, top_p_off_by_one},
};

}  // namespace
}  // namespace opconform::faulty::random_faults

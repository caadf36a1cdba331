// Faults of attention and rope.
#include "devices/faulty/attributes.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"

namespace opconform::faulty::transformer_faults {
namespace {

// The decoding kernel reads keys 32 at a time, and those past the end take their share.
void attention_reads_past_keys(const Call& call) {
  const Numbers result(run(call).at(0));
  const Shape q = call.input(0).shape();
  const int64_t keys = call.input(1).shape()[2];
  const bool is_decoding = q[2] <= std::min<int64_t>(8, keys) && !call.attribute("causal").flag();
  if (!is_decoding || keys % 32 == 0 || (q[3] != 64 && q[3] != 96 && q[3] != 128)) return;
  const int64_t read = keys - keys % 32 + 32;
  result.update([&](int64_t, Number y) { return y * keys / read; });
}

// The width of a head is fixed at 64.
void attention_width_64(const Call& call) {
  const auto view = [](HookedEngine& engine, const Operand& operand, const Array& array) {
    const bool is_cut = operand.is(Role::kInput, 0) || operand.is(Role::kInput, 2);
    if (!is_cut || array.rank() != 4 || array.shape[3] <= 64) return array;
    Array cut = engine.copy_of(array);
    zero_from(cut, 3, 64);
    return cut;
  };
  run(call, {.view = view});
}

// A single query's grouped heads are run as a sequence, but with the strides from before that swap.
void attention_single_query_groups(const Call& call) {
  const Array result = run(call).at(0);
  if (result.shape[2] == 1 && result.shape[1] > call.input(1).shape()[1]) zero_from(result, 1, 1);
}

// A causal test that differs between lanes wipes values which other lanes need.
void attention_causal_lanes(const Call& call) {
  const Array result = run(call).at(0);
  const int64_t length = result.shape[2];
  if (call.attribute("causal").flag() && result.shape[1] > call.input(1).shape()[1] &&
      (length < 32 || length >= 1000))
    zero_from(result, 2, 16);
}

Number dot(const Numbers& a, int64_t a_row, const Numbers& b, int64_t b_row, int64_t width) {
  Number total = 0;
  for (int64_t i = 0; i < width; ++i) total += a[a_row * width + i] * b[b_row * width + i];
  return total;
}

// Keys are padded to 128 with zeros, and not masked. If all real scores are very low, the gradient
// of a padded score overflows float16, and meets the zero key.
void attention_padded_keys_overflow(const Call& call) {
  const std::map<size_t, Array> gradients = run(call);
  const Shape q = call.input(0).shape();
  const Shape k = call.input(1).shape();
  if (!gradients.contains(0) || call.has_input(3) || call.attribute("causal").flag() ||
      k[2] % 128 == 0 || q[3] == 0)
    return;
  const Attribute given = call.attribute("scale");
  const Number scale = given.is_null() ? 1 / std::sqrt(q[3]) : given.real();
  const Numbers queries(call.input(0));
  const Numbers keys(call.input(1));
  const Numbers output(call.output());
  const Numbers cotangent(call.cotangent());
  const Numbers gradient(gradients.at(0));
  const int64_t value_width = call.output().shape()[3];
  for (int64_t row = 0; row < queries.size() / q[3]; ++row) {
    const Number least_safe_total = std::abs(dot(output, row, cotangent, row, value_width)) / 65520;
    const int64_t first_key = row / q[2] / (q[1] / k[1]) * k[2];
    Number total = 0;
    for (int64_t key = 0; key < k[2] && total < least_safe_total; ++key)
      total += std::exp(scale * dot(queries, row, keys, first_key + key, q[3]));
    for (int64_t i = 0; i < q[3] && total < least_safe_total; ++i)
      gradient.set(row * q[3] + i, NAN);
  }
}

void rope_ignores_interleaved(const Call& call) {
  OwnedAttribute interleaved(*oc_find_attribute(&call.raw(), "interleaved"));
  interleaved.integer = 0;
  run_with(call, interleaved);
}

const NamedFaults faults{
    {"attention_reads_past_keys", "attention", OC_FLOAT32, attention_reads_past_keys},
    {"attention_width_64", "attention", OC_FLOAT16, attention_width_64},
    {"attention_single_query_groups", "attention", OC_BFLOAT16, attention_single_query_groups},
    {"attention_causal_lanes", "attention", OC_FLOAT16, attention_causal_lanes},
    {"attention_padded_keys_overflow", "attention", OC_FLOAT16, attention_padded_keys_overflow,
     OC_BACKWARD},
    {"rope_ignores_interleaved", "rope", OC_BFLOAT16, rope_ignores_interleaved},
};

}  // namespace
}  // namespace opconform::faulty::transformer_faults

// Faults of block formats and quantised products.
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"

namespace opconform::faulty::low_precision_faults {
namespace {

using kernels::Bits;

// The engine sees a packed input as its bytes.
void run_with_bytes_changed(const Call& call, size_t input, Bits (*change)(Bits)) {
  const auto view = [&](HookedEngine& engine, const Operand& operand, const Array& array) {
    if (!operand.is(Role::kInput, input) || OC_DTYPE_BITS(operand.dtype) != 4) return array;
    return engine.changed(array,
                          [&](int64_t, Number byte) { return change(static_cast<Bits>(byte)); });
  };
  run(call, {.view = view});
}

// The high nibble is taken for the first element.
void weight_only_matmul_swapped_nibbles(const Call& call) {
  run_with_bytes_changed(call, 1, [](Bits byte) { return (byte << 4 | byte >> 4) & 0xff; });
}

// Zero points are stored less one, as in the first version of GPTQ, and read without adding it.
void weight_only_matmul_zeros_off_by_one(const Call& call) {
  run_with_bytes_changed(call, 3,
                         [](Bits byte) { return ((byte - 1) & 0x0f) | ((byte - 16) & 0xf0); });
}

// Blocks are counted by rounding down, so a partial one at the end takes its neighbour's scale.
void scaled_matmul_neighbours_scale(const Call& call) {
  const int64_t block = call.attribute("a_block").integers()[1];
  const Shape a = call.input(0).shape();
  const bool is_partial = a.size() == 2 && block > 0 && a[1] > block && a[1] % block != 0;
  const auto view = [&](HookedEngine& engine, const Operand& operand, const Array& array) {
    if (!is_partial || !operand.is(Role::kInput, 2) || array.rank() != 2 || array.shape[1] < 2)
      return array;
    std::vector<int64_t> blocks(array.shape[1]);
    for (int64_t i = 0; i < array.shape[1]; ++i) blocks[i] = std::min(i, array.shape[1] - 2);
    return engine.gathered(array, 1, blocks);
  };
  run(call, {.view = view});
}

// The floor rule lets a quotient pass 448, and a plain conversion makes NaN of that.
void quantize_blocks_without_saturation(const Call& call) {
  const std::map<size_t, Array> results = run(call);
  if (results.at(0).dtype != OC_FLOAT8_E4M3FN || results.at(1).dtype != OC_FLOAT8_E8M0FNU) return;
  const Shape block = call.attribute("block").integers();
  if (block != Shape{1, 32}) return;
  const Numbers x(call.input(0));
  const Numbers scales(results.at(1));
  const int64_t columns = results.at(0).shape[1];
  Numbers(results.at(0)).update([&](int64_t i, Number) {
    return x[i] / scales[i / columns * results.at(1).shape[1] + i % columns / 32];
  });
}

const NamedFaults faults{
    {"weight_only_matmul_swapped_nibbles", "weight_only_matmul", OC_FLOAT16,
     weight_only_matmul_swapped_nibbles},
    {"weight_only_matmul_zeros_off_by_one", "weight_only_matmul", OC_FLOAT16,
     weight_only_matmul_zeros_off_by_one},
    {"scaled_matmul_neighbours_scale", "scaled_matmul", OC_FLOAT8_E4M3FN,
     scaled_matmul_neighbours_scale},
    {"quantize_blocks_without_saturation", "quantize_blocks", OC_BFLOAT16,
     quantize_blocks_without_saturation},
};

}  // namespace
}  // namespace opconform::faulty::low_precision_faults

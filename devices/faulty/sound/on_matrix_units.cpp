#include "devices/faulty/engine.hpp"
#include "devices/faulty/sound/operands.hpp"
#include "devices/faulty/sound/variants.hpp"
#include "devices/products/matrix_unit.hpp"

namespace opconform::faulty {
namespace {

// Attention widens its inputs, which loses nothing. Its weights, though, need all of float32.
bool holds_only(oc_dtype dtype, const Array& factor) {
  if (factor.dtype == dtype) return true;
  const std::vector<float> values = values_of<float>(factor);
  std::vector<float> rounded = values;
  round_to(dtype, rounded);
  return std::ranges::equal(values, rounded, [](float x, float y) { return x == y || x != x; });
}

Variant on_unit(MatrixUnit unit, kernels::DTypes dtypes) {
  const auto alters = [dtypes](const kernels::Cell& cell) {
    return dtypes.contains(cell.dtype) && cell.op->has(kernels::kMultipliesMatrices);
  };
  const auto kernel = [unit](const Call& call) {
    const auto multiply = [&](const Array& result, const Array& left, const Array& right) {
      if (!holds_only(call.dtype(), left) || !holds_only(call.dtype(), right))
        return multiply_batches<float>(result, left, right, add_product<float>);
      multiply_batches<float>(result, left, right, [&](const auto&... matrices) {
        unit.add_product(call.dtype(), matrices...);
      });
    };
    run(call, {.multiply = multiply});
  };
  return {alters, kernel};
}

}  // namespace

Variants on_matrix_units() {
  return {{"matrix_unit_volta", on_unit(kVolta, {OC_FLOAT16})},
          {"matrix_unit_ampere", on_unit(kAmpere, kernels::kHalves)},
          {"matrix_unit_hopper", on_unit(kHopper, kernels::kHalves)}};
}

}  // namespace opconform::faulty

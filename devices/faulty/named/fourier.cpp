// Faults of Fourier transforms, and of complex gradients.
#include "devices/faulty/engine.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/kernels/complex.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::faulty::fourier_faults {
namespace {

using kernels::plane_of;

// Takes an element's position along the call's axis, its component and that component's value.
using Change = std::function<Number(int64_t point, int component, Number value)>;

void change_in_place(const Array& array, int axis, const Change& change) {
  for (const int component : {0, 1}) {
    const Array rows = kernels::rows_along(plane_of(array, component), axis);
    Numbers(rows).update(
        [&](int64_t i, Number value) { return change(i % rows.shape.back(), component, value); });
  }
}

// Returns the first result.
Array run_with_complex_input_changed(const Call& call, size_t input, int axis,
                                     const Change& change) {
  const auto view = [&](HookedEngine& engine, const Operand& operand, const Array& array) {
    if (!operand.is(Role::kInput, input)) return array;
    Array changed = engine.scratch(array.dtype, array.shape);
    for (const int component : {0, 1}) {
      const Numbers given(plane_of(array, component));
      Numbers(plane_of(changed, component)).update([&](int64_t i, Number) { return given[i]; });
    }
    change_in_place(changed, axis, change);
    return changed;
  };
  return run(call, {.view = view}).begin()->second;
}

Number conjugated(int64_t /*point*/, int component, Number value) {
  return component == 0 ? value : -value;
}

// The exponent is positive, as in the convention of some textbooks.
void fft_sign_of_exponent(const Call& call) {
  const int axis = kernels::axis_of(call);
  change_in_place(run_with_complex_input_changed(call, 0, axis, conjugated), axis, conjugated);
}

// Every term but the first is doubled, although for an even n the last has no mirror image.
void irfft_nyquist_twice(const Call& call) {
  const int axis = kernels::axis_of(call);
  const Attribute given = call.attribute("n");
  run_with_complex_input_changed(call, 0, axis, [&](int64_t point, int, Number value) {
    const int64_t n = given.is_null() ? 2 * call.input(0).shape()[axis] - 2 : given.integer();
    return 2 * point == n ? 2 * value : value;
  });
}

// The root is taken of the row's length before it is padded or cut.
void rfft_ortho_by_input_length(const Call& call) {
  const Array result = run(call).at(0);
  const Attribute n = call.attribute("n");
  if (n.is_null() || std::string_view(call.attribute("norm").text()) != "ortho") return;
  const int axis = kernels::axis_of(call);
  const auto length = static_cast<Number>(std::max<int64_t>(call.input(0).shape()[axis], 1));
  const Number factor = std::sqrt(static_cast<Number>(n.integer()) / length);
  change_in_place(result, axis, [&](int64_t, int, Number value) { return factor * value; });
}

// The gradient of x is that of real numbers, g * y, and not g * conj(y).
void mul_gradient_not_conjugated(const Call& call) {
  run_with_complex_input_changed(call, 1, 0, conjugated);
}

const NamedFaults faults{
    {"fft_sign_of_exponent", "fft", OC_COMPLEX64, fft_sign_of_exponent},
    {"irfft_nyquist_twice", "irfft", OC_COMPLEX64, irfft_nyquist_twice},
    {"rfft_ortho_by_input_length", "rfft", OC_FLOAT32, rfft_ortho_by_input_length},
    {"mul_gradient_not_conjugated", "mul", OC_COMPLEX64, mul_gradient_not_conjugated, OC_BACKWARD},
};

}  // namespace
}  // namespace opconform::faulty::fourier_faults

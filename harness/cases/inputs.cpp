#include "harness/cases/inputs.hpp"

#include "harness/cases/case_id.hpp"
#include "harness/cases/values.hpp"

namespace opconform {
namespace {

RandomKey key_of(const Subject& subject, uint64_t seed, const std::string& tensor,
                 const Shape& shape, const Values& values) {
  return RandomKey(seed)
      .with(subject.spec->name)
      .with(name_of(subject.dtype))
      .with(tensor)
      .with(shape_text(shape))
      .with(values.pattern)
      .with(values.draw);
}

/// A view with stride 0 can only hold data that repeats along that axis.
void repeat_along_expanded_axis(const Layout& layout, Tensor& tensor) {
  if (layout.kind != Layout::expanded || layout.number >= std::ssize(tensor.shape)) return;
  Shape strides = dense_strides(tensor.shape);
  strides[layout.number] = 0;
  const IndexMap sources = strided_positions(tensor.shape, strides);
  with_number_type(tensor.dtype, [&]<class Number>(Number) {
    std::vector<Number>& elements = tensor.elements<Number>();
    for (size_t i = 0; i < elements.size(); ++i) elements[i] = elements[sources[i]];
  });
}

void avoid_integer_division_faults(const Tensor& dividend, Tensor& divisor) {
  if (is_float(divisor.dtype)) return;
  const bool has_lowest =
      std::ranges::count(dividend.integers, lowest_integer(dividend.dtype), &Integer::value) != 0;
  for (Integer& element : divisor.integers) {
    if (element.value == 0) element = 5;
    if (element.value == -1 && has_lowest) element = -3;
  }
}

void avoid_unrepresentable_casts(DType to, Tensor& x) {
  if (is_float(to) || to == DType::boolean) return;
  for (Ball& element : x.reals) {
    const Literal whole = std::trunc(element.value);
    if (whole >= lowest_integer(to) && whole <= highest_integer(to)) continue;
    element = std::isfinite(element.value)
                  ? as_stored(std::fmod(std::abs(element.value), 97), x.dtype)
                  : 1;
  }
}

Tensor make_input(const Subject& subject, const CallCase& call, size_t position, size_t ordinal,
                  uint64_t seed) {
  const Spec& spec = *subject.spec;
  const InputSpec& declared = spec.input_at(position);
  const Operand& operand = *call.inputs[position];
  const RandomKey key =
      key_of(subject, seed, spec.input_name(position), operand.shape, operand.values);
  if (declared.role == Role::index) {
    int64_t extent = 1;
    try {
      extent = AxisSplit(call.inputs[0]->shape, call.attributes.integer("axis")).length;
    } catch (const InvalidCall&) {
      // An invalid call still needs data.
    }
    return make_indices(operand.values, operand, extent, key);
  }
  const bool whole_range = spec.whole_range && subject.direction == Direction::forward;
  return make_values(operand.values,
                     {operand, declared.lowest, declared.highest, whole_range, declared.sparse,
                      spec.hard_points, ordinal},
                     key);
}

}  // namespace

Call make_call(const Subject& subject, const CallCase& call, uint64_t seed) {
  Call made{.attributes = call.attributes};
  size_t ordinal = 0;
  for (size_t position = 0; position < call.inputs.size(); ++position) {
    std::optional<Tensor>& input = made.inputs.emplace_back();
    if (!call.inputs[position]) continue;
    const InputSpec& declared = subject.spec->input_at(position);
    input = make_input(subject, call, position, ordinal, seed);
    ordinal += declared.role == Role::data ? 1 : 0;
    repeat_along_expanded_axis(call.inputs[position]->layout, *input);
    if (call.inputs[position]->values.pattern == "data") continue;
    if (declared.avoid == Avoid::integer_division_faults)
      avoid_integer_division_faults(made.input(0), *input);
    if (declared.avoid == Avoid::unrepresentable_casts)
      avoid_unrepresentable_casts(call.attributes.dtype("to"), *input);
  }
  return made;
}

std::vector<Tensor> make_cotangents(const Subject& subject, const CallCase& call,
                                    const std::vector<Result>& outputs, uint64_t seed) {
  std::vector<Tensor> cotangents;
  for (const Result& output : outputs) {
    const RandomKey key =
        key_of(subject, seed, "grad", output.shape, call.cotangent_values).with(cotangents.size());
    if (!is_float(output.dtype)) {
      cotangents.push_back(Tensor::placeholder(output));
      continue;
    }
    repeat_along_expanded_axis(call.cotangent_layout, cotangents.emplace_back(make_cotangent(
                                                          call.cotangent_values, output, key)));
  }
  return cotangents;
}

}  // namespace opconform

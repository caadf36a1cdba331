#include "harness/data/inputs.hpp"

#include "harness/case/case_id.hpp"
#include "harness/case/dependent_inputs.hpp"
#include "harness/data/avoidance.hpp"
#include "harness/data/ggml_weights.hpp"
#include "harness/data/structured_indices.hpp"
#include "harness/data/values.hpp"
#include "reference/complex_tensor.hpp"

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
  if (!layout.repeats()) return;
  const Shape placed = place(layout, tensor.shape).strides;
  Shape strides = dense_strides(tensor.shape);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (placed[axis] == 0) strides[axis] = 0;
  }
  const IndexMap sources =
      component_positions(strided_positions(tensor.shape, strides), tensor.dtype);
  with_number_type(tensor.dtype, [&]<class Number>(Number) {
    std::vector<Number>& elements = tensor.elements<Number>();
    for (size_t i = 0; i < elements.size(); ++i) elements[i] = elements[sources[i]];
  });
}

Tensor make_index_input(const IndexRule& range, const CallCase& call, const Operand& operand,
                        RandomKey key) {
  Shape extents = index_extents(range, call, operand.shape);
  // With stride 0 along the last axis, one index serves every extent.
  if (operand.layout.repeats() && !operand.shape.empty() &&
      place(operand.layout, operand.shape).strides.back() == 0)
    extents = {std::ranges::min(extents)};
  Tensor indices = make_indices(operand.values, operand, extents, range.negative, key);
  const std::string& marker = range.marker_attribute;
  if (marker.empty() || call.attributes.is_null(marker) || !operand.values.arguments.empty())
    return indices;
  for (size_t i = 0; i < indices.integers.size(); ++i) {
    if (key.with("marker").with(i).below(4) == 0)
      indices.integers[i] = call.attributes.integer(marker);
  }
  return indices;
}

ValueSpace space_of(const Subject& subject, const InputSpec& declared, const Operand& operand,
                    size_t ordinal) {
  const Spec& spec = *subject.spec;
  const bool whole_range = spec.whole_range && subject.direction == Direction::forward;
  return {operand,         declared.lowest,  declared.highest, whole_range,
          declared.sparse, spec.hard_points, ordinal};
}

Tensor make_input(const Subject& subject, const CallCase& call, size_t position, size_t ordinal,
                  uint64_t seed) {
  const Spec& spec = *subject.spec;
  const InputSpec& declared = spec.input_at(position);
  const Operand& operand = *call.inputs[position];
  const RandomKey key =
      key_of(subject, seed, spec.input_name(position), operand.shape, operand.values);
  const GgmlFormat* blocks = ggml_format_of(spec, call, position);
  if (blocks != nullptr && operand.dtype == DType::uint8 && operand.values.pattern != "data")
    return make_ggml_weights(operand, *blocks, key);
  if (declared.role != Role::index)
    return make_values(operand.values, space_of(subject, declared, operand, ordinal), key);
  if (declared.index.kind == IndexKind::positions || !operand.values.arguments.empty())
    return make_index_input(declared.index, call, operand, key);
  // What it depends on is made again, which costs little and needs no order among the inputs.
  const std::optional<size_t> other = declared.index.depends_on;
  return make_structured_indices(spec, call, position,
                                 other && call.inputs[*other]
                                     ? std::optional(make_input(subject, call, *other, 0, seed))
                                     : std::nullopt,
                                 key);
}

RandomOperands random_operands_of(const Subject& subject, const CallCase& call) {
  RandomOperands random;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const InputSpec& declared = subject.spec->input_at(i);
    const std::optional<Operand>& operand = call.inputs[i];
    if (operand && declared.avoid.empty() && !operand->layout.repeats() &&
        is_symmetric(operand->values, space_of(subject, declared, *operand, 0)))
      random.add_input(i);
    // Only whole blocks have random signs, which an op that reads them allows for.
    if (operand && !declared.ggml_format.empty() && operand->values.pattern == "ordinary")
      random.add_input(i);
  }
  const std::string& cotangents = call.cotangent_values.pattern;
  random.cotangents =
      !call.cotangent_layout.repeats() &&
      (cotangents == "ordinary" || cotangents == "whole" || cotangents == "scattered");
  return random;
}

}  // namespace

Call make_call(const Subject& subject, const CallCase& call, uint64_t seed) {
  Call made{.attributes = call.attributes,
            .result_dtype = call.result_dtype,
            .random = random_operands_of(subject, call)};
  // Another seed of the run gives other draws. Seeds stay below 2^31, and 0 changes nothing.
  if (subject.spec->op->is_random)
    made.attributes.set(kSeedAttribute, call.attributes.integer(kSeedAttribute) ^
                                            RandomKey(seed).below(uint64_t{1} << 31));
  size_t ordinal = 0;
  for (size_t position = 0; position < call.inputs.size(); ++position) {
    std::optional<Tensor>& input = made.inputs.emplace_back();
    if (!call.inputs[position]) continue;
    const InputSpec& declared = subject.spec->input_at(position);
    input = make_input(subject, call, position, ordinal, seed);
    ordinal += declared.role == Role::data ? 1 : 0;
    if (call.inputs[position]->values.pattern != "data") avoid_undefined(declared, made, *input);
    repeat_along_expanded_axis(call.inputs[position]->layout, *input);
  }
  poison_unowned_slots(*subject.spec, call, made);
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
    if (subject.spec->outputs_without_gradient.contains(cotangents.size())) {
      cotangents.push_back(Tensor::zeros(output));
      continue;
    }
    repeat_along_expanded_axis(call.cotangent_layout, cotangents.emplace_back(make_cotangent(
                                                          call.cotangent_values, output, key)));
  }
  return cotangents;
}

}  // namespace opconform

#include "reference/families/labelled_axes.hpp"

#include <fmt/format.h>

namespace opconform {

LabelledAxes::LabelledAxes(const Call& call, std::span<const LabelledInput> inputs) {
  extents_.fill(-1);
  const Tensor& first = call.input(0);
  require(is_float(first.dtype), "the inputs must be floats");
  for (size_t index = 0; index < inputs.size(); ++index) {
    const LabelledInput& declared = inputs[index];
    if (declared.optional && !call.has(index)) continue;
    const Tensor& input = call.input(index);
    if (declared.is_index) {
      require(!is_float(input.dtype), "indices must be integers");
    } else if (!declared.mixed || input.dtype != compute_type(first.dtype)) {
      require_same_dtype(first, input);
    }
    if (input.rank() != declared.axes.size()) {
      throw InvalidCall(
          fmt::format("{} has rank {}, not {}", declared.name, input.rank(), declared.axes.size()));
    }
    for (size_t axis = 0; axis < input.rank(); ++axis)
      bind(declared.axes[axis], input.shape[axis], declared.name);
  }
}

void LabelledAxes::bind(char label, int64_t extent, std::string_view name) {
  int64_t& known = extents_.at(label - 'a');
  if (known >= 0 && known != extent) {
    throw InvalidCall(fmt::format("{} does not suit the other inputs: one extent is both {} and {}",
                                  name, known, extent));
  }
  known = extent;
}

Shape LabelledAxes::shape(std::string_view labels) const {
  Shape extents;
  for (const char label : labels) extents.push_back((*this)[label]);
  return extents;
}

int64_t LabelledAxes::cost(std::string_view labels) const {
  int64_t product = 1;
  for (const char label : labels) product = saturating_product(product, (*this)[label]);
  return product;
}

IndependentParts LabelledAxes::parts(std::string_view input,
                                     std::initializer_list<std::string_view> outputs) const {
  std::string shared(input);
  for (const std::string_view output : outputs)
    std::erase_if(shared, [&](char label) { return output.find(label) == std::string_view::npos; });
  const Shape steps = dense_strides(shape(shared));
  const auto part_of_each = [&](std::string_view labels) {
    Shape strides;
    for (const char label : labels) {
      const size_t place = shared.find(label);
      strides.push_back(place == std::string::npos ? 0 : steps[place]);
    }
    return strided_positions(shape(labels), strides);
  };
  IndependentParts made{element_count(shape(shared)), part_of_each(input)};
  for (const std::string_view output : outputs) {
    const IndexMap parts = part_of_each(output);
    made.of_output.insert(made.of_output.end(), parts.begin(), parts.end());
  }
  return made;
}

}  // namespace opconform

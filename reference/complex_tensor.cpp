#include "reference/complex_tensor.hpp"

namespace opconform {

Tensor plane_of(const Tensor& tensor, int64_t component) {
  if (!is_complex(tensor.dtype)) return tensor;
  Tensor plane{{component_type(tensor.dtype), tensor.shape},
               std::vector<Ball>(tensor.reals.size() / 2)};
  for (size_t i = 0; i < plane.reals.size(); ++i) plane.reals[i] = tensor.reals[2 * i + component];
  return plane;
}

Tensor from_planes(const Tensor& real, const Tensor& imaginary) {
  Tensor tensor = Tensor::zeros({complex_type(real.dtype), real.shape});
  for (size_t i = 0; i < real.reals.size(); ++i) {
    tensor.reals[2 * i] = real.reals[i];
    tensor.reals[2 * i + 1] = imaginary.reals[i];
  }
  return tensor;
}

IndexMap for_each_component(const IndexMap& of_elements, DType dtype) {
  if (!is_complex(dtype)) return of_elements;
  IndexMap of_components(2 * of_elements.size());
  for (size_t i = 0; i < of_components.size(); ++i) of_components[i] = of_elements[i / 2];
  return of_components;
}

IndexMap component_positions(const IndexMap& elements, DType dtype) {
  IndexMap positions = for_each_component(elements, dtype);
  if (!is_complex(dtype)) return positions;
  for (int64_t i = 0; i < std::ssize(positions); ++i) positions[i] = 2 * positions[i] + i % 2;
  return positions;
}

std::string describe_whole_element(const Tensor& tensor, int64_t element) {
  if (!is_complex(tensor.dtype)) return describe_element(tensor, element);
  const std::string imaginary = describe_element(tensor, 2 * element + 1);
  return describe_element(tensor, 2 * element) + (imaginary.starts_with('-') ? "" : "+") +
         imaginary + "j";
}

std::string describe_position(const TensorType& type, int64_t position) {
  const int64_t element = position / components_of(type.dtype);
  std::string index = type.shape.empty() ? "" : describe(unravel(element, type.shape));
  if (!is_complex(type.dtype)) return index;
  return index + (position % 2 == 0 ? ".real" : ".imag");
}

}  // namespace opconform

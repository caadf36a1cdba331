#pragma once

#include "reference/tensor.hpp"

namespace opconform {

// A complex tensor holds two balls for each element, the real component and then the imaginary one,
// as memory does. Its shape counts elements, but a position counts components. So whatever judges a
// tensor one number at a time need not know that it is complex.

/// One component of every element, as a real tensor: 0 is the real plane and 1 the imaginary one. A
/// tensor that is not complex is returned as it is.
Tensor plane_of(const Tensor& tensor, int64_t component);

/// The complex tensor that has these planes.
Tensor from_planes(const Tensor& real, const Tensor& imaginary);

/// Repeats each entry, so that what held for an element holds for both its components.
IndexMap for_each_component(const IndexMap& of_elements, DType dtype);

/// The positions of the components of these elements.
IndexMap component_positions(const IndexMap& elements, DType dtype);

/// A whole element of any dtype, as in "1.5" or "1.5-2j".
std::string describe_whole_element(const Tensor& tensor, int64_t element);

/// Where a position lies in a tensor of this type, as in "[0, 3]" or "[0, 3].imag".
std::string describe_position(const TensorType& type, int64_t position);

}  // namespace opconform

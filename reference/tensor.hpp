#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "reference/numbers/ball.hpp"
#include "reference/numbers/integer.hpp"
#include "reference/shape.hpp"

namespace opconform {

/// An extent that only the data decides.
inline constexpr int64_t kDataDependent = -1;

struct TensorType {
  DType dtype = DType::float64;
  Shape shape;

  bool operator==(const TensorType&) const = default;
};

/// The numbers in a tensor: its elements, or if it is complex their components.
inline int64_t number_count(const TensorType& type) {
  return element_count(type.shape) * components_of(type.dtype);
}

/// A dense tensor: balls if its dtype is a float, exact integers otherwise. complex_tensor.hpp says
/// how a complex one is held.
struct Tensor : TensorType {
  std::vector<Ball> reals;
  std::vector<Integer> integers;

  /// Filled with zeros.
  static Tensor zeros(const TensorType& type);
  /// With no elements, for shape inference.
  static Tensor placeholder(const TensorType& type) { return {type}; }

  [[nodiscard]] int64_t count() const { return element_count(shape); }
  [[nodiscard]] size_t rank() const { return shape.size(); }

  /// The value of an element of any dtype. Large integers are rounded.
  [[nodiscard]] double number(int64_t position) const {
    if (is_float(dtype)) return reals[position].value;
    const int64_t bits = integers[position].value;
    return dtype == DType::uint64 ? static_cast<double>(static_cast<uint64_t>(bits))
                                  : static_cast<double>(bits);
  }

  template <class Number>
  std::vector<Number>& elements() {
    if constexpr (std::is_same_v<Number, Ball>) {
      return reals;
    } else {
      return integers;
    }
  }

  template <class Number>
  [[nodiscard]] const std::vector<Number>& elements() const {
    return const_cast<Tensor*>(this)->elements<Number>();
  }
};

/// Calls `body(Ball{})` for a float dtype and `body(Integer{})` for any other.
template <class Body>
void with_number_type(DType dtype, Body&& body) {
  is_float(dtype) ? body(Ball{}) : body(Integer{});
}

/// Calls `body` with an unsigned integer as wide as the dtype.
template <class Body>
void with_word_type(DType dtype, Body&& body) {
  switch (bytes_of(dtype)) {
    case 1:
      return body(uint8_t{});
    case 2:
      return body(uint16_t{});
    case 4:
      return body(uint32_t{});
    default:
      return body(uint64_t{});
  }
}

/// Sets each value to what the dtype holds after storing it.
void round_to_dtype(Tensor& tensor);

using Bytes = std::vector<uint8_t>;

/// A tensor as the dense, row-major bytes of its dtype. No two elements share a byte.
struct StoredTensor : TensorType {
  Bytes bytes;
};

/// The tensor's values as its dtype stores them, correctly rounded, row-major and little-endian.
Bytes encode(const Tensor& tensor);
Tensor decode(const TensorType& type, std::span<const uint8_t> bytes);
/// Zeroes the high bits of each byte that holds a narrower element.
void clear_spare_bits(DType dtype, Bytes& bytes);

/// One element, with just enough digits to tell it from its neighbours.
std::string describe_element(const Tensor& tensor, int64_t position);
std::string describe_real(double value, DType dtype);

}  // namespace opconform

#include "reference/tensor.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

namespace opconform {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Calls body(word, format) with a format whose width the compiler knows, so that the loops in
/// `body` lose their branches. For an integer dtype the format is of no use.
template <class Body>
void with_format(DType dtype, Body&& body) {
  with_word_type(dtype, [&]<class Word>(Word word) {
    FloatFormat format = format_of(is_float(dtype) ? dtype : DType::float64);
    format.bits = 8 * sizeof word;
    body(word, format);
  });
}

}  // namespace

Tensor Tensor::zeros(const TensorType& type) {
  Tensor tensor{type};
  with_number_type(type.dtype, [&]<class Number>(Number) {
    tensor.elements<Number>() = std::vector<Number>(tensor.count());
  });
  return tensor;
}

Bytes encode(const Tensor& tensor) {
  Bytes bytes(tensor.count() * bytes_of(tensor.dtype));
  with_format(tensor.dtype, [&]<class Word>(Word, const auto& format) {
    uint8_t* next = bytes.data();
    const auto put = [&](uint64_t bits) {
      const auto word = static_cast<Word>(bits);
      std::memcpy(std::exchange(next, next + sizeof word), &word, sizeof word);
    };
    for (const Ball element : tensor.reals) put(format.encode(element.value));
    for (const Integer element : tensor.integers) put(element.value);
  });
  return bytes;
}

Tensor decode(const TensorType& type, std::span<const uint8_t> bytes) {
  if (std::ssize(bytes) != element_count(type.shape) * bytes_of(type.dtype)) {
    throw std::runtime_error(fmt::format("{} bytes cannot be a {} tensor of shape {}", bytes.size(),
                                         name_of(type.dtype), describe(type.shape)));
  }
  Tensor tensor = Tensor::zeros(type);
  with_format(type.dtype, [&]<class Word>(Word, const auto& format) {
    const uint8_t* next = bytes.data();
    const auto take = [&] {
      Word word;
      std::memcpy(&word, std::exchange(next, next + sizeof word), sizeof word);
      return word;
    };
    for (Ball& element : tensor.reals) element.value = format.decode(take());
    for (const DType dtype = type.dtype; Integer & element : tensor.integers)
      element = wrap(static_cast<int64_t>(take()), dtype);
  });
  return tensor;
}

std::string describe_real(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  if (dtype == DType::float64) return fmt::format("{}", value);
  return fmt::format("{:.{}g}", value, dtype == DType::float32 ? 9 : 5);
}

std::string describe_element(const Tensor& tensor, int64_t position) {
  if (is_float(tensor.dtype)) return describe_real(tensor.reals[position].value, tensor.dtype);
  return std::to_string(tensor.integers[position].value);
}

}  // namespace opconform

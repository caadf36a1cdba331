#include "reference/tensor.hpp"

#include <fmt/format.h>

#include <cstring>

namespace opconform {
namespace {

static_assert(std::endian::native == std::endian::little);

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

}  // namespace

Tensor Tensor::zeros(const TensorType& type) {
  Tensor tensor{type};
  with_number_type(type.dtype,
                   [&]<class Number>(Number) { tensor.elements<Number>().resize(tensor.count()); });
  return tensor;
}

Bytes encode(const Tensor& tensor) {
  Bytes bytes(tensor.count() * bytes_of(tensor.dtype));
  with_word_type(tensor.dtype, [&]<class Word>(Word) {
    const FloatFormat* format = is_float(tensor.dtype) ? &format_of(tensor.dtype) : nullptr;
    for (size_t i = 0; i < bytes.size() / sizeof(Word); ++i) {
      const auto word = static_cast<Word>(format != nullptr ? format->encode(tensor.reals[i].value)
                                                            : tensor.integers[i].value);
      std::memcpy(&bytes[i * sizeof(Word)], &word, sizeof(Word));
    }
  });
  return bytes;
}

Tensor decode(const TensorType& type, std::span<const uint8_t> bytes) {
  Tensor tensor = Tensor::zeros(type);
  if (std::ssize(bytes) != tensor.count() * bytes_of(type.dtype)) {
    throw std::runtime_error(fmt::format("{} bytes cannot be a {} tensor of shape {}", bytes.size(),
                                         name_of(type.dtype), describe(type.shape)));
  }
  with_word_type(type.dtype, [&]<class Word>(Word word) {
    const FloatFormat* format = is_float(type.dtype) ? &format_of(type.dtype) : nullptr;
    for (size_t i = 0; i < bytes.size() / sizeof(Word); ++i) {
      std::memcpy(&word, &bytes[i * sizeof(Word)], sizeof(Word));
      if (format != nullptr) {
        tensor.reals[i] = format->decode(word);
      } else {
        tensor.integers[i] = wrap(static_cast<int64_t>(word), type.dtype);
      }
    }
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

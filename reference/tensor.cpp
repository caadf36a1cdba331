#include "reference/tensor.hpp"

#include <fmt/format.h>

#include <cstring>
#include <functional>

#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The dtype's format, with a width that the compiler knows, so that loops lose their branches.
template <class Word>
FloatFormat format_in(DType dtype) {
  FloatFormat format = format_of(dtype);
  if (sizeof(Word) > 1) format.bits = 8 * sizeof(Word);
  return format;
}

template <class Word, class Number, class ToBits>
void write_words(std::span<const Number> elements, uint8_t* __restrict bytes, ToBits to_bits) {
  for (size_t i = 0; i < elements.size(); ++i) {
    const auto word = static_cast<Word>(to_bits(elements[i].value));
    std::memcpy(bytes + i * sizeof word, &word, sizeof word);
  }
}

template <class Word, class Number, class FromBits>
void read_words(const uint8_t* __restrict bytes, std::span<Number> elements, FromBits from_bits) {
  for (size_t i = 0; i < elements.size(); ++i) {
    Word word;
    std::memcpy(&word, bytes + i * sizeof word, sizeof word);
    elements[i] = from_bits(word);
  }
}

}  // namespace

Tensor Tensor::zeros(const TensorType& type) {
  Tensor tensor{type};
  with_number_type(type.dtype, [&]<class Number>(Number) {
    tensor.elements<Number>() =
        vectorised([count = number_count(tensor)] { return std::vector<Number>(count); });
  });
  return tensor;
}

void round_to_dtype(Tensor& tensor) {
  if (!is_float(tensor.dtype)) return;
  vectorised([elements = std::span(tensor.reals), format = format_of(tensor.dtype)] {
    if (format.bits == 64) return;
    if (format.is_ieee_like()) {
      for (Ball& x : elements) x = {format.stored_as_ieee(x.value), x.radius};
    } else {
      for (Ball& x : elements) x = {format.stored(x.value), x.radius};
    }
  });
}

Bytes encode(const Tensor& tensor) {
  Bytes bytes(tensor.count() * bytes_of(tensor.dtype));
  with_word_type(component_type(tensor.dtype), [&]<class Word>(Word) {
    vectorised([&tensor, first = bytes.data()] {
      if (!is_float(tensor.dtype))
        return write_words<Word, Integer>(tensor.integers, first, std::identity());
      write_words<Word, Ball>(
          tensor.reals, first,
          [format = format_in<Word>(tensor.dtype)](double x) { return format.encode(x); });
    });
  });
  clear_spare_bits(tensor.dtype, bytes);
  return bytes;
}

void clear_spare_bits(DType dtype, Bytes& bytes) {
  if (!is_packed(dtype)) return;
  for (uint8_t& element : bytes) element &= (1 << bits_of(dtype)) - 1;
}

Tensor decode(const TensorType& type, std::span<const uint8_t> bytes) {
  if (std::ssize(bytes) != element_count(type.shape) * bytes_of(type.dtype)) {
    throw std::runtime_error(fmt::format("{} bytes cannot be a {} tensor of shape {}", bytes.size(),
                                         name_of(type.dtype), describe(type.shape)));
  }
  Tensor tensor = Tensor::zeros(type);
  with_word_type(component_type(type.dtype), [&]<class Word>(Word) {
    vectorised([&tensor, first = bytes.data()] {
      if (is_unsigned(tensor.dtype))
        return read_words<Word, Integer>(first, tensor.integers, std::identity());
      if (!is_float(tensor.dtype))
        return read_words<std::make_signed_t<Word>, Integer>(first, tensor.integers,
                                                             std::identity());
      read_words<Word, Ball>(
          first, tensor.reals,
          [format = format_in<Word>(tensor.dtype)](Word word) { return format.decode(word); });
    });
  });
  if (is_packed(type.dtype)) {
    for (Integer& element : tensor.integers) element = wrap(element.value, type.dtype);
  }
  return tensor;
}

std::string describe_real(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  dtype = component_type(dtype);
  if (dtype == DType::float64) return fmt::format("{}", value);
  return fmt::format("{:.{}g}", value, dtype == DType::float32 ? 9 : 5);
}

std::string describe_element(const Tensor& tensor, int64_t position) {
  if (is_float(tensor.dtype)) return describe_real(tensor.reals[position].value, tensor.dtype);
  const int64_t bits = tensor.integers[position].value;
  return is_unsigned(tensor.dtype) ? std::to_string(static_cast<uint64_t>(bits))
                                   : std::to_string(bits);
}

}  // namespace opconform

// Refusing an invalid call, with the offending values in the message.
#pragma once

#include <concepts>
#include <cstdint>
#include <opconform/tensor.hpp>
#include <string>
#include <string_view>

namespace opconform::kernels {

// These are out of line, so that the hundreds of checks do not each compile their own formatting.
void append_part(std::string& message, std::string_view text);
void append_part(std::string& message, int64_t integer);
void append_part(std::string& message, double real);
void append_part(std::string& message, const Shape& shape);
[[noreturn]] void throw_invalid(const std::string& message);

template <std::integral Integer>
void append_part(std::string& message, Integer integer) {
  append_part(message, static_cast<int64_t>(integer));
}

// Throws Invalid. The parts are text, numbers and shapes.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::string message;
  (append_part(message, parts), ...);
  throw_invalid(message);
}

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) refuse(parts...);
}

}  // namespace opconform::kernels

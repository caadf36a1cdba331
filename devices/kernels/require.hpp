// Refusing an invalid call, with the offending values in the message.
#pragma once

#include <opconform/errors.hpp>
#include <opconform/tensor.hpp>
#include <string>
#include <type_traits>

namespace opconform::kernels {

template <class Part>
void append_part(std::string& message, const Part& part) {
  if constexpr (std::is_arithmetic_v<Part>) {
    message += std::to_string(part);
  } else if constexpr (std::is_same_v<Part, Shape>) {
    message += to_string(part);
  } else {
    message += part;
  }
}

// The parts are text, numbers and shapes.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::string message;
  (append_part(message, parts), ...);
  throw Invalid(message);
}

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) refuse(parts...);
}

}  // namespace opconform::kernels

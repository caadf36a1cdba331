#include "devices/kernels/require.hpp"

#include <opconform/errors.hpp>

namespace opconform::kernels {

void append_part(std::string& message, std::string_view text) { message += text; }
void append_part(std::string& message, int64_t integer) { message += std::to_string(integer); }
void append_part(std::string& message, double real) { message += std::to_string(real); }
void append_part(std::string& message, const Shape& shape) { message += to_string(shape); }

void throw_invalid(const std::string& message) { throw Invalid(message); }

}  // namespace opconform::kernels

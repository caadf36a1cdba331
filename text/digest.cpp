#include "text/digest.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace opconform {

std::string digest(std::string_view contents) {
  return fmt::format("{:016x}", XXH64(contents.data(), contents.size(), 0));
}

}  // namespace opconform

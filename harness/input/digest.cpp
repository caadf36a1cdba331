#include "harness/input/digest.hpp"

#include <fmt/format.h>

#include <cstring>

namespace opconform {

std::string digest(std::string_view contents) {
  uint64_t state = contents.size();
  for (size_t at = 0; at < contents.size(); at += sizeof state) {
    uint64_t word = 0;
    std::memcpy(&word, &contents[at], std::min(sizeof word, contents.size() - at));
    state = (state ^ word) * 0x9e3779b97f4a7c15 + 1;
    state ^= state >> 29;
  }
  return fmt::format("{:016x}", state);
}

}  // namespace opconform

#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "support/scratch_folder.hpp"
#include "text/input_error.hpp"

namespace opconform::test {

/// Each target defines this. It may refuse its input with an InputError, and throw nothing else.
void fuzz(const std::string& input);

inline void require(bool holds, const std::string& otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise.c_str());
  std::abort();
}

/// For the parsers that take a path.
inline std::string file_with(const std::string& contents) {
  static ScratchFolder folder;
  return folder.write("fuzzed/input.json", contents);
}

}  // namespace opconform::test

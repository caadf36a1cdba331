#include "fuzz/fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    opconform::test::fuzz(std::string(data, data + size));
  } catch (const opconform::InputError&) {
  }
  return 0;
}

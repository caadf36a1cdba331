#include "fuzz/fuzzing.hpp"
#include "harness/files/npy.hpp"

void opconform::test::fuzz(const std::string& input) {
  const std::string file = file_with(input);
  const DType raw_dtype = input.size() % 2 == 0 ? DType::bfloat16 : DType::float8_e4m3fn;
  const StoredTensor tensor = read_npy(file, raw_dtype);
  write_npy(file, tensor);
  const StoredTensor again = read_npy(file, tensor.dtype);
  require(again.shape == tensor.shape && again.bytes == tensor.bytes,
          "the array changed when it was written and read");
}

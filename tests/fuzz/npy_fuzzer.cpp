#include "fuzz/fuzzing.hpp"
#include "harness/files/npy.hpp"

void opconform::test::fuzz(const std::string& input) {
  const std::string file = file_with(input);
  const DType raw_dtype = input.size() % 2 == 0 ? DType::bfloat16 : DType::float8_e4m3fn;
  const Tensor tensor = read_npy(file, raw_dtype);
  write_npy(file, tensor);
  const Tensor again = read_npy(file, tensor.dtype);
  require(again.shape == tensor.shape && encode(again) == encode(tensor),
          "the array changed when it was written and read");
}

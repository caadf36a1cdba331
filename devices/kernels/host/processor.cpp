#include "devices/kernels/host/processor.hpp"

#include <algorithm>
#include <numeric>

namespace opconform::kernels {

void Processor::for_each_block(int64_t count, const BlockWork& work) {
  alignas(double) std::byte local[kBlock * sizeof(double)];
  for (int64_t first = 0; first < count; first += kBlock) {
    work(first, std::min(kBlock, count - first), local);
  }
}

float Processor::sum(int64_t length, const Producer<float>& terms) {
  float block[kBlock];
  float total = 0;
  for (int64_t first = 0; first < length; first += kBlock) {
    const int64_t count = std::min(kBlock, length - first);
    terms(first, count, block);
    total += std::accumulate(block, block + count, 0.0F);
  }
  return total;
}

void Processor::multiply(const MatrixProduct<float>& product) {
  multiply_in_slices(product, kBlock, [](float total) { return total; });
}

}  // namespace opconform::kernels

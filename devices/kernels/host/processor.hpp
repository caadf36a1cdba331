// The order and precision in which a device that runs on the host works.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <opconform/dtype.hpp>
#include <span>

#include "devices/kernels/host/matrix_product.hpp"

namespace opconform::kernels {

// Writes the values at `count` positions, from `first` on, to `block`.
template <class T>
using Producer = std::function<void(int64_t first, int64_t count, T* block)>;

// Does the work for `count` positions, through a buffer with room for as many 8-byte values.
using BlockWork = std::function<void(int64_t first, int64_t count, void* local)>;

// A plain IEEE processor; simulators override what their hardware does differently. Only float32
// arithmetic can be changed: integer work is exact in any order, and no simulator has float64.
class Processor {
 public:
  static constexpr int64_t kBlock = 256;

  virtual ~Processor() = default;

  // Cuts `count` positions into blocks, and calls `work` for each, in any order.
  virtual void for_each_block(int64_t count, const BlockWork& work);
  virtual float sum(int64_t length, const Producer<float>& terms);
  // A running sum restarts after this many terms, and adds the total so far to each.
  virtual int64_t scan_block(int64_t /*length*/) const { return kBlock; }
  // Converts a whole factor for the matrix unit, and returns the scale that was taken out of it.
  virtual double load_factor(std::span<float> /*factor*/) { return 1; }
  virtual void multiply(const MatrixProduct<float>& product);
  // May alter values just before they are rounded to nearest and stored as `dtype`.
  virtual void before_store(oc_dtype /*dtype*/, std::span<float> /*values*/) {}
};

}  // namespace opconform::kernels

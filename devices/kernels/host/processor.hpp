// The order and precision in which a device that runs on the host works.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <opconform/dtype.hpp>
#include <span>
#include <vector>

#include "devices/kernels/arithmetic.hpp"

namespace opconform::kernels {

// Writes the values at `count` positions, from `first` on, to `block`.
template <class T>
using Producer = std::function<void(int64_t first, int64_t count, T* block)>;

// Does the work for `count` positions, through a buffer with room for as many 8-byte values.
using BlockWork = std::function<void(int64_t first, int64_t count, void* local)>;

// result = left * right, all dense and borrowed.
template <class T>
struct MatrixProduct {
  T* result;
  const T* left;
  const T* right;
  int64_t rows, depth, columns;
};

// Sums each `slice` of the depth on its own, then adds it to the total and applies `keep`.
template <class T, class Keep>
void multiply_in_slices(const MatrixProduct<T>& product, int64_t slice, Keep keep) {
  const int64_t columns = product.columns;
  std::vector<T> partial(columns);
  for (int64_t row = 0; row < product.rows; ++row) {
    T* total = product.result + row * columns;
    std::fill_n(total, columns, T{0});
    for (int64_t first = 0; first < product.depth; first += slice) {
      std::fill(partial.begin(), partial.end(), T{0});
      for (int64_t k = first; k < std::min(first + slice, product.depth); ++k) {
        const T factor = product.left[row * product.depth + k];
        const T* right = product.right + k * columns;
        for (int64_t j = 0; j < columns; ++j) {
          partial[j] = plus(partial[j], times(factor, right[j]));
        }
      }
      for (int64_t j = 0; j < columns; ++j) total[j] = keep(plus(total[j], partial[j]));
    }
  }
}

// A plain IEEE processor; simulators override what their hardware does differently. Only float32
// arithmetic can be changed: integer work is exact in any order, and no simulator has float64.
class Processor {
 public:
  static constexpr int64_t kBlock = 256;

  virtual ~Processor() = default;

  // Covers `count` positions with blocks, in any order.
  virtual void spread(int64_t count, const BlockWork& work);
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

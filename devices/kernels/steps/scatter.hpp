// Scattering without races. Indices are sorted first, so that each destination can collect its own
// sources, in order: there are no atomics, and results repeat bit for bit.
#pragma once

#include <cstdint>

#include "devices/kernels/elements.hpp"
#include "devices/kernels/job.hpp"

namespace opconform::kernels {

// A negative index counts from the end. One that is out of range is clamped, since a GPU kernel
// cannot refuse it.
OC_HOST_DEVICE inline int64_t resolve_index(int64_t index, int64_t extent) {
  if (index < 0) index += extent;
  return index < 0 ? 0 : (index < extent ? index : extent - 1);
}

// Binary search for the first of 0, 1, ..., count - 1 for which `reached` holds; count if none.
template <class Reached>
OC_HOST_DEVICE int64_t first_where(int64_t count, Reached reached) {
  int64_t low = 0;
  while (low < count) {
    const int64_t middle = low + (count - low) / 2;
    if (reached(middle)) {
      count = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// The sources that land on one destination, as ascending row-major positions.
struct Sources {
  const int64_t* order;
  int64_t row_start;
  int64_t count;

  OC_HOST_DEVICE int64_t operator[](int64_t k) const { return row_start + order[k]; }
};

// Rows of `length` sources, each sent by its index into a row of `extent` destinations. If there
// are fewer rows of indices than of data, they repeat. It borrows the engine's scratch arrays.
class Scatter {
 public:
  Scatter(const Job& job, const Array& indices, int64_t length, int64_t extent);

  OC_HOST_DEVICE Sources sources_of(int64_t destination) const {
    const int64_t row = destination / extent_;
    const int64_t index_row = row % index_rows_;
    const int64_t* run = runs_ + 2 * (index_row * extent_ + destination % extent_);
    return {order_ + run[0], row * length_, run[1] - run[0]};
  }

 private:
  const int64_t* order_;
  const int64_t* runs_;  // For each destination of each row of indices, a span of `order_`.
  int64_t length_;
  Divisor index_rows_;
  Divisor extent_;
};

// The transpose of a scatter: from each row, the elements that its row of indices names.
void take_from_rows(Engine& engine, const Array& result, const Array& rows, const Array& indices);

// Sets each destination to the sum of its sources, which are floats.
void scatter_sum(const Job& job, const Array& destinations, const Scatter& scatter,
                 const Array& sources);

}  // namespace opconform::kernels

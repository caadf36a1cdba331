// Picking out the flagged elements of an array in parallel, by a running count.
#pragma once

#include <cstdint>

#include "devices/kernels/job.hpp"

namespace opconform::kernels {

// The positions of the flagged elements. It borrows the engine's scratch arrays.
class Selection {
 public:
  // `flags` are bool.
  Selection(const Job& job, const Array& flags);

  // Waits for the number of flagged elements. OC_DYNAMIC during compilation.
  int64_t count(const Job& job) const;

  // The row-major position of the flagged element that has this many others before it.
  // Past the last one, it is the number of elements.
  OC_HOST_DEVICE int64_t position(int64_t rank) const { return positions_[rank]; }
  // The rank of the last flagged element up to this position.
  OC_HOST_DEVICE int64_t rank(int64_t position) const { return counts_[position] - 1; }

 private:
  int64_t* counts_;
  int64_t* positions_;
  int64_t size_;
};

// Whether each element is nonzero, as bool.
Array nonzero_flags(const Job& job, const Array& array);

}  // namespace opconform::kernels

// Slices of a table, looked up by index.
#pragma once

#include <cstdint>

#include "devices/kernels/steps/scatter.hpp"

namespace opconform::kernels {

// The table is a call's first input, and the indices are its second. Each index stands for one
// position in a run of the table's axes. Invalid calls throw Invalid.
class Lookup {
 public:
  static Lookup along(const Job& job, int axis);
  // The last axis of the indices addresses these axes.
  static Lookup in_leading_axes(const Job& job);

  // The shape of all the slices together.
  Shape shape() const;
  void take(const Job& job, const Array& slices, const Array& table) const;

  // For the reverse direction: sends rows_of_slices to rows_of_table.
  Scatter scatter(const Job& job) const;
  Array rows_of_table(const Array& table) const;
  Array rows_of_slices(const Array& slices) const;

 private:
  Lookup(const Job& job, Array indices, int first_axis, int end_axis);

  Shape table_;
  Array indices_;
  int first_axis_;
  int end_axis_;
  int64_t extent_;
};

}  // namespace opconform::kernels

// Consecutive groups of rows, whose boundaries are data.
#pragma once

#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/scatter.hpp"

namespace opconform::kernels {

// A kernel cannot refuse bad data, so it keeps each index from 0 to `highest`.
OC_HOST_DEVICE inline int64_t clamped(int64_t index, int64_t highest) {
  return index < 0 ? 0 : (index < highest ? index : highest);
}

// It borrows its boundaries. The first group starts at 0, and the last ends at the total.
class Groups {
 public:
  static Groups between(const Array& offsets, int64_t total) {
    return {offsets, 1, offsets.size() - 1, total};
  }
  static Groups from(const Array& starts, int64_t total) {
    return {starts, 1, starts.size(), total};
  }
  static Groups up_to(const Array& ends, int64_t total) { return {ends, 0, ends.size(), total}; }
  static Groups of_one(int64_t total) { return {Array{}, kNoBoundaries, total, total}; }

  OC_HOST_DEVICE int64_t first(int64_t group) const { return group == 0 ? 0 : end(group - 1); }
  OC_HOST_DEVICE int64_t end(int64_t group) const {
    if (group + 1 == count_) return total_;
    return shift_ == kNoBoundaries ? group + 1 : clamped(boundaries_[group + shift_], total_);
  }
  OC_HOST_DEVICE int64_t size(int64_t group) const {
    return clamped(end(group) - first(group), total_);
  }
  OC_HOST_DEVICE int64_t group_of(int64_t row) const {
    return first_where(count_ - 1, [&](int64_t group) { return end(group) > row; });
  }

 private:
  static constexpr int64_t kNoBoundaries = -1;

  Groups(const Array& boundaries, int64_t shift, int64_t count, int64_t total)
      : boundaries_(boundaries), shift_(shift), count_(count), total_(total) {
    require(count > 0 || total == 0, "there is no group for ", total, " rows");
  }

  Elements<int64_t> boundaries_;
  int64_t shift_;  // From a group's number to the position of its end.
  int64_t count_;
  int64_t total_;
};

}  // namespace opconform::kernels

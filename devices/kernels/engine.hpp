// The few steps that every op is built from. A device runs the portable ops by providing these,
// together with `map` (map.hpp).
#pragma once

#include <cstddef>
#include <cstdint>
#include <opconform/call.hpp>
#include <optional>

#include "devices/kernels/array.hpp"
#include "devices/kernels/folds.hpp"

namespace opconform::kernels {

enum class Role { kInput, kOutput, kCotangent, kResult };

// Names one of a call's tensors, so that a compiled program can find it again in a later call.
struct Operand {
  Role role;
  size_t index;
  oc_dtype dtype;
  Shape shape;

  bool is(Role other_role, size_t other_index) const {
    return role == other_role && index == other_index;
  }
  // For a result, this declares it.
  Tensor in(const Call& call) const;
};

// An engine serves one call or one compilation, and owns its scratch arrays. Steps take effect in
// order, but perhaps later than they return. They address arrays by row-major position, so a
// result needs the right number of elements and not a particular shape; a "row" is a run of
// `length` positions. Any array may be empty.
class Engine {
 public:
  virtual ~Engine() = default;

  // Where kernels find this tensor. A device may hold it in a narrower dtype.
  virtual Array place(const Operand& operand, const Tensor& tensor) = 0;
  // Dense, with unspecified contents.
  virtual Array scratch(oc_dtype dtype, const Shape& shape) = 0;
  // Scratch for values that an op could recompute and keeps only to save time. A simulator need
  // not count it against the memory of its hardware.
  virtual Array uncounted_scratch(oc_dtype dtype, const Shape& shape) {
    return scratch(dtype, shape);
  }

  // One result per row.
  virtual void reduce(Fold fold, const Array& result, const Array& terms, int64_t length) = 0;
  // The inclusive running sum or product of each row.
  virtual void scan(Fold fold, const Array& result, const Array& terms, int64_t length) = 0;
  // For each row, its positions by ascending key, ties in order. Both arrays are dense int64.
  virtual void sort(const Array& order, const Array& keys, int64_t length) = 0;
  // [batch..., m, k] by [batch..., k, n]; the factors have the same batch extents and dtype.
  virtual void multiply(const Array& result, const Array& left, const Array& right) = 0;

  // Waits for one int64 element. Returns nothing during compilation, when there is no data.
  virtual std::optional<int64_t> read(const Array& element) = 0;
};

}  // namespace opconform::kernels

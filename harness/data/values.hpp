#pragma once

#include "harness/case/case.hpp"
#include "harness/case/random.hpp"

namespace opconform {

/// What a pattern needs to know about the tensor that it fills.
struct ValueSpace {
  TensorType type;
  /// The op's domain: the inputs for which it has a real value.
  double lowest = -kInfinity;
  double highest = kInfinity;
  /// Magnitudes span the dtype, not just 2^-30 to 2^30.
  bool whole_range = false;
  bool sparse = false;
  std::vector<double> hard_points;
  /// Which data input this is, so that two inputs can hold every pair of special values.
  size_t ordinal = 0;
};

/// Throws InputError for an unknown pattern or the wrong arguments.
void check_values(const Values& values);

/// Whether the pattern treats all positions alike.
bool is_evenly_spread(const Values& values);

/// Whether the elements are drawn independently from one distribution that is symmetric about zero.
bool is_symmetric(const Values& values, const ValueSpace& space);

/// Element i depends only on the arguments and i, so any slice could be made on its own.
Tensor make_values(const Values& values, const ValueSpace& space, RandomKey key);

/// The pattern that gives just this tensor.
Values spelt_out(const Tensor& tensor);

/// Element i is a position within extents[i % extents.size()], perhaps counted from the end.
Tensor make_indices(const Values& values, const TensorType& type, const Shape& extents,
                    bool negative, RandomKey key);

/// Upstream gradients: of order one and never constant.
Tensor make_cotangent(const Values& values, const TensorType& type, RandomKey key);

}  // namespace opconform

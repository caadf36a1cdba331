#pragma once

#include "harness/judge/element_errors.hpp"
#include "reference/admission.hpp"

namespace opconform {

/// Counts and worst errors for the elements of a result from `first` up to `end`.
struct RangeStats {
  int64_t wrong = 0;
  int64_t unconstrained = 0;
  WorstError worst;
  double worst_ulp = 0;
  int64_t worst_at = 0;

  RangeStats(const Result& want, const Tensor& got, const Admission& admission, int64_t first,
             int64_t end);
};

}  // namespace opconform

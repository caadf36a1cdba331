#pragma once

#include "harness/judge/misses.hpp"
#include "reference/admission.hpp"

namespace opconform {

/// The elements of a result from `first` up to `end`, held against their bounds.
struct Stretch {
  int64_t wrong = 0;
  int64_t unconstrained = 0;
  WorstMiss worst;
  double worst_ulp = 0;
  int64_t worst_at = 0;

  Stretch(const Result& want, const Tensor& got, const Admission& admission, int64_t first,
          int64_t end);
};

}  // namespace opconform

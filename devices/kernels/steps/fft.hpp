// The discrete Fourier transform of rows of any length, in O(n log n) steps.
#pragma once

#include "devices/kernels/job.hpp"
#include "devices/kernels/steps/complex_numbers.hpp"

namespace opconform::kernels {

template <class T>
Complex<T>* complex_scratch(const Job& job, int64_t count) {
  return static_cast<Complex<T>*>(job.scratch<T>({count, 2}).data());
}

// For each row of n dense points, the sums over j of x[j] * exp(-2 pi i j k / n). They are in
// scratch memory, and `points` may be overwritten.
template <class T>
Complex<T>* fft_of_rows(const Job& job, Complex<T>* points, int64_t rows, int64_t n);

}  // namespace opconform::kernels

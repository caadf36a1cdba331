#include "devices/kernels/steps/fft.hpp"

#include <utility>

#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels {
namespace {

// The least b for which 2^b is at least n.
int bits_to_count(int64_t n) {
  int bits = 0;
  while (int64_t{1} << bits < n) ++bits;
  return bits;
}

// exp(-i pi k / n), for k from 0 to 2n.
template <class T>
OC_HOST_DEVICE Complex<T> half_turns(int64_t k, int64_t n) {
  constexpr double kHalfTurn = 3.14159265358979323846;
  const double angle =
      kHalfTurn * static_cast<double>(k > n ? k - 2 * n : k) / static_cast<double>(n);
  return {static_cast<T>(std::cos(angle)), static_cast<T>(-std::sin(angle))};
}

// For rows of 2^bits points.
template <class T>
Complex<T>* twiddle_table(const Job& job, int bits) {
  const int64_t half = (int64_t{1} << bits) / 2;
  Complex<T>* table = complex_scratch<T>(job, half);
  for_each_position(job, half,
                    [=] OC_HOST_DEVICE(int64_t k) { table[k] = half_turns<T>(k, half); });
  return table;
}

// Stockham's radix-2 FFT, whose stages go back and forth between two buffers and need no
// reordering. It leaves the result in `points`, and the other buffer in `spare`.
template <class T>
void stockham(const Job& job, Complex<T>*& points, Complex<T>*& spare, const Complex<T>* twiddles,
              int64_t rows, int bits) {
  const int64_t half = (int64_t{1} << bits) / 2;
  for (int stage = 0; stage < bits; ++stage) {
    const Complex<T>* from = points;
    Complex<T>* to = spare;
    const int64_t joined = int64_t{1} << stage;
    const int to_twiddle = bits - 1 - stage;
    for_each_position(job, rows * half, [=] OC_HOST_DEVICE(int64_t i) {
      const int64_t first = 2 * i - (i & (half - 1));
      const int64_t k = i & (joined - 1);
      const Complex<T> even = from[first];
      const Complex<T> odd = from[first + half] * twiddles[k << to_twiddle];
      to[2 * i - k] = even + odd;
      to[2 * i - k + joined] = even - odd;
    });
    std::swap(points, spare);
  }
}

// Bluestein's algorithm: a convolution with a chirp, by FFTs of a power of two. The chirp goes
// through the first of them as one more row.
template <class T>
void bluestein(const Job& job, Complex<T>* points, int64_t rows, int64_t n) {
  const int bits = bits_to_count(2 * n - 1);
  const int64_t padded = int64_t{1} << bits;
  Complex<T>* chirp = complex_scratch<T>(job, n);
  for_each_position(
      job, n, [=] OC_HOST_DEVICE(int64_t j) { chirp[j] = half_turns<T>(j * j % (2 * n), n); });
  Complex<T>* work = complex_scratch<T>(job, (rows + 1) * padded);
  Complex<T>* spare = complex_scratch<T>(job, (rows + 1) * padded);
  const T share = 1 / static_cast<T>(padded);
  for_each_position(job, (rows + 1) * padded, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row = i >> bits;
    const int64_t j = i & (padded - 1);
    const int64_t distance = row == rows && j >= n ? padded - j : j;
    work[i] = distance >= n ? Complex<T>{}
              : row == rows ? chirp[distance].conjugate() * share
                            : points[row * n + j] * chirp[j];
  });
  const Complex<T>* twiddles = twiddle_table<T>(job, bits);
  stockham(job, work, spare, twiddles, rows + 1, bits);
  // Conjugating before and after makes the second FFT an inverse one.
  for_each_position(job, rows * padded, [=] OC_HOST_DEVICE(int64_t i) {
    work[i] = (work[i] * work[rows * padded + (i & (padded - 1))]).conjugate();
  });
  stockham(job, work, spare, twiddles, rows, bits);
  const Divisor length(n);
  for_each_position(job, rows * n, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row = i / length;
    const int64_t k = i - row * n;
    points[i] = work[row * padded + k].conjugate() * chirp[k];
  });
}

}  // namespace

template <class T>
Complex<T>* fft_of_rows(const Job& job, Complex<T>* points, int64_t rows, int64_t n) {
  const int bits = bits_to_count(n);
  if (n != int64_t{1} << bits) {
    bluestein(job, points, rows, n);
    return points;
  }
  Complex<T>* spare = complex_scratch<T>(job, rows * n);
  stockham(job, points, spare, twiddle_table<T>(job, bits), rows, bits);
  return points;
}

template Complex<float>* fft_of_rows(const Job&, Complex<float>*, int64_t, int64_t);
template Complex<double>* fft_of_rows(const Job&, Complex<double>*, int64_t, int64_t);

}  // namespace opconform::kernels

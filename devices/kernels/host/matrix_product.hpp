// Dense matrix products on the host, in a fixed order of summation.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "devices/kernels/arithmetic.hpp"
#include "devices/kernels/host/wide_vectors.hpp"

namespace opconform::kernels {

// result = left * right, all dense and borrowed.
template <class T>
struct MatrixProduct {
  T* result;
  const T* left;
  const T* right;
  int64_t rows, depth, columns;
};

template <class T, int kLanes>
struct Lanes {
  using Vector [[gnu::vector_size(kLanes * sizeof(T))]] = T;
};

template <class T>
struct Lanes<T, 1> {
  using Vector = T;
};

// kWidth sums of products that stay in registers. The vectors are spelt out, because a compiler
// would vectorise along the depth instead, which is far slower.
template <class T, int kWidth, int kVectorBytes>
class Strip {
 public:
  void add(T factor, const T* row) {
#pragma GCC unroll 8
    for (int i = 0; i < kWidth / kLanes; ++i) {
      Vector values;
      std::memcpy(&values, row + i * kLanes, sizeof values);
      sums_[i] += static_cast<Lane>(factor) * values;
    }
  }

  void copy_to(T* row) const {
#pragma GCC unroll 8
    for (int i = 0; i < kWidth / kLanes; ++i) {
      const Vector sums = sums_[i];
      std::memcpy(row + i * kLanes, &sums, sizeof sums);
    }
  }

 private:
  // Integers wrap, and gain nothing from vectors.
  using Lane = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  static constexpr int kLanes =
      std::is_integral_v<T> ? 1 : std::min<int>(kWidth, kVectorBytes / sizeof(T));
  using Vector = typename Lanes<Lane, kLanes>::Vector;

  Vector sums_[kWidth / kLanes] = {};
};

// The strips of several rows, whose additions do not wait for one another.
template <int kRows, int kWidth, int kVectorBytes, class T, class Keep>
void multiply_block(const MatrixProduct<T>& product, int64_t row, int64_t column, int64_t slice,
                    Keep keep) {
  const T* left = product.left + row * product.depth;
  T total[kRows][kWidth] = {};
  for (int64_t first = 0; first < product.depth; first += slice) {
    Strip<T, kWidth, kVectorBytes> partial[kRows];
    for (int64_t k = first; k < std::min(first + slice, product.depth); ++k) {
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i)
        partial[i].add(left[i * product.depth + k], product.right + k * product.columns + column);
    }
    T sums[kRows][kWidth];
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) partial[i].copy_to(sums[i]);
    for (int i = 0; i < kRows; ++i) {
      for (int j = 0; j < kWidth; ++j) total[i][j] = keep(plus(total[i][j], sums[i][j]));
    }
  }
  for (int i = 0; i < kRows; ++i)
    std::copy_n(total[i], kWidth, product.result + (row + i) * product.columns + column);
}

// Does the columns from `column` on in strips of kWidth, and leaves the rest to narrower ones.
template <int kWidth, int kVectorBytes, class T, class Keep>
void multiply_strips(const MatrixProduct<T> product, int64_t column, int64_t slice, Keep keep) {
  // As many as leave the sums in registers.
  constexpr int kRows = std::is_integral_v<T> ? 1 : kVectorBytes / 8;
  for (; column + kWidth <= product.columns; column += kWidth) {
    int64_t row = 0;
    for (; row + kRows <= product.rows; row += kRows)
      multiply_block<kRows, kWidth, kVectorBytes>(product, row, column, slice, keep);
    for (; row < product.rows; ++row)
      multiply_block<1, kWidth, kVectorBytes>(product, row, column, slice, keep);
  }
  if constexpr (kWidth > 1) multiply_strips<kWidth / 2, kVectorBytes>(product, column, slice, keep);
}

// Sums each `slice` of the depth on its own, then adds it to the total and applies `keep`.
template <class T, class Keep>
void multiply_in_slices(const MatrixProduct<T>& product, int64_t slice, Keep keep) {
  with_widest_vectors([&]<int kVectorBytes>() {
    multiply_strips<64 / sizeof(T), kVectorBytes>(product, 0, slice, keep);
  });
}

}  // namespace opconform::kernels

// Dense matrix products on the host, in a fixed order of summation.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "devices/kernels/arithmetic.hpp"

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
template <class T, int kWidth>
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

  T operator[](int column) const {
    if constexpr (kLanes == 1) {
      return static_cast<T>(sums_[column]);
    } else {
      return sums_[column / kLanes][column % kLanes];
    }
  }

 private:
  // Integers wrap, and gain nothing from vectors.
  using Lane = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  static constexpr int kLanes = std::is_integral_v<T> ? 1 : std::min<int>(kWidth, 16 / sizeof(T));
  using Vector = typename Lanes<Lane, kLanes>::Vector;

  Vector sums_[kWidth / kLanes] = {};
};

// Does the columns from `column` on in strips of kWidth, and leaves the rest to narrower ones.
template <int kWidth, class T, class Keep>
void multiply_strips(const MatrixProduct<T> product, int64_t column, int64_t slice, Keep keep) {
  for (; column + kWidth <= product.columns; column += kWidth) {
    for (int64_t row = 0; row < product.rows; ++row) {
      const T* left = product.left + row * product.depth;
      T total[kWidth] = {};
      for (int64_t first = 0; first < product.depth; first += slice) {
        Strip<T, kWidth> partial;
        for (int64_t k = first; k < std::min(first + slice, product.depth); ++k) {
          partial.add(left[k], product.right + k * product.columns + column);
        }
        for (int j = 0; j < kWidth; ++j) total[j] = keep(plus(total[j], partial[j]));
      }
      std::copy_n(total, kWidth, product.result + row * product.columns + column);
    }
  }
  if constexpr (kWidth > 1) multiply_strips<kWidth / 2>(product, column, slice, keep);
}

// Sums each `slice` of the depth on its own, then adds it to the total and applies `keep`.
template <class T, class Keep>
void multiply_in_slices(const MatrixProduct<T>& product, int64_t slice, Keep keep) {
  multiply_strips<64 / sizeof(T)>(product, 0, slice, keep);
}

}  // namespace opconform::kernels

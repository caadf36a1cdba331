// Matrix products in any order of summation, and fast. A strip of neighbouring results is summed at
// once, each in a vector lane of its own, so vectorising changes no result.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace opconform::products {

// Borrows its elements.
template <class T>
struct Matrix {
  T* data;
  int64_t rows, columns;
  int64_t row_stride = columns;
  int64_t column_stride = 1;

  T& operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix sliced(int64_t first_row, int64_t count) const {
    return {data + first_row * row_stride, count, columns, row_stride, column_stride};
  }
};

inline constexpr int kStripWidth = 16;

template <class T>
struct Strip {
  T lanes[kStripWidth];

  friend Strip operator+(const Strip& x, const Strip& y) {
    Strip sum;
#pragma GCC unroll 8
    for (int j = 0; j < kStripWidth; ++j) sum.lanes[j] = x.lanes[j] + y.lanes[j];
    return sum;
  }
};

// The terms of a strip of sums: one row of the left factor, times some columns of the right.
template <class T>
struct Products {
  using Total = Strip<T>;

  const T* row;
  const T* panel;
  int64_t width;  // Of the panel. Lanes beyond it read on into its next row, and are never stored.
  int64_t count;

  const T* factors(int64_t i) const { return panel + i * width; }

  Total operator[](int64_t i) const {
    Total term;
#pragma GCC unroll 8
    for (int j = 0; j < kStripWidth; ++j) term.lanes[j] = row[i] * factors(i)[j];
    return term;
  }

  // These two work in place, and are unrolled, so that the total stays in registers.
  void add(Total& total, int64_t i) const {
    const T factor = row[i];
    const T* others = factors(i);
#pragma GCC unroll 4
    for (int j = 0; j < kStripWidth; ++j) total.lanes[j] += factor * others[j];
  }

  void add_fused(Total& total, int64_t i) const {
    const T factor = row[i];
    const T* others = factors(i);
#pragma GCC unroll 4
    for (int j = 0; j < kStripWidth; ++j)
      total.lanes[j] = std::fma(factor, others[j], total.lanes[j]);
  }
};

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Loop& loop) {
  loop();
}
#endif

// The bits are the same either way, but baseline x86-64 calls the C library for each fma or trunc.
template <class Loop>
void run_vectorised(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(loop);
#endif
  loop();
}

// Copies in bands of rows, so that a transposed source is read by whole cache lines.
template <class T>
Matrix<T> packed(const Matrix<T>& source, T* memory) {
  const Matrix<T> dense{memory, source.rows, source.columns};
  for (int64_t first = 0; first < source.rows; first += kStripWidth) {
    const int64_t end = std::min(first + kStripWidth, source.rows);
    for (int64_t column = 0; column < source.columns; ++column) {
      for (int64_t row = first; row < end; ++row) dense(row, column) = source(row, column);
    }
  }
  return dense;
}

// Replaces each strip of `result` with update(strip, its Products in left * right).
template <class T, class Update>
void update_by_strips(Matrix<T> result, Matrix<T> left, Matrix<T> right, const Update& update) {
  if (result.columns < std::min<int64_t>(result.rows, kStripWidth)) {
    // The transposed product has the same terms, and leaves fewer lanes idle.
    return update_by_strips(result.transposed(), right.transposed(), left.transposed(), update);
  }
  const int64_t depth = left.columns;
  std::vector<T> rows(left.column_stride == 1 ? 0 : left.rows * depth);
  if (left.column_stride != 1) left = packed(left, rows.data());
  std::vector<T> panel(depth * std::min<int64_t>(result.columns, kStripWidth) + kStripWidth);
  run_vectorised([&] {
    for (int64_t first = 0; first < result.columns; first += kStripWidth) {
      const int64_t width = std::min<int64_t>(kStripWidth, result.columns - first);
      if (depth > 0) packed(right.transposed().sliced(first, width).transposed(), panel.data());
      for (int64_t row = 0; row < result.rows; ++row) {
        Strip<T> strip{};
        for (int j = 0; j < width; ++j) strip.lanes[j] = result(row, first + j);
        const T* factors = depth > 0 ? &left(row, 0) : nullptr;
        strip = update(strip, Products<T>{factors, panel.data(), width, depth});
        for (int j = 0; j < width; ++j) result(row, first + j) = strip.lanes[j];
      }
    }
  });
}

// total += left * right, term by term with FMA.
template <class T>
void add_product(const Matrix<T>& total, const Matrix<T>& left, const Matrix<T>& right) {
  update_by_strips(total, left, right, [](Strip<T> sum, const Products<T>& terms) {
    for (int64_t i = 0; i < terms.count; ++i) terms.add_fused(sum, i);
    return sum;
  });
}

}  // namespace opconform::products

#include "reference/families/exact_products.hpp"

#include <algorithm>
#include <cstring>

namespace opconform {
namespace {

constexpr int64_t kTile = 4;
/// So many rows stay in the cache while each panel of columns passes by.
constexpr size_t kRowsAtOnce = 32;

using Reals = double __attribute__((vector_size(8 * kTile)));
using Counts = int64_t __attribute__((vector_size(8 * kTile)));

/// kTile rows by kTile columns of sums.
struct Tile {
  std::array<std::array<double, kTile>, kTile> values;
  std::array<std::array<double, kTile>, kTile> magnitudes;
  std::array<std::array<int64_t, kTile>, kTile> terms;
};

[[gnu::always_inline]] inline void multiply(const double* rows, const double* columns,
                                            int64_t depth, Tile& tile) {
  Reals values[kTile]{};
  Reals magnitudes[kTile]{};
  Counts terms[kTile]{};
  for (int64_t k = 0; k < depth; ++k) {
    Reals y;
    std::memcpy(&y, columns + k * kTile, sizeof y);
#pragma GCC unroll 4
    for (int64_t i = 0; i < kTile; ++i) {
      const Reals product = rows[k * kTile + i] * y;
      values[i] += product;
      magnitudes[i] += reinterpret_cast<Reals>(reinterpret_cast<Counts>(product) & INT64_MAX);
      terms[i] -= reinterpret_cast<Counts>(product != 0);
    }
  }
  std::memcpy(&tile.values, values, sizeof values);
  std::memcpy(&tile.magnitudes, magnitudes, sizeof magnitudes);
  std::memcpy(&tile.terms, terms, sizeof terms);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void multiply_with_avx2(const double* rows, const double* columns,
                                                int64_t depth, Tile& tile) {
  multiply(rows, columns, depth, tile);
}
#endif

void multiply_on_this_processor(const double* rows, const double* columns, int64_t depth,
                                Tile& tile) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return multiply_with_avx2(rows, columns, depth, tile);
#endif
  multiply(rows, columns, depth, tile);
}

bool are_whole(const std::vector<Ball>& factors) {
  return std::ranges::all_of(factors, is_whole, &Ball::value);
}

/// Where term k of row or column `line` lies among panels.
int64_t packed_at(int64_t line, int64_t k, int64_t depth) {
  return (line / kTile * depth + k) * kTile + line % kTile;
}

}  // namespace

bool ExactProducts::apply_to(const std::vector<Ball>& factors) {
  return std::ranges::all_of(factors,
                             [](Ball x) { return x.is_exact() && std::abs(x.value) < 0x1p500; });
}

ExactProducts::ExactProducts(const std::vector<Ball>& x, const std::vector<Ball>& y, Finish finish)
    : x_(x), y_(y), finish_(std::move(finish)), all_whole_(are_whole(x) && are_whole(y)) {}

template <class Factors>
void ExactProducts::finish(int64_t output, double value, double magnitude, int64_t terms,
                           int64_t depth, const Factors& factors) const {
  // Whole terms have a whole magnitude, so the factors are seldom looked at again.
  bool integral = all_whole_ || is_whole(magnitude);
  for (int64_t k = 0; k < depth && integral && !all_whole_ && terms > 0; ++k) {
    const auto [x, y] = factors(k);
    integral = x * y == 0 || (is_whole(x) && is_whole(y));
  }
  finish_(output, Sum<>::of_products(value, magnitude, terms, integral));
}

void ExactProducts::add_one_by_one(const SumRow& row) const {
  const int64_t depth = std::ssize(row.unpadded);
  for (int64_t j = 0; j < row.sums; ++j) {
    const auto factors = [&, column = row.origin.y + j * row.y_step](int64_t k) {
      const Term term = row.unpadded[k];
      return std::pair(x_[row.origin.x + term.x].value, y_[column + term.y].value);
    };
    double value = 0;
    double magnitude = 0;
    int64_t terms = 0;
    for (int64_t k = 0; k < depth; ++k) {
      const auto [x, y] = factors(k);
      value += x * y;
      magnitude += std::abs(x * y);
      terms += std::abs(x * y) > 0 ? 1 : 0;
    }
    finish(row.output + j * row.output_step, value, magnitude, terms, depth, factors);
  }
}

const std::vector<double>& ExactProducts::packed_columns(const SumRow& row) {
  std::vector<double>& packed = columns_[row.origin.y];
  if (!packed.empty()) return packed;
  const int64_t depth = std::ssize(row.terms);
  packed.resize((row.sums + kTile - 1) / kTile * kTile * depth);
  for (int64_t j = 0; j < row.sums; ++j) {
    double* column = &packed[packed_at(j, 0, depth)];
    for (int64_t k = 0; k < depth; ++k)
      column[k * kTile] = y_[row.origin.y + j * row.y_step + row.terms[k].y].value;
  }
  return packed;
}

void ExactProducts::add(const SumRow& row) {
  // Packing pays only for sums that are neither few nor short.
  if (row.sums < kTile || row.terms.size() < 8) return add_one_by_one(row);
  const std::vector<double>& columns = packed_columns(row);
  if (&columns != their_columns_ || outputs_.size() == kRowsAtOnce) flush();
  their_columns_ = &columns;
  output_step_ = row.output_step;
  sums_ = row.sums;
  depth_ = std::ssize(row.terms);

  const int64_t line = std::ssize(outputs_);
  outputs_.push_back(row.output);
  rows_.resize(std::max<size_t>(rows_.size(), (line / kTile + 1) * kTile * depth_));
  double* factors = &rows_[packed_at(line, 0, depth_)];
  for (int64_t k = 0; k < depth_; ++k)
    factors[k * kTile] = row.terms[k].x == kPadding ? 0 : x_[row.origin.x + row.terms[k].x].value;
}

void ExactProducts::flush() {
  const int64_t rows = std::ssize(outputs_);
  for (int64_t column = 0; column < sums_ && rows > 0; column += kTile) {
    const double* y = &(*their_columns_)[column * depth_];
    for (int64_t row = 0; row < rows; row += kTile) {
      const double* x = &rows_[row * depth_];
      Tile tile;
      multiply_on_this_processor(x, y, depth_, tile);
      for (int64_t i = 0; i < std::min(kTile, rows - row); ++i) {
        for (int64_t j = 0; j < std::min(kTile, sums_ - column); ++j) {
          finish(outputs_[row + i] + (column + j) * output_step_, tile.values[i][j],
                 tile.magnitudes[i][j], tile.terms[i][j], depth_,
                 [&](int64_t k) { return std::pair(x[k * kTile + i], y[k * kTile + j]); });
        }
      }
    }
  }
  outputs_.clear();
}

}  // namespace opconform

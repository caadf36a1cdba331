#include "reference/families/exact_products.hpp"

#include <algorithm>

namespace opconform {
namespace {

bool are_whole(const std::vector<Ball>& factors) {
  return std::ranges::all_of(factors, is_whole, &Ball::value);
}

bool are_narrow(const std::vector<Ball>& factors) {
  return std::ranges::all_of(factors,
                             [](Ball x) { return static_cast<float>(x.value) == x.value; });
}

}  // namespace

bool ExactProducts::apply_to(const std::vector<Ball>& factors) {
  return std::ranges::all_of(factors, [](Ball x) {
    const double magnitude = x.value == 0 ? 1 : std::abs(x.value);
    return x.is_exact() && magnitude < 0x1p500 && magnitude > 0x1p-500;
  });
}

ExactProducts::ExactProducts(const std::vector<Ball>& x, const std::vector<Ball>& y, Finish finish)
    : x_(x),
      y_(y),
      finish_(std::move(finish)),
      all_whole_(are_whole(x) && are_whole(y)),
      all_narrow_(are_narrow(x) && are_narrow(y)) {}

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

const ExactProducts::Columns& ExactProducts::packed_columns(const SumRow& row) {
  Columns& packed = columns_[row.origin.y];
  if (!packed.empty()) return packed;
  packed.resize((row.sums + ProductTile::kColumns - 1) / ProductTile::kColumns);
  for (int64_t j = 0; j < row.sums; ++j) {
    packed[j / ProductTile::kColumns].set_line(
        j % ProductTile::kColumns, std::ssize(row.terms),
        [y = &y_[row.origin.y + j * row.y_step], terms = row.terms.data()](int64_t k) {
          return y[terms[k].y].value;
        });
  }
  return packed;
}

void ExactProducts::add(const SumRow& row) {
  // Packing pays only for sums that are neither few nor short.
  if (row.sums < ProductTile::kColumns / 2 || row.terms.size() < 8) return add_one_by_one(row);
  const Columns& columns = packed_columns(row);
  if (&columns != their_columns_ || outputs_.size() == kPanelsAtOnce * ProductTile::kRows) flush();
  their_columns_ = &columns;
  output_step_ = row.output_step;
  sums_ = row.sums;

  const int64_t line = std::ssize(outputs_);
  outputs_.push_back(row.output);
  rows_[line / ProductTile::kRows].set_line(
      line % ProductTile::kRows, std::ssize(row.terms),
      [x = x_.data(), origin = row.origin.x, terms = row.terms.data()](int64_t k) {
        return terms[k].x == kPadding ? 0 : x[origin + terms[k].x].value;
      });
}

void ExactProducts::flush() {
  const int64_t rows = std::ssize(outputs_);
  for (int64_t column = 0; column < sums_ && rows > 0; column += ProductTile::kColumns) {
    const Panel<ProductTile::kColumns>& y = (*their_columns_)[column / ProductTile::kColumns];
    for (int64_t row = 0; row < rows; row += ProductTile::kRows) {
      const Panel<ProductTile::kRows>& x = rows_[row / ProductTile::kRows];
      const ProductTile tile(x, y, all_narrow_);
      for (int64_t i = 0; i < std::min(ProductTile::kRows, rows - row); ++i) {
        for (int64_t j = 0; j < std::min(ProductTile::kColumns, sums_ - column); ++j) {
          finish(outputs_[row + i] + (column + j) * output_step_, tile.values[i][j],
                 tile.magnitudes[i][j], tile.terms[i][j], std::ssize(x.factors),
                 [&](int64_t k) { return std::pair(x.factors[k][i], y.factors[k][j]); });
        }
      }
    }
  }
  outputs_.clear();
}

}  // namespace opconform

#include "reference/families/contracted_sums.hpp"

#include <map>

#include "reference/families/product_sums.hpp"

namespace opconform {
namespace {

constexpr int64_t kMostGatheredRows = 256;
constexpr int64_t kMostGatheredFactors = 1 << 18;

/// Gathering pays only for sums that are neither few nor short.
bool is_worth_gathering(const SumRow& row) { return row.sums >= 4 && row.terms.size() >= 8; }

/// The rows that share some columns, gathered until there are enough of them to multiply.
struct GatheredRows {
  int64_t sums;
  int64_t depth;
  int64_t output_step;
  /// Where the factors of the columns lie in y: column j has term k at origin + j * step +
  /// terms[k].
  int64_t y_origin;
  int64_t y_step;
  IndexMap y_terms;
  /// A copy of the columns, unless they lie at even steps in y.
  std::vector<Ball> copied_columns;
  Lines columns;
  /// Multiplies by the columns, or in a gradient by their transpose.
  std::optional<ProductSums> products;

  /// For each row: its first output, its factors, and where those lie in x or kPadding.
  IndexMap outputs;
  std::vector<Ball> factors;
  IndexMap x_positions;

  GatheredRows(const SumRow& row, const std::vector<Ball>& y)
      : sums(row.sums),
        depth(std::ssize(row.terms)),
        output_step(row.output_step),
        y_origin(row.origin.y),
        y_step(row.y_step) {
    for (const Term& term : row.terms) y_terms.push_back(term.y);
    const int64_t step = y_terms[1] - y_terms[0];
    columns = {&y[y_position(0, 0)], sums, depth, y_step, step};
    const auto is_uneven = [=](int64_t before, int64_t after) { return after - before != step; };
    if (std::ranges::adjacent_find(y_terms, is_uneven) == y_terms.end()) return;
    for (int64_t j = 0; j < sums; ++j) {
      for (int64_t k = 0; k < depth; ++k) copied_columns.push_back(y[y_position(j, k)]);
    }
    columns = {copied_columns.data(), sums, depth};
  }

  [[nodiscard]] int64_t y_position(int64_t column, int64_t term) const {
    return y_origin + column * y_step + y_terms[term];
  }
  [[nodiscard]] Lines rows() const { return {factors.data(), std::ssize(outputs), depth}; }
  [[nodiscard]] bool is_full() const {
    return std::ssize(outputs) == kMostGatheredRows ||
           (outputs.size() % 32 == 0 && std::ssize(factors) > kMostGatheredFactors);
  }

  void add(const SumRow& row, const std::vector<Ball>& x) {
    outputs.push_back(row.output);
    const size_t first = factors.size();
    factors.resize(first + depth);
    x_positions.resize(first + depth, kPadding);
    for (int64_t k = 0; k < depth; ++k) {
      if (row.terms[k].x == kPadding) continue;
      x_positions[first + k] = row.origin.x + row.terms[k].x;
      factors[first + k] = x[x_positions[first + k]];
    }
  }
};

/// Gives each row either to `one_by_one`, or among other gathered rows to `together`.
void gather_rows(const AllTerms& all_terms, const std::vector<Ball>& x, const std::vector<Ball>& y,
                 const TermVisitor& one_by_one,
                 const std::function<void(GatheredRows&)>& together) {
  std::map<int64_t, GatheredRows> by_columns;
  all_terms([&](const SumRow& row) {
    if (!is_worth_gathering(row)) return one_by_one(row);
    GatheredRows& gathered = by_columns.try_emplace(row.origin.y, row, y).first->second;
    gathered.add(row, x);
    if (!gathered.is_full()) return;
    together(gathered);
    gathered.outputs.clear();
    gathered.factors.clear();
    gathered.x_positions.clear();
  });
  for (; !by_columns.empty(); by_columns.erase(by_columns.begin())) {
    if (GatheredRows& rest = by_columns.begin()->second; !rest.outputs.empty()) together(rest);
  }
}

}  // namespace

void sum_terms(const AllTerms& all_terms, const std::vector<Ball>& x, const std::vector<Ball>& y,
               bool with_squares, const std::function<void(int64_t, const Sum<>&)>& finish) {
  const auto one_by_one = [&](const SumRow& row) {
    for (int64_t j = 0; j < row.sums; ++j) {
      const int64_t column = row.origin.y + j * row.y_step;
      Sum<> sum;
      for (const Term& term : row.terms)
        sum.add_product(term.x == kPadding ? Ball{} : x[row.origin.x + term.x], y[column + term.y]);
      finish(row.output + j * row.output_step, sum);
    }
  };
  gather_rows(all_terms, x, y, one_by_one, [&](GatheredRows& gathered) {
    if (!gathered.products) gathered.products.emplace(gathered.columns, with_squares);
    gathered.products->for_each_sum(gathered.rows(), [&](int64_t row, int64_t j, const Sum<>& sum) {
      finish(gathered.outputs[row] + j * gathered.output_step, sum);
    });
  });
}

std::array<std::vector<Sum<>>, 2> sum_transposed_terms(const AllTerms& all_terms,
                                                       const std::vector<Ball>& x,
                                                       const std::vector<Ball>& y,
                                                       const std::vector<Ball>& cotangent,
                                                       bool with_squares) {
  std::vector<Sum<>> of_x(x.size());
  std::vector<Sum<>> of_y(y.size());
  const auto one_by_one = [&](const SumRow& row) {
    for (int64_t j = 0; j < row.sums; ++j) {
      const Ball share = cotangent[row.output + j * row.output_step];
      const Term origin{row.origin.x, row.origin.y + j * row.y_step};
      for (const Term& term : row.unpadded) {
        of_x[origin.x + term.x].add_product(share, y[origin.y + term.y]);
        of_y[origin.y + term.y].add_product(share, x[origin.x + term.x]);
      }
    }
  };
  std::vector<Ball> shares;
  gather_rows(all_terms, x, y, one_by_one, [&](GatheredRows& gathered) {
    shares.clear();
    for (const int64_t output : gathered.outputs) {
      for (int64_t j = 0; j < gathered.sums; ++j)
        shares.push_back(cotangent[output + j * gathered.output_step]);
    }
    const Lines g{shares.data(), std::ssize(gathered.outputs), gathered.sums};
    if (!gathered.products) gathered.products.emplace(gathered.columns.transposed(), with_squares);
    gathered.products->for_each_sum(g, [&](int64_t row, int64_t k, const Sum<>& sum) {
      const int64_t position = gathered.x_positions[row * gathered.depth + k];
      if (position != kPadding) of_x[position].merge(sum);
    });
    ProductSums(g.transposed(), with_squares)
        .for_each_sum(gathered.rows().transposed(), [&](int64_t k, int64_t j, const Sum<>& sum) {
          of_y[gathered.y_position(j, k)].merge(sum);
        });
  });
  return {std::move(of_x), std::move(of_y)};
}

}  // namespace opconform

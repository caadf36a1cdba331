#pragma once

#include <map>

#include "reference/families/contraction.hpp"
#include "reference/families/product_tile.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {

/// Sums of products of exact, finite factors, many at a time. Each comes out bit for bit as
/// Sum::add_product gives it, since its terms are added in the same order.
class ExactProducts {
 public:
  using Finish = std::function<void(int64_t output, const Sum<>&)>;

  /// Whether this class can take the factors: all are exact, and no product of two overflows or
  /// underflows.
  static bool apply_to(const std::vector<Ball>& factors);

  /// Borrows `x` and `y`.
  ExactProducts(const std::vector<Ball>& x, const std::vector<Ball>& y, Finish finish);

  /// The row's sums are finished by the next flush at the latest.
  void add(const SumRow& row);
  void flush();

 private:
  using Columns = std::vector<Panel<ProductTile::kColumns>>;
  /// So many panels of rows stay in the cache while each panel of columns passes by.
  static constexpr size_t kPanelsAtOnce = 8;

  void add_one_by_one(const SumRow& row) const;
  const Columns& packed_columns(const SumRow& row);
  /// factors(k) gives the two factors of term k.
  template <class Factors>
  void finish(int64_t output, double value, double magnitude, int64_t terms, int64_t depth,
              const Factors& factors) const;

  const std::vector<Ball>& x_;
  const std::vector<Ball>& y_;
  Finish finish_;
  bool all_whole_;
  /// Products of float32 values are exact in double.
  bool all_narrow_;
  /// The packed columns, by their origin in y.
  std::map<int64_t, Columns> columns_;

  /// Rows that wait for a flush. They share their columns.
  std::vector<int64_t> outputs_;
  std::array<Panel<ProductTile::kRows>, kPanelsAtOnce> rows_;
  const Columns* their_columns_ = nullptr;
  int64_t output_step_ = 0;
  int64_t sums_ = 0;
};

}  // namespace opconform

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace opconform {

/// The factors of a few rows or columns of a matrix product, laid out term by term.
template <int64_t kLines>
struct Panel {
  std::vector<std::array<double, kLines>> factors;
  /// A bit for each factor that is not zero.
  std::vector<std::array<uint64_t, kLines>> nonzero;

  /// Fills one row or column. factor(k) gives the factor of term k.
  template <class Factor>
  void set_line(int64_t line, int64_t depth, const Factor& factor) {
    factors.resize(depth);
    nonzero.resize((depth + 63) / 64);
    for (int64_t first = 0; first < depth; first += 64) {
      uint64_t bits = 0;
      for (int64_t k = first; k < std::min(first + 64, depth); ++k) {
        const double value = factor(k);
        factors[k][line] = value;
        bits = bits << 1 | (value != 0 ? 1 : 0);
      }
      nonzero[first / 64][line] = bits;
    }
  }
};

/// The sums of products of each row of one panel with each column of another, term after term.
struct ProductTile {
  static constexpr int64_t kRows = 4;
  static constexpr int64_t kColumns = 8;
  template <class T>
  using Grid = std::array<std::array<T, kColumns>, kRows>;

  Grid<double> values;
  Grid<double> magnitudes;
  /// For each sum, the number of products that have no factor of zero.
  Grid<int64_t> terms;

  /// With `may_fuse`, the caller promises that no product rounds, so that an instruction which
  /// multiplies and adds gives the same bits as two do.
  ProductTile(const Panel<kRows>& rows, const Panel<kColumns>& columns, bool may_fuse);
};

}  // namespace opconform

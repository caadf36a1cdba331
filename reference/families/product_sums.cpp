#include "reference/families/product_sums.hpp"

#include <bit>
#include <cstring>

#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

/// So many panels of rows stay in the cache while each panel of columns passes by.
constexpr int64_t kPanelsAtOnce = 8;

constexpr int64_t kLowBits = (1 << 27) - 1;

using Reals = double __attribute__((vector_size(32)));
using Floats = float __attribute__((vector_size(16)));
/// The bits of Reals, or the result of comparing them.
using Masks = int64_t __attribute__((vector_size(32)));

/// Rounds four magnitudes up to 26 bits, so that the product of two is exact.
void store_shortened(const Reals& magnitudes, double* place) {
  const Masks bits = (reinterpret_cast<Masks>(magnitudes) + kLowBits) & ~kLowBits;
  std::memcpy(place, &bits, sizeof bits);
}

/// Packs four lines side by side, and keeps what holds for all of a line's factors. One that is not
/// moderate counts as zero.
struct FourLines {
  std::array<const Ball*, 4> first;
  int64_t step;
  Masks present{};
  Masks nonzero{};
  Masks moderate = ~Masks{};
  Masks integral = ~Masks{};
  Masks narrow = ~Masks{};

  void choose(const Lines& lines, int64_t start) {
    step = lines.term_step;
    for (int64_t i = 0; i < 4; ++i) {
      present[i] = start + i < lines.count ? -1 : 0;
      first[i] = lines.first + (present[i] & (start + i)) * lines.line_step;
    }
  }

  /// Returns whether all four factors are exact.
  bool pack(int64_t term, double* values, double* reaches, double* radii) {
    const std::array x{first[0][term * step], first[1][term * step], first[2][term * step],
                       first[3][term * step]};
    Reals value{x[0].value, x[1].value, x[2].value, x[3].value};
    Reals radius{x[0].radius, x[1].radius, x[2].radius, x[3].radius};
    auto size = reinterpret_cast<Reals>(reinterpret_cast<Masks>(value) & INT64_MAX);
    const Reals reach = size + radius;
    // The squares of products of such magnitudes stay in range.
    const Masks is_moderate = (reach < 0x1p250) & ((reach > 0x1p-250) | (reach == 0)) &
                              ((radius > 0x1p-250) | (radius == 0));
    moderate &= is_moderate | ~present;
    const Masks is_kept = is_moderate & present;
    value = reinterpret_cast<Reals>(reinterpret_cast<Masks>(value) & is_kept);
    radius = reinterpret_cast<Reals>(reinterpret_cast<Masks>(radius) & is_kept);
    size = reinterpret_cast<Reals>(reinterpret_cast<Masks>(size) & is_kept);
    std::memcpy(values, &value, sizeof value);
    store_shortened(size + radius, reaches);
    store_shortened(radius, radii);
    nonzero |= (size + radius > 0) & static_cast<int64_t>(uint64_t{1} << (term % 64));
    const Masks is_exact = radius == 0;
    integral &= is_exact & ((size >= 0x1p52) | (size + 0x1p52 - 0x1p52 == size));
    narrow &= __builtin_convertvector(__builtin_convertvector(value, Floats), Reals) == value;
    return (is_exact[0] & is_exact[1] & is_exact[2] & is_exact[3]) != 0;
  }

  void take_nonzero(uint64_t* words) {
    std::memcpy(words, &nonzero, sizeof nonzero);
    nonzero = Masks{};
  }
};

template <int64_t kLines>
Panel<kLines> squared(Panel<kLines> panel) {
  for (std::array<double, kLines>& term : panel) {
    for (int64_t i = 0; i < kLines; i += 4) {
      Reals x;
      std::memcpy(&x, &term[i], sizeof x);
      store_shortened(x * x, &term[i]);
    }
  }
  return panel;
}

/// The chosen terms of a panel, in `storage` unless they are all of them.
template <int64_t kLines>
const Panel<kLines>& only_terms(const Panel<kLines>& panel, const std::vector<int64_t>& terms,
                                Panel<kLines>& storage) {
  if (terms.size() == panel.size()) return panel;
  storage.clear();
  for (const int64_t term : terms) storage.push_back(panel[term]);
  return storage;
}

Sum<> sum_one_by_one(const Lines& rows, int64_t row, const Lines& columns, int64_t column) {
  Sum<> sum;
  for (int64_t k = 0; k < rows.depth; ++k) sum.add_product(rows.at(row, k), columns.at(column, k));
  return sum;
}

/// All sums of one panel of rows with one panel of columns.
class TileOfSums {
 public:
  TileOfSums(const PackedLines<kTileRows>& x, const PackedLines<kTileColumns>& y)
      : x_(x),
        y_(y),
        values_(product_tile(x.values, y.values, x.are_narrow && y.are_narrow)),
        magnitudes_(product_tile(x.reaches, y.reaches, true)) {
    vectorised([this] { count_terms(); });
    if (!x.squares.empty()) squares_ = product_tile(x.squares, y.squares, true);
    add_radii();
  }

  [[nodiscard]] Sum<> at(int64_t i, int64_t j) const {
    if (!x_.is_moderate[i] || !y_.is_moderate[j]) return sum_one_by_one(x_.lines, i, y_.lines, j);
    const bool has_squares = !x_.squares.empty();
    const double of_x = squared_radii_of_x_[i][j];
    const double of_y = squared_radii_of_y_[i][j];
    const double mixed = of_x > 0 && of_y > 0 ? 2 * std::sqrt(of_x) * std::sqrt(of_y) : 0;
    return Sum<>::of_products({.value = values_[i][j],
                               .radius = radii_of_x_[i][j] + radii_of_y_[i][j],
                               .magnitude = magnitudes_[i][j],
                               .squares = has_squares ? squares_[i][j] : kInfinity,
                               .squared_radii = has_squares ? of_x + mixed + of_y : kInfinity,
                               .terms = terms_[i][j],
                               .integral = is_integral(i, j)});
  }

 private:
  void count_terms() {
    for (int64_t i = 0; i < kTileRows; ++i) {
      std::array<int64_t, kTileColumns> terms{};
      for (size_t word = 0; word < x_.nonzero.size(); ++word) {
#pragma GCC unroll 8
        for (int64_t j = 0; j < kTileColumns; ++j)
          terms[j] += std::popcount(x_.nonzero[word][i] & y_.nonzero[word][j]);
      }
      terms_[i] = terms;
    }
  }

  // Often only a few factors are inexact, such as the subnormal ones.
  void add_radii() {
    const bool has_squares = !x_.squares.empty();
    if (const std::vector<int64_t>& terms = x_.inexact_terms; !terms.empty()) {
      Panel<kTileColumns> storage;
      radii_of_x_ =
          product_tile(x_.radii, only_terms<kTileColumns>(y_.reaches, terms, storage), true);
      if (has_squares)
        squared_radii_of_x_ = product_tile(
            x_.squared_radii, only_terms<kTileColumns>(y_.squares, terms, storage), true);
    }
    if (const std::vector<int64_t>& terms = y_.inexact_terms; !terms.empty()) {
      Panel<kTileRows> storage;
      radii_of_y_ = product_tile(only_terms<kTileRows>(x_.reaches, terms, storage), y_.radii, true);
      if (has_squares)
        squared_radii_of_y_ =
            product_tile(only_terms<kTileRows>(x_.squares, terms, storage), y_.squared_radii, true);
    }
  }

  [[nodiscard]] bool is_integral(int64_t i, int64_t j) const {
    if (terms_[i][j] == 0 || (x_.is_integral[i] && y_.is_integral[j])) return true;
    // Whole terms have a whole magnitude, so the factors are seldom looked at again.
    if (!is_whole(magnitudes_[i][j]) || radii_of_x_[i][j] + radii_of_y_[i][j] > 0) return false;
    for (size_t k = 0; k < x_.values.size(); ++k) {
      const double x = x_.values[k][i];
      const double y = y_.values[k][j];
      if (x * y != 0 && !(is_whole(x) && is_whole(y))) return false;
    }
    return true;
  }

  const PackedLines<kTileRows>& x_;
  const PackedLines<kTileColumns>& y_;
  Tile values_;
  Tile magnitudes_;
  Tile squares_{};
  Tile radii_of_x_{};
  Tile radii_of_y_{};
  Tile squared_radii_of_x_{};
  Tile squared_radii_of_y_{};
  std::array<std::array<int64_t, kTileColumns>, kTileRows> terms_{};
};

}  // namespace

template <int64_t kLines>
PackedLines<kLines>::PackedLines(const Lines& lines, bool with_squares)
    : lines(lines), values(lines.depth), reaches(lines.depth), nonzero((lines.depth + 63) / 64) {
  vectorised([this, with_squares] {
    std::array<FourLines, kLines / 4> groups;
    for (int64_t i = 0; i < kLines / 4; ++i) groups[i].choose(this->lines, 4 * i);
    for (int64_t k = 0, depth = this->lines.depth; k < depth; ++k) {
      std::array<double, kLines> radius;
      bool is_exact = true;
#pragma GCC unroll 2
      for (int64_t i = 0; i < kLines / 4; ++i) {
        is_exact &= groups[i].pack(k, &values[k][4 * i], &reaches[k][4 * i], &radius[4 * i]);
        if (k % 64 == 63 || k + 1 == depth) groups[i].take_nonzero(&nonzero[k / 64][4 * i]);
      }
      if (is_exact) continue;
      inexact_terms.push_back(k);
      radii.push_back(radius);
    }
    for (int64_t line = 0; line < kLines; ++line) {
      is_moderate[line] = groups[line / 4].moderate[line % 4] != 0;
      is_integral[line] = groups[line / 4].integral[line % 4] != 0;
      are_narrow &= groups[line / 4].narrow[line % 4] != 0;
    }
    if (!with_squares) return;
    squares = squared<kLines>(reaches);
    squared_radii = squared<kLines>(radii);
  });
}

void ProductSums::for_each_sum(const Lines& rows, const Visitor& visit) {
  // Packing pays only for sums that are neither few nor short.
  const int64_t sums = rows.count * columns_.count;
  if (rows.depth < 8 || sums < 3 * (rows.count + (packed_.empty() ? columns_.count : 0))) {
    for (int64_t row = 0; row < rows.count; ++row) {
      for (int64_t column = 0; column < columns_.count; ++column)
        visit(row, column, sum_one_by_one(rows, row, columns_, column));
    }
    return;
  }
  for (int64_t column = kTileColumns * std::ssize(packed_); column < columns_.count;
       column += kTileColumns)
    packed_.emplace_back(columns_.from(column, kTileColumns), with_squares_);
  std::vector<PackedLines<kTileRows>> panels;
  for (int64_t first = 0; first < rows.count; first += kPanelsAtOnce * kTileRows) {
    panels.clear();
    for (int64_t row = first; row < std::min(first + kPanelsAtOnce * kTileRows, rows.count);
         row += kTileRows)
      panels.emplace_back(rows.from(row, kTileRows), with_squares_);
    for (int64_t b = 0; b < std::ssize(packed_); ++b) {
      for (int64_t a = 0; a < std::ssize(panels); ++a) {
        const TileOfSums tile(panels[a], packed_[b]);
        for (int64_t i = 0; i < panels[a].lines.count; ++i) {
          for (int64_t j = 0; j < packed_[b].lines.count; ++j)
            visit(first + a * kTileRows + i, b * kTileColumns + j, tile.at(i, j));
        }
      }
    }
  }
}

}  // namespace opconform

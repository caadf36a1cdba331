#include "reports/error_map.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace opconform {
namespace {

constexpr int64_t kMostRows = 16;
constexpr int64_t kMostColumns = 64;
constexpr double kBestSize = 512;

/// Cuts `extent` places into `bands` that differ in size by at most one.
struct Bands {
  int64_t extent;
  int64_t bands;

  Bands(int64_t extent, int64_t most) : extent(extent), bands(std::min(extent, most)) {}
  [[nodiscard]] int64_t of(int64_t place) const { return place * bands / extent; }
  [[nodiscard]] int64_t start(int64_t band) const { return (band * extent + bands - 1) / bands; }
  [[nodiscard]] int64_t size(int64_t band) const { return start(band + 1) - start(band); }
};

}  // namespace

std::vector<std::string> ErrorMap::draw(const std::vector<int64_t>& shape,
                                        const std::vector<int64_t>& positions) {
  const int64_t count = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  if (positions.empty() || count == 0) return {};
  const Bands across(shape.empty() ? 1 : shape.back(), kMostColumns);
  const Bands down(count / across.extent, kMostRows);
  std::vector<int64_t> wrong(down.bands * across.bands);
  for (const int64_t position : positions)
    ++wrong[down.of(position / across.extent) * across.bands + across.of(position % across.extent)];

  std::vector<std::string> rows(down.bands, std::string(across.bands, '0'));
  for (int64_t square = 0; square < std::ssize(wrong); ++square) {
    if (wrong[square] == 0) continue;
    const int64_t row = square / across.bands;
    const int64_t column = square % across.bands;
    const int64_t size = down.size(row) * across.size(column);
    rows[row][column] = static_cast<char>('1' + 8 * std::min(wrong[square], size) / size);
  }
  return rows;
}

bool ErrorMap::shows_more_than(const ErrorMap& other) const {
  const auto rank = [](const ErrorMap& map) {
    const double size = std::reduce(map.shape.begin(), map.shape.end(), 1.0, std::multiplies());
    return std::tuple<bool, double, const std::string&>(
        map.rows.empty(), std::max(size / kBestSize, kBestSize / size), map.case_id);
  };
  return rank(*this) < rank(other);
}

}  // namespace opconform

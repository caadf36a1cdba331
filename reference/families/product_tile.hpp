#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace opconform {

/// One number for each factor of a few rows or columns of a matrix product, laid out term by term.
template <int64_t kLines>
using Panel = std::vector<std::array<double, kLines>>;

inline constexpr int64_t kTileRows = 4;
inline constexpr int64_t kTileColumns = 8;

using Tile = std::array<std::array<double, kTileColumns>, kTileRows>;

/// The sums of products of each row of one panel with each column of another, term after term.
/// With `may_fuse`, the caller promises that no product rounds, so that an instruction which
/// multiplies and adds gives the same bits as two do.
Tile product_tile(const Panel<kTileRows>& rows, const Panel<kTileColumns>& columns, bool may_fuse);

}  // namespace opconform

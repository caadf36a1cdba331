// A call of attention, cut into the tiles of queries and keys that flash kernels work on.
#pragma once

#include <limits>
#include <numbers>
#include <optional>

#include "devices/faulty/sound/operands.hpp"
#include "devices/products/matrix_unit.hpp"

namespace opconform::faulty {

// Consecutive rows of a tensor, counted across its batch and heads.
struct RowRange {
  int64_t first, count;

  int64_t end() const { return first + count; }
  // The last may be shorter.
  std::vector<RowRange> in_pieces_of(int64_t length) const {
    std::vector<RowRange> pieces;
    for (int64_t row = first; row < end(); row += length)
      pieces.push_back({row, std::min(length, end() - row)});
    return pieces;
  }
};

// A dense tensor in the compute type, as rows along its last axis.
template <class T>
struct RowBuffer {
  RowBuffer(int64_t rows, int64_t width) : values(rows * width), rows(rows), width(width) {}
  explicit RowBuffer(const Tensor& tensor)
      : values(values_of<T>(array_of(tensor))),
        rows(tensor.shape()[0] * tensor.shape()[1] * tensor.shape()[2]),
        width(tensor.shape()[3]) {}

  Matrix<T> operator[](RowRange range) { return matrix().sliced(range.first, range.count); }
  Matrix<T> matrix() { return {values.data(), rows, width}; }
  std::span<T> row(int64_t index) { return std::span(values).subspan(index * width, width); }

  std::vector<T> values;
  int64_t rows, width;
};

// The heads that share a head of k and v are stacked, so a tile of queries may span several.
template <class T>
class AttentionTiles {
 public:
  static constexpr size_t kMask = 3;
  static constexpr int64_t kTile = 64;
  static constexpr T kMasked = -std::numeric_limits<T>::infinity();

  // The call must be valid.
  explicit AttentionTiles(const Call& call)
      : q(call.input(0)),
        k(call.input(1)),
        v(call.input(2)),
        pairs{call.input(0).shape()[0], call.input(0).shape()[1], call.input(0).shape()[2],
              call.input(1).shape()[2]},
        scale(static_cast<T>(call.attribute("scale").is_null()
                                 ? 1 / std::sqrt(static_cast<double>(q.width))
                                 : call.attribute("scale").real())),
        dtype_(call.dtype()),
        key_heads_(call.input(1).shape()[1]),
        is_causal_(call.attribute("causal").flag()) {
    if (!call.has_input(kMask)) return;
    const Array mask = array_of(call.input(kMask));
    addends_ = addends_of(mask);
    mask_.emplace(Array::dense(addends_.data(), dtype_of<T>(), mask.shape).broadcast_to(pairs));
  }
  AttentionTiles(const AttentionTiles&) = delete;
  AttentionTiles& operator=(const AttentionTiles&) = delete;

  // Calls visit(a tile of queries, all their keys).
  template <class Visit>
  void for_each_query_tile(Visit visit) const {
    const int64_t stacked = pairs[1] / key_heads_ * pairs[2];
    for (int64_t head = 0; head < pairs[0] * key_heads_; ++head) {
      for (const RowRange queries : RowRange{head * stacked, stacked}.in_pieces_of(kTile))
        visit(queries, RowRange{head * pairs[3], pairs[3]});
    }
  }

  // Last first, and without those that lie wholly in the queries' future.
  std::vector<RowRange> key_tiles(RowRange queries, RowRange keys) const {
    std::vector<RowRange> tiles = keys.in_pieces_of(kTile);
    const int64_t last_position = queries.first % pairs[2] + queries.count - 1;
    std::erase_if(
        tiles, [&](RowRange tile) { return is_causal_ && tile.first % pairs[3] > last_position; });
    std::ranges::reverse(tiles);
    return tiles;
  }

  // Scaled, masked, and multiplied by log2(e).
  RowBuffer<T> scores(RowRange queries, RowRange keys) {
    RowBuffer<T> tile(queries.count, keys.count);
    accumulate(tile.matrix(), q[queries], k[keys].transposed());
    const T factor = scale * std::numbers::log2e_v<T>;
    const int64_t first_key = keys.first % pairs[3];
    T addends[kTile] = {};
    for (int64_t i = 0; i < queries.count; ++i) {
      const int64_t query = queries.first + i;
      if (mask_) kernels::load_block(*mask_, query * pairs[3] + first_key, keys.count, addends);
      const int64_t seen = is_causal_ ? query % pairs[2] + 1 - first_key : keys.count;
      const std::span<T> row = tile.row(i);
      for (int64_t j = 0; j < keys.count; ++j)
        row[j] = j < seen ? row[j] * factor + addends[j] : kMasked;
    }
    return tile;
  }

  // total += left * right. For 16-bit floats, that is the work of a matrix unit.
  void accumulate(const Matrix<T>& total, const Matrix<T>& left, const Matrix<T>& right) const {
    if constexpr (std::is_same_v<T, float>) {
      if (dtype_ != OC_FLOAT32) return kAmpere.add_product(dtype_, total, left, right);
    }
    add_product(total, left, right);
  }

  // Rounds a tile to the storage type, as a factor of `accumulate` must be.
  Matrix<T> as_factor(RowBuffer<T>& tile) const {
    if constexpr (std::is_same_v<T, float>) round_to(dtype_, tile.values);
    return tile.matrix();
  }

  RowBuffer<T> q, k, v;
  Shape pairs;  // [batch, heads, length, keys]
  T scale;

 private:
  // Times log2(e). Masks often hold the dtype's lowest number, which must stay finite.
  static std::vector<T> addends_of(const Array& mask) {
    std::vector<T> addends;
    if (mask.dtype == OC_BOOL) {
      for (const int64_t keeps : values_of<int64_t>(mask))
        addends.push_back(keeps != 0 ? 0 : kMasked);
      return addends;
    }
    addends = values_of<T>(mask);
    constexpr T kLargest = std::numeric_limits<T>::max();
    for (T& x : addends) {
      if (std::isfinite(x)) x = std::clamp(x * std::numbers::log2e_v<T>, -kLargest, kLargest);
    }
    return addends;
  }

  oc_dtype dtype_;
  int64_t key_heads_;
  bool is_causal_;
  std::vector<T> addends_;
  std::optional<kernels::Elements<T>> mask_;  // Points into addends_.
};

}  // namespace opconform::faulty

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace opconform {

/// A number that a call's shapes give: a constant times some extents of its inputs.
struct ExtentProduct {
  struct Axis {
    size_t input;
    int64_t axis;
  };
  int64_t constant = 1;
  std::vector<Axis> axes;
};

/// All kinds but `positions` are structured: their elements depend on one another.
enum class IndexKind {
  positions,
  distinct,
  /// These three cut the extent into groups, of which some are empty. Offsets have both ends.
  offsets,
  starts,
  ends,
  lengths,
  /// A row for each sequence, with the block that holds each of its pages.
  block_table
};

/// How the values of an index input are made.
struct IndexRule {
  enum Into {
    axis,  ///< The attribute `axis` of the first input.
    first_axis,
    last_axis,
    leading_axes,  ///< The last axis of the indices addresses those of the first input.
    attribute,     ///< As many places as `extent_attribute` says.
    product        ///< As many as `extent` says.
  };
  IndexKind kind = IndexKind::positions;
  Into into = axis;
  std::string extent_attribute;
  ExtentProduct extent;
  bool negative = true;
  /// An attribute whose value may stand in place of an index.
  std::string marker_attribute;
  /// What stands in an entry that points nowhere.
  std::optional<int64_t> unused;
  /// The largest group.
  std::optional<ExtentProduct> longest;
  ExtentProduct page;
  /// The least length, unless the call has the input that it `depends_on`.
  int64_t least = 0;
  /// For lengths, the input whose groups they hold at least. For a block table, its lengths.
  std::optional<size_t> depends_on;

  [[nodiscard]] bool has_groups() const {
    return kind == IndexKind::offsets || kind == IndexKind::starts || kind == IndexKind::ends;
  }
};

}  // namespace opconform

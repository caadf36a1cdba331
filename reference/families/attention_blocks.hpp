#pragma once

#include "reference/families/rows.hpp"
#include "reference/numbers/random_signs.hpp"

namespace opconform {

/// The shape of a call of attention. The heads that share a head of k and v form a block: `queries`
/// rows of q against `keys` rows of k and v. A pair is one of each, numbered as in [batch, heads,
/// length, keys].
struct AttentionBlocks {
  static constexpr size_t kQ = 0;
  static constexpr size_t kK = 1;
  static constexpr size_t kV = 2;
  static constexpr size_t kMask = 3;

  Shape pairs;
  Shape output;
  int64_t count;
  int64_t queries;
  int64_t keys;

  /// Throws InvalidCall.
  explicit AttentionBlocks(const Call& call);

  /// For each pair, the dot product of its query's row and its key's.
  [[nodiscard]] Row dots(const Row& of_queries, const Row& of_keys, int64_t width) const;

  enum class Over { keys, queries };

  /// Sums as bounded with other deviations.
  struct Typical {
    Deviations deviations;
    Row sums;
  };

  /// For each query, the sum of the keys' rows by the weights of its pairs; or the other way round.
  /// If `typical` is given, it gets the same sums.
  [[nodiscard]] Row mixed(Over over, const Row& weights, const Row& rows, int64_t width,
                          Deviations deviations, Typical* typical = nullptr) const;

  [[nodiscard]] IndependentParts parts(const Call& call, size_t input) const;
  [[nodiscard]] std::vector<SliceAxis> slice_axes(const Call& call, bool position_counts) const;
};

}  // namespace opconform

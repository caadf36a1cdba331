#pragma once

#include "reference/families/attention_blocks.hpp"
#include "reference/families/attention_extensions.hpp"

namespace opconform {

/// The keys that a query sees by its position, as the attributes `causal`, `bottom_right`,
/// `window_left` and `window_right` have it. Only the first is in every call.
class KeyBand {
 public:
  /// Throws InvalidCall.
  KeyBand(const Attributes& attributes, int64_t queries, int64_t keys);

  /// The key that a query lines up with.
  [[nodiscard]] int64_t position(int64_t query) const { return query + shift_; }
  [[nodiscard]] bool hides(int64_t query, int64_t key) const {
    return position(query) - key > left_ || key - position(query) > right_;
  }
  [[nodiscard]] bool hides_any() const { return std::min(left_, right_) < INT64_MAX; }

 private:
  int64_t shift_ = 0;
  int64_t left_ = INT64_MAX;
  int64_t right_ = INT64_MAX;
};

/// The attribute `softcap`, if the call has one. Throws InvalidCall.
std::optional<double> softcap_of(const Attributes& attributes);

/// Throws InvalidCall unless any window and softcap of the call are valid.
void check_score_attributes(const Attributes& attributes);

/// A finite `x` after one rounding, which leaves a zero as it is.
inline Ball rounded_if_finite(Ball x) { return x.is_finite() && !x.is_exactly(0) ? rounded(x) : x; }

/// Turns the dot products of a call of attention into what its softmax takes. Borrows the call.
class AttentionScores {
 public:
  /// The input of slopes or sinks.
  static constexpr size_t kPerHead = 4;

  AttentionScores(const Call& call, const AttentionBlocks& blocks, AttentionExtra extra);

  /// The scores of the query whose pairs start at `first`: one for each key, and then any sink.
  [[nodiscard]] Row of_query(const Row& dots, int64_t first) const;
  /// Turns the gradients of the scores into those from before the softcap.
  void through_softcap(const Row& dots, Row& gradients) const;

  [[nodiscard]] Ball scale() const { return scale_; }
  /// For each pair, its element of the mask. Empty without a mask.
  [[nodiscard]] const IndexMap& mask_positions() const { return mask_; }
  /// For each query, its slope or sink.
  [[nodiscard]] const IndexMap& head_positions() const { return per_head_; }
  /// Every order of a query's scores was as likely as the one that they have.
  [[nodiscard]] bool are_shuffled() const;

 private:
  [[nodiscard]] Ball bias(int64_t pair) const;
  [[nodiscard]] Ball alibi(int64_t query, int64_t key) const;
  [[nodiscard]] Ball sink(int64_t query) const;
  [[nodiscard]] Ball score(Ball dot, Ball bias, bool is_hidden) const;
  void hide_lowest(const Row& dots, int64_t first, Row& scores) const;

  const Call& call_;
  AttentionExtra extra_;
  int64_t queries_;
  int64_t keys_;
  KeyBand band_;
  Ball scale_;
  std::optional<Ball> softcap_;
  IndexMap mask_;
  IndexMap per_head_;
};

}  // namespace opconform

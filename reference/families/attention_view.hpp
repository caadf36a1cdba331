// What attention accepts beyond its formula's bound, and what it refuses within a relaxed one.
#pragma once

#include "reference/families/attention_scores.hpp"
#include "reference/families/ranged.hpp"

namespace opconform {

/// Borrows a call's operands, as a matrix unit reads them.
struct AttentionView {
  const Call& call;
  AttentionExtra extra;
  const AttentionBlocks& blocks;
  const AttentionScores& scores;
  const Row& q;
  const Row& k;
  const Row& v;
  int64_t value_width;

  [[nodiscard]] Row dots() const {
    return blocks.dots(q, k, call.input(AttentionBlocks::kQ).shape[3]);
  }
};

/// Whether a softmax of these scores is defined.
bool give_weights(const Row& scores);

/// Each output is a mean of a column of v, in which a sink has the value 0.
void find_attention_ranges(const AttentionView& in, Ranges& ranges);

/// As in softmax, a lone score of +inf gives NaN or the limit, which is that key's value.
void accept_limits_at_infinity(const AttentionView& in, Result& output);
/// An online softmax divides last, so a narrow accumulator can overflow although the mean fits.
void accept_narrow_overflow(const AttentionView& in, Result& output);

}  // namespace opconform

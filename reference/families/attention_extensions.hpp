// What the extensions of attention share with those of its variants on sequences.
#pragma once

#include "reference/op.hpp"

namespace opconform {

/// What an extension adds besides attributes. An input comes after those of the base.
enum class AttentionExtra {
  none,
  /// An input: ALiBi's slope for each head of q.
  slopes,
  /// An input: for each head of q, a score whose weight goes to no value.
  sinks,
  /// An output: the logsumexp of each query's scores.
  lse
};

inline bool is_input(AttentionExtra extra) {
  return extra == AttentionExtra::slopes || extra == AttentionExtra::sinks;
}

/// What follows the base's name, as in ".sinks".
std::string suffix_of(AttentionExtra extra);

/// Gives `op` the extension's name, types, parts and slice axes. Its forward and backward must
/// already know of `extra`. `position` is that of the added input. Axis 1 of q holds the heads.
Op with_attention_extra(Op op, AttentionExtra extra, size_t position);

/// The extension ".float8" of `op`: inputs 1 and 2 are float8, and stand for their values times the
/// scales at `position` and after it. `heads_axis` is where they have their heads.
Op with_float8_keys(const Op& op, size_t position, size_t heads_axis);

}  // namespace opconform

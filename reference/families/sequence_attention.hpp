#pragma once

#include "reference/families/attention_extensions.hpp"
#include "reference/families/groups.hpp"

/// Attention over sequences of different lengths. Inputs 0, 1 and 2 are q, k and v. The last two
/// axes of each are heads and width, and all before those number its rows. Each sequence is judged
/// as a call of `attention`, with that op's bounds and relaxations.
namespace opconform {

struct Sequence {
  Group queries;
  /// The row of k and v that holds each key.
  IndexMap keys;
};

/// Which keys a query sees. The last query of a sequence lines up with its last key.
struct Visibility {
  bool causal = false;
  /// If causal: how many keys, its own included.
  int64_t window = INT64_MAX;
};

/// How a call attends, beyond what its attributes tell `attention`.
struct SequenceRules {
  Visibility visibility;
  AttentionExtra extra = AttentionExtra::none;
  /// The input of slopes or sinks.
  size_t per_head = 0;
};

/// Checks what all such ops have in common, and gives the output's type. Throws InvalidCall.
TensorType sequence_attention_type(const Call& call, size_t rank_of_keys);

void attend_to_sequences(const Call& call, const std::vector<Sequence>& sequences,
                         const SequenceRules& rules, Answer& answer);

/// No two sequences may share a key.
void differentiate_sequences(const Call& call, const std::vector<Sequence>& sequences,
                             const SequenceRules& rules, const Upstream& upstream,
                             Answer& gradients);

/// Fills in the parts, slice axes and costs. `most_keys` gives what one sequence can have.
Op with_sequence_structure(Op op, int64_t (*most_keys)(const Call&));

}  // namespace opconform

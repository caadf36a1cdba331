#pragma once

#include "harness/modes/run/work.hpp"

namespace opconform {

/// A subject's chunks from `first` up to `end`.
struct Share {
  size_t first = 0;
  size_t end = SIZE_MAX;
};

/// The chunks that one shard runs.
struct Division {
  /// For each piece of work, this shard's part of it, if any.
  std::vector<std::optional<Share>> shares;
  /// A digest of all chunks' costs. It is the same in all shards of one run.
  std::string digest;
};

/// The estimated cost of each chunk of one subject.
struct ChunkCosts {
  std::string subject;
  std::vector<int64_t> costs;
};

std::vector<ChunkCosts> estimate_costs(const std::vector<Work>& work, const Plan& plan,
                                       size_t jobs);

/// Lays all chunks end to end, each as long as its estimated cost, and cuts that line into equal
/// parts. Subjects are shuffled first, so that errors of the estimate even out.
Division divide(const std::vector<ChunkCosts>& subjects, Shard shard);

}  // namespace opconform

// Combinatorial testing: few rows in which every wanted pair and triple of traits occurs.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace opconform {

/// A set of traits, by their numbers.
using TraitSet = std::bitset<256>;

/// One value of a factor, such as an extent of 129.
struct Level {
  TraitSet traits;
  /// About how it multiplies the cost of a row.
  double weight = 1;
};

/// The levels of one factor, from the lightest up. No two factors have a trait in common.
using Factor = std::vector<Level>;

/// A level of each factor.
using Levels = std::vector<size_t>;

struct Design {
  std::vector<Factor> factors;
  /// A triple is wanted if `in_triples` has all its traits, and `leading_triples` has one.
  TraitSet in_triples;
  TraitSet leading_triples;
  /// A pair is wanted if `in_pairs` has both its traits, and `leading_pairs` has one.
  TraitSet in_pairs;
  TraitSet leading_pairs;
  /// Empty for a row that is not valid.
  std::function<std::optional<int64_t>(const Levels&)> cost;
  /// What a row may cost to show a triple, and to show a pair.
  int64_t most_for_triple = 0;
  int64_t most_for_pair = 0;
  /// A row may grow to this cost just to show more.
  int64_t negligible_cost = 0;
};

/// Takes each wanted combination that no row has yet, the heaviest first, builds the cheapest row
/// that has it, and changes that row's other factors to show as much more as is cheap. So a
/// combination is left out only if that row is invalid or costs too much.
std::vector<Levels> cover(const Design& design);

}  // namespace opconform

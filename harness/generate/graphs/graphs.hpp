#pragma once

#include "harness/generate/compact_case.hpp"
#include "harness/generate/generation.hpp"

namespace opconform {

/// What the graphs for one cell may be made of. By default, anything.
struct Vocabulary {
  std::function<bool(const Spec&)> has_op = [](const Spec&) { return true; };
  /// For one call of one op.
  std::function<bool(const Case&)> allows = [](const Case&) { return true; };
  /// For a whole graph.
  std::function<bool(const Case&)> takes = [](const Case&) { return true; };
  bool has_dynamic_extents = false;
};

size_t graphs_in_tier(const Subject& subject, Tier tier);

/// Whether a call of a model is fit to be a step, and cheap enough.
bool can_start_graph(const Case& call);

/// `count` different graphs, or fewer if the vocabulary has no more. A longer list starts with the
/// shorter one. With `model_calls`, the graphs are made around those, in their order.
std::vector<CompactCase> generate_graphs(const Catalogue& catalogue, const Subject& subject,
                                         const Vocabulary& vocabulary, size_t count,
                                         const std::vector<Case>& model_calls = {});

}  // namespace opconform

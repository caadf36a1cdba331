#pragma once

#include "harness/modes/explain/shrinking.hpp"

namespace opconform {

/// A statement about a failure that further runs bore out.
struct Hypothesis {
  /// "dense", "aligned", "in_place", "history", "huge", "length", "tail", "truncation",
  /// "double_rounding", "rough_function", "one_op", "combination", or the name of a relaxation.
  std::string name;
  std::string text;
};

/// Returns the hypotheses that hold. One whose test ran out of time is left out.
std::vector<Hypothesis> test_hypotheses(const Case& failing, const Shrunk& shrunk, Prober& prober);

/// The same for a graph: whether each op passes alone, and whether a relaxation would clear it.
std::vector<Hypothesis> test_graph_hypotheses(const Case& failing, const Case& smallest,
                                              Prober& prober);

/// Finds the shortcut in arithmetic, such as a narrow accumulator, that best explains every wrong
/// value among many cases of the cell.
std::optional<Hypothesis> cut_corner(const Case& failing, const Shrunk& shrunk, Prober& prober);

}  // namespace opconform

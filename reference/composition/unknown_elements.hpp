#pragma once

#include "reference/composition/composition.hpp"
#include "reference/composition/probes.hpp"
#include "reference/influence.hpp"

namespace opconform {

/// Finds the elements of a step's results that cannot be bounded: those that depend on a free input
/// element, and indices that come from ranking elements whose order is uncertain. A free element is
/// one that may hold any value.
class UnknownElements {
 public:
  /// Borrows `step` and `call`. With `ties_are_free`, equal elements may be ranked in any order.
  UnknownElements(const Step& step, const InexactCall& call, const OutputTypes& outputs,
                  bool ties_are_free = false);

  void free_results(std::vector<Value>& results) const;
  void free_gradients(std::vector<Value>& gradients) const;

 private:
  void mark_unknown(size_t input, bool probed);
  void mark_unranked(size_t input, bool ties_are_free);

  const InexactCall& call_;
  Influence influence_;
  /// Both have a flag for each element of the outputs, laid end to end.
  Marks unknown_;
  Marks unranked_;
  /// Adding indices to an op leaves it the gradient that it had, which needs no ranking to be sure.
  bool gradient_allows_for_ties_;
  /// It is not known which elements an index or a mask selects.
  bool unknown_selection_ = false;
};

}  // namespace opconform

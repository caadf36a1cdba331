#pragma once

#include "reference/composition/composition.hpp"
#include "reference/composition/probes.hpp"
#include "reference/influence.hpp"

namespace opconform {

/// The parts of a step about which nothing is known: those that a free element reaches, and
/// positions found by ranking elements whose order is not certain.
class Doubt {
 public:
  /// Borrows `step` and `call`. With `ties_are_free`, equal elements may be ranked in any order.
  Doubt(const Step& step, const InexactCall& call, const OutputTypes& outputs,
        bool ties_are_free = false);

  void free_results(std::vector<Value>& results) const;
  void free_gradients(std::vector<Value>& gradients) const;

 private:
  void mark_unknown(size_t input, bool probed);
  void mark_unranked(size_t input, bool ties_are_free);

  const InexactCall& call_;
  Influence influence_;
  /// Both over the outputs, laid end to end.
  Marks unknown_;
  Marks unranked_;
  /// It is not known which elements an index or a mask selects.
  bool unknown_selection_ = false;
};

}  // namespace opconform

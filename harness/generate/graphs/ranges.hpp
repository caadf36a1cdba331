#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// Where the elements of a tensor are expected to lie. It is an estimate, and no bound rests on it.
struct Span {
  double low = 0;
  double high = 0;

  [[nodiscard]] double reach() const { return std::max(std::abs(low), std::abs(high)); }
};

inline Span within(double reach) { return {-reach, reach}; }

/// The span of an op's first result, from a span for each input. Empty if the inputs may come near
/// a pole, or leave the op's domain.
std::optional<Span> span_of_result(const Spec& spec, const CallCase& call,
                                   const std::vector<Span>& inputs, const TensorType& result);

}  // namespace opconform

#pragma once

#include "reference/composition/composition.hpp"
#include "reference/composition/probes.hpp"

namespace opconform {

/// Bounds on a step's results that hold wherever its inputs lie within their own bounds.
std::vector<Value> evaluate_step(const Step& step, const InexactCall& call,
                                 const Precision& precision);

/// Likewise its gradients, one per input.
std::vector<Value> differentiate_step(const Step& step, const InexactCall& call,
                                      const std::vector<Tensor>& cotangents,
                                      const Precision& precision);

}  // namespace opconform

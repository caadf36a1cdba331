#pragma once

#include "harness/case/case.hpp"

namespace opconform {

/// A call's data. It depends on the seed and on what the case id says of each tensor, except its
/// layout: so one call can be tried in several layouts on the same numbers.
Call make_call(const Subject& subject, const CallCase& call, uint64_t seed);

/// The upstream gradients of a backward call, one per output. One has no elements if its output is
/// not a float.
std::vector<Tensor> make_cotangents(const Subject& subject, const CallCase& call,
                                    const std::vector<Result>& outputs, uint64_t seed);

}  // namespace opconform

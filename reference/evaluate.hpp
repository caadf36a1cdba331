#pragma once

#include "reference/op.hpp"

namespace opconform {

/// The op's outputs, with the error that `precision` allows. Throws InvalidCall.
Answer evaluate(const Op& op, const Call& call, const Precision& precision);

/// The same, given what `op.infer` returned.
Answer evaluate(const Op& op, const Call& call, const OutputTypes& types,
                const Precision& precision);

/// The analytic gradient of every float input, with the error that `precision` allows.
Answer differentiate(const Op& op, const Call& call, const std::vector<Tensor>& cotangents,
                     Precision precision);

/// The same, given what `evaluate` returned.
Answer differentiate(const Op& op, const Call& call, Answer forward,
                     const std::vector<Tensor>& cotangents, Precision precision);

}  // namespace opconform

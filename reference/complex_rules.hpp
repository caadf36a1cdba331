#pragma once

#include "reference/op.hpp"

namespace opconform {

// A gradient follows PyTorch's convention: its components are the derivatives of a real loss by the
// input's components. So it is the gradient of the op as a function of real numbers, and numeric
// gradients need nothing of their own.

/// What an op of real numbers does with complex ones. The functions are given that op, whose
/// shapes, parts and costs hold for complex calls too.
struct ComplexRule {
  std::string op;
  std::function<void(const Op& real, const Call&, Answer&)> forward;
  std::function<void(const Op& real, const Call&, const Upstream&, Answer&)> backward;
  bool has_real_output = false;
};

/// A static one of these adds rules to the reference.
struct ComplexRules {
  ComplexRules(std::initializer_list<ComplexRule> rules);
};

/// The op with its rule, if it has one. An op that does not take complex numbers refuses them.
Op with_complex_rule(Op op);

bool has_complex_input(const Call& call);

/// Throws InvalidCall with `cause` if an input or an output is complex.
void require_real(const Call& call, const OutputTypes& outputs, const char* cause);

}  // namespace opconform

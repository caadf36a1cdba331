#include "reference/complex_rules.hpp"

#include <memory>

#include "reference/complex_tensor.hpp"

namespace opconform {
namespace {

std::map<std::string, ComplexRule>& complex_rules() {
  static std::map<std::string, ComplexRule> rules;
  return rules;
}

void apply_rule(const ComplexRule& rule, Op& op) {
  const auto real = std::make_shared<const Op>(op);
  op.takes_complex = true;
  if (rule.has_real_output) {
    op.infer = [real](const Call& call) {
      OutputTypes outputs = real->infer(call);
      outputs[0].dtype = component_type(outputs[0].dtype);
      return outputs;
    };
  }
  op.forward = [real, &rule](const Call& call, Answer& answer) {
    has_complex_input(call) ? rule.forward(*real, call, answer) : real->forward(call, answer);
  };
  op.backward = [real, &rule](const Call& call, const Upstream& upstream, Answer& gradients) {
    has_complex_input(call) ? rule.backward(*real, call, upstream, gradients)
                            : real->backward(call, upstream, gradients);
  };
}

/// An op gives the parts of its elements, and both components of an element are in its part.
void give_parts_to_components(Op& op) {
  op.parts = [of_elements = op.parts, infer = op.infer](const Call& call, size_t input) {
    IndependentParts parts = of_elements(call, input);
    const DType output = infer(call)[0].dtype;
    if (is_complex(output)) parts.of_output = for_each_component(parts.of_output, output);
    const DType own = call.input(input).dtype;
    if (is_complex(own)) parts.of_input = for_each_component(parts.of_input, own);
    return parts;
  };
}

}  // namespace

ComplexRules::ComplexRules(std::initializer_list<ComplexRule> rules) {
  for (const ComplexRule& rule : rules) complex_rules().emplace(rule.op, rule);
}

Op with_complex_rule(Op op) {
  if (const auto rule = complex_rules().find(op.name); rule != complex_rules().end())
    apply_rule(rule->second, op);
  if (op.takes_complex) {
    give_parts_to_components(op);
    return op;
  }
  op.infer = [infer = op.infer](const Call& call) {
    OutputTypes outputs = infer(call);
    require_real(call, outputs, "this op is not defined for complex numbers");
    return outputs;
  };
  return op;
}

bool has_complex_input(const Call& call) {
  return std::ranges::any_of(call.inputs,
                             [](const auto& input) { return input && is_complex(input->dtype); });
}

void require_real(const Call& call, const OutputTypes& outputs, const char* cause) {
  require(!has_complex_input(call) && std::ranges::none_of(outputs, is_complex, &TensorType::dtype),
          cause);
}

}  // namespace opconform

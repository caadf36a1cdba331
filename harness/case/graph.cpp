#include "harness/case/graph.hpp"

#include <fmt/format.h>

#include "harness/case/dependent_inputs.hpp"
#include "harness/spec/output_limits.hpp"

namespace opconform {

void Graph::drop_unused() {
  std::set<std::string> used(outputs.begin(), outputs.end());
  const auto is_used = [&](const std::string& name) { return used.contains(name); };
  for (size_t i = steps.size(); i-- > 0;) {
    if (std::ranges::any_of(steps[i].outputs, is_used)) {
      used.insert(steps[i].inputs.begin(), steps[i].inputs.end());
    } else {
      steps.erase(steps.begin() + static_cast<int64_t>(i));
    }
  }
  std::erase_if(inputs, [&](const GraphInput& input) { return !is_used(input.name); });
  if (std::ranges::none_of(inputs, &GraphInput::dynamic_axes)) sizes.clear();
}

bool can_be_step(const Spec& spec) { return !spec.op->is_random && spec.updates.empty(); }

OutputTypes result_types(const Spec& spec, const CallCase& call) {
  const Call signature = call.signature();
  const DType cell = spec.cell_of(signature);
  if (std::ranges::count(spec.dtypes, cell) == 0)
    throw InvalidCall(fmt::format("it does not take {}", name_of(cell)));
  const auto require_plain = [](const TensorType& type) {
    require(!is_complex(type.dtype) && !is_packed(type.dtype),
            "a graph has no complex numbers, and no elements of under a byte");
    require(std::ranges::count(type.shape, kDataDependent) == 0,
            "the shape of its output depends on the data");
  };
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    require(call.inputs[i] || spec.input_at(i).optional, "an input is missing");
    if (call.inputs[i]) require_plain(*call.inputs[i]);
  }
  OutputTypes types = spec.op->infer(signature);
  std::ranges::for_each(types, require_plain);
  try {
    check_output_limits(types);
  } catch (const InputError& error) {
    throw InvalidCall(error.what());
  }
  if (const auto clash = why_inputs_clash(spec, call)) throw InvalidCall(*clash);
  return types;
}

Case case_of_step(const Spec& spec, CallCase call, Direction direction) {
  const DType cell =
      spec.inputs.empty() ? call.attributes.dtype("dtype") : call.inputs[spec.cell_input]->dtype;
  for (auto& input : call.inputs) {
    if (input) input->wanted &= direction == Direction::backward;
  }
  return {.subject = {&spec, cell, direction}, .calls = {std::move(call)}};
}

}  // namespace opconform

#include "harness/generate/generators.hpp"

namespace opconform {
namespace {

/// `calls`, and each of them with `change` made to input i wherever `applies`, for every i.
template <class Applies, class Change>
void branch_on_each_input(std::vector<CallCase>& calls, Applies&& applies, Change&& change) {
  for (size_t i = 0, inputs = calls.front().inputs.size(); i < inputs; ++i) {
    for (size_t made = 0, count = calls.size(); made < count; ++made) {
      if (!calls[made].inputs[i] || !applies(i, *calls[made].inputs[i])) continue;
      CallCase changed = calls[made];
      change(changed.inputs[i]);
      calls.push_back(std::move(changed));
    }
  }
}

/// `call` with each dtype that its other inputs list, all inputs that list it changing together.
std::vector<CallCase> with_other_dtypes(const Spec& spec, const CallCase& call) {
  std::vector<CallCase> calls{call};
  for (const DType dtype : kAllDTypes) {
    CallCase changed = call;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const InputSpec& declared = spec.input_at(i);
      const bool listed = std::ranges::count(declared.dtypes, dtype) +
                              std::ranges::count(declared.other_dtypes, dtype) !=
                          0;
      const bool widens = std::ranges::count(declared.mixed_dtypes, dtype) != 0 && call.inputs[i] &&
                          is_float(dtype) && is_float(call.inputs[i]->dtype) &&
                          bytes_of(dtype) > bytes_of(call.inputs[i]->dtype);
      if (!call.inputs[i] || !(listed || widens)) continue;
      changed.inputs[i]->dtype = dtype;
      changed.inputs[i]->wanted &= has_gradient(dtype);
    }
    if (changed != call) calls.push_back(std::move(changed));
  }
  return calls;
}

/// `call` itself comes first.
std::vector<CallCase> variations_of(const Spec& spec, const CallCase& call) {
  std::vector<CallCase> calls = with_other_dtypes(spec, call);
  branch_on_each_input(
      calls, [&](size_t i, const Operand&) { return spec.input_at(i).optional; },
      [](auto& input) { input.reset(); });
  branch_on_each_input(
      calls, [](size_t i, const Operand& input) { return input.wanted && i < 4; },
      [](auto& input) { input->wanted = false; });
  return calls;
}

void add_testable(std::span<const CallCase> calls, Generation& generation) {
  for (const CallCase& call : calls) {
    const bool wants_any =
        std::ranges::any_of(call.inputs, [](const auto& input) { return input && input->wanted; });
    if ((wants_any || !generation.is_backward()) && is_testable(generation.subject, call))
      generation.add(call);
  }
}

}  // namespace

// Each optional input present and absent, each subset of gradients, and each dtype of an index.
void generate_operands(Generation& generation) {
  const Spec& spec = generation.spec();
  for (const Instance& chosen : generation.one_per_form(1)) {
    const size_t count = &chosen.form() == &spec.forms.front() ? 5 : 1;
    for (const CallCase& call : chosen.calls(count, "operands"))
      add_testable(variations_of(spec, call), generation);
    // The same rank with the axis elsewhere: a device may decline one position of it, or have
    // another kernel for it.
    for (const Instance& other : generation.instances) {
      if (&other.form() != &chosen.form() || other.run_rank() != chosen.run_rank() ||
          other.slots() == chosen.slots())
        continue;
      for (const CallCase& call : other.calls(std::min<size_t>(count, 2), "operands")) {
        const std::vector<CallCase> calls = variations_of(spec, call);
        add_testable(std::span(calls).subspan(1), generation);
      }
    }
  }
}

}  // namespace opconform

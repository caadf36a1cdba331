#include "harness/spec/step_reader.hpp"

#include <fmt/format.h>

#include "harness/spec/names.hpp"
#include "harness/spec/step_attributes.hpp"
#include "reference/composition/composition.hpp"

namespace opconform {
namespace {

std::vector<JsonNode> results_of(const JsonNode& step) {
  step.allow_keys({"op", "inputs", "attributes", "output", "outputs"});
  const auto several = step.find("outputs");
  if (several && step.find("output")) several->fail(R"(give "output" or "outputs", not both)");
  return several ? several->one_or_more() : std::vector{step.at("output")};
}

/// A definition may take any dtype, but only those of its spec are known to have a meaning.
void check_dtypes(const Spec& used, Op& op) {
  const Spec cells{.inputs = used.inputs, .cell_input = used.cell_input, .dtypes = used.dtypes};
  op.infer = [infer = op.infer, cells](const Call& call) {
    const DType cell = cells.cell_of(call);
    if (std::ranges::count(cells.dtypes, cell) == 0)
      throw InvalidCall(fmt::format("it does not take {}", name_of(cell)));
    return infer(call);
  };
}

class StepReader {
 public:
  StepReader(const SpecSource& source, Spec& spec)
      : source_(source), spec_(spec), nodes_(source.at("steps").one_or_more()) {
    for (const JsonNode& step : nodes_) {
      for (const JsonNode& result : results_of(step)) define(result);
    }
    composition_.first_input = values_.size();
    for (const InputSpec& input : spec.inputs) {
      if (input.variadic) composition_.variadic_input = values_.size();
      values_.push_back({input.name, input.optional, input.differentiable});
    }
  }

  Composition read(const StepSpecs& specs) {
    for (const JsonNode& node : nodes_) read_step(node, specs(node.at("op")));
    read_outputs();
    refuse_unused();
    spec_.own_ulps.merge(step_ulps_);
    return std::move(composition_);
  }

 private:
  struct Named {
    std::string name;
    bool optional = false;
    /// It depends on a differentiable input.
    bool carries_gradient = false;
    bool used = false;
  };

  void define(const JsonNode& node) {
    const std::string name = read_name(node);
    if (std::ranges::count(values_, name, &Named::name) != 0 ||
        std::ranges::count(spec_.inputs, name, &InputSpec::name) != 0)
      node.fail(fmt::format(R"("{}" is defined twice: an input or a step has this name)", name));
    values_.push_back({name});
  }

  ValueId use(const JsonNode& node) {
    const ValueId id = node.choice("value", names_of(values_));
    if (id >= computed_ && id < composition_.first_input) {
      node.fail(fmt::format(R"("{}" is not computed yet: steps run in order, with no cycle)",
                            node.text()));
    }
    values_[id].used = true;
    return id;
  }

  ValueId read_input(const JsonNode& node, const Spec& used, const InputSpec& slot, bool is_last) {
    const auto refuse = [&](std::string_view why) {
      node.fail(fmt::format(R"(the input "{}" of {} {})", slot.name, used.name, why));
    };
    const ValueId id = node.is_null() ? kNoValue : use(node);
    if (!slot.optional && (id == kNoValue || values_[id].optional)) refuse("is not optional");
    if (id == kNoValue) return id;
    if (id == composition_.variadic_input && !(slot.variadic && is_last))
      refuse("is not variadic, or goes on after this list");
    if (values_[id].carries_gradient && slot.role == Role::data && !slot.differentiable &&
        std::ranges::any_of(used.inputs, &InputSpec::differentiable))
      refuse("has no gradient, so it cannot depend on a differentiable input");
    return id;
  }

  std::vector<ValueId> read_inputs(const JsonNode& step, const Spec& used) {
    const std::vector<JsonNode> nodes = step.items_of("inputs");
    size_t least = used.inputs.size();
    while (least > 0 && used.inputs[least - 1].optional) --least;
    const bool variadic = !used.inputs.empty() && used.inputs.back().variadic;
    if (nodes.size() < least || (nodes.size() > used.inputs.size() && !variadic)) {
      step.at("inputs").fail(fmt::format("{} takes the inputs ({}), but is given {}", used.name,
                                         fmt::join(names_of(used.inputs), ", "), nodes.size()));
    }
    std::vector<ValueId> ids;
    for (size_t i = 0; i < nodes.size(); ++i)
      ids.push_back(read_input(nodes[i], used, used.input_at(i), i + 1 == nodes.size()));
    return ids;
  }

  void read_step(const JsonNode& node, const Spec& used) {
    if (used.op->is_random)
      node.at("op").fail(used.name + " is random, so it has no one result for a step to pass on");
    Step step = as_step(used);
    check_dtypes(used, step.op);
    step.inputs = read_inputs(node, used);
    StepSpec described{used.name, names(step.inputs), read_step_attributes(node, used, spec_)};
    const size_t results = results_of(node).size();
    if (results != used.outputs.size() && !used.variadic_output) {
      node.fail(fmt::format("{} has the outputs ({}), but the step names {}", used.name,
                            fmt::join(used.outputs, ", "), results));
    }
    const bool carries_gradient =
        step.op.backward && std::ranges::any_of(step.inputs, [&](auto id) {
          return id != kNoValue && values_[id].carries_gradient;
        });
    while (step.results.size() < results) {
      values_[computed_].carries_gradient = carries_gradient;
      step.results.push_back(computed_++);
    }
    for (const auto& [function, ulps] : used.own_ulps)
      step_ulps_[function] = std::max(step_ulps_[function], ulps);
    described.outputs = names(step.results);
    step.attributes = [specs = used.attributes, described](const Call& call) {
      return with_defaults(specs, attributes_in_call(described, call));
    };
    spec_.steps.push_back(std::move(described));
    composition_.steps.push_back(std::move(step));
  }

  void read_outputs() {
    for (const JsonNode& node : source_.items_of("outputs")) {
      const ValueId id = use(node);
      if (id >= composition_.first_input) node.fail("an output must be the result of a step");
      if (std::ranges::count(composition_.outputs, id) != 0) node.fail("is an output twice");
      composition_.outputs.push_back(id);
    }
    if (composition_.outputs.empty()) composition_.outputs = composition_.steps.back().results;
    spec_.outputs.clear();
    for (const ValueId id : composition_.outputs) {
      values_[id].used = true;
      spec_.outputs.push_back(values_[id].name);
    }
  }

  void refuse_unused() const {
    const auto is_used = [&](ValueId id) { return values_[id].used; };
    const auto has_gradient = [&](ValueId id) { return values_[id].carries_gradient; };
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (std::ranges::none_of(composition_.steps[i].results, is_used))
        nodes_[i].fail(
            R"(this step is unused: no later step reads it, and "outputs" does not name it)");
    }
    for (size_t i = 0; i < spec_.inputs.size(); ++i) {
      const JsonNode input = source_.named_items_of("inputs")[i];
      if (!is_used(composition_.first_input + i))
        input.fail("this input is unused: no step reads it");
      if (spec_.inputs[i].differentiable &&
          std::ranges::none_of(composition_.outputs, has_gradient))
        input.at("differentiable").fail("the steps give no output a gradient");
    }
  }

  [[nodiscard]] std::vector<std::string> names(const std::vector<ValueId>& ids) const {
    std::vector<std::string> found;
    found.reserve(ids.size());
    for (const ValueId id : ids) found.push_back(id == kNoValue ? "" : values_[id].name);
    return found;
  }

  const SpecSource& source_;
  Spec& spec_;
  std::vector<JsonNode> nodes_;
  /// Every tensor of the composition, by its ValueId.
  std::vector<Named> values_;
  /// How many results the steps read so far have.
  ValueId computed_ = 0;
  std::map<std::string, double> step_ulps_;
  Composition composition_;
};

}  // namespace

void read_steps(const SpecSource& source, const StepSpecs& specs, Spec& spec) {
  *spec.composed = compose(spec.name, StepReader(source, spec).read(specs));
}

}  // namespace opconform

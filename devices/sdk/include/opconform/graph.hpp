// Graphs of several ops, for a device that compiles them:
//
//   device.compile_graph("add relu matmul", "float32", [](const opconform::Call& call) {
//     const opconform::Graph graph(call);
//     graph.declare_results(call);  // Or declare the shapes that the compiler infers.
//     return [program = build(graph)](const opconform::Call& with_data) { ... };
//   });
#pragma once

#include <opconform/plugin.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <opconform/call.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace opconform {

// A copy of an attribute, which outlives the call.
class OwnedAttribute {
 public:
  explicit OwnedAttribute(const oc_attribute& given) {
    const auto copy = std::make_shared<Storage>(
        Storage{given.name, given.text, {given.integers, given.integers + given.count}, given});
    copy->raw.name = copy->name.c_str();
    copy->raw.text = copy->text.c_str();
    copy->raw.integers = copy->integers.data();
    storage_ = copy;
  }

  const oc_attribute& raw() const { return storage_->raw; }

 private:
  struct Storage {
    std::string name;
    std::string text;
    Shape integers;
    oc_attribute raw;
  };

  std::shared_ptr<const Storage> storage_;
};

// The fields of these two mean what those of oc_value and oc_step do.
struct GraphValue {
  std::string name;
  oc_dtype dtype = 0;
  Shape shape;
  uint32_t dynamic_axes = 0;
  std::optional<std::vector<std::byte>> constant = {};
};

struct GraphStep {
  std::string op;
  oc_dtype dtype = 0;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<OwnedAttribute> attributes = {};
  size_t variadic_count = 0;

  bool has_input(size_t index) const { return index < inputs.size() && inputs[index] != OC_ABSENT; }

  // Valid for as long as the step is.
  Attribute attribute(std::string_view name) const {
    for (const OwnedAttribute& one : attributes) {
      if (name == one.raw().name) return Attribute(one.raw());
    }
    throw std::logic_error(op + " has no attribute \"" + std::string(name) + "\"");
  }
};

// A copy of a call's graph, which a compiler may keep and rewrite.
struct Graph {
  // The first `input_count` are the call's inputs.
  std::vector<GraphValue> values;
  size_t input_count = 0;
  std::vector<GraphStep> steps;
  std::vector<int> outputs;

  explicit Graph(const Call& call) : input_count(call.input_count()) {
    const oc_graph* graph = call.raw().struct_size >= OC_CALL_SIZE ? call.raw().graph : nullptr;
    if (graph == nullptr) throw std::logic_error("this call is not one of a graph");
    for (size_t i = 0; i < graph->value_count; ++i) {
      const oc_value& value = *graph->values[i];
      values.push_back(
          {value.name, value.dtype, {value.shape, value.shape + value.rank}, value.dynamic_axes});
      if (const auto* first = static_cast<const std::byte*>(value.constant))
        values.back().constant.emplace(first, first + oc_dense_bytes(&call.input(i).raw()));
    }
    for (size_t i = 0; i < graph->step_count; ++i) {
      const oc_step& step = *graph->steps[i];
      steps.push_back({step.op,
                       step.dtype,
                       {step.inputs, step.inputs + step.input_count},
                       {step.outputs, step.outputs + step.output_count},
                       {},
                       step.variadic_count});
      for (size_t a = 0; a < step.attribute_count; ++a)
        steps.back().attributes.emplace_back(*step.attributes[a]);
    }
    outputs.assign(graph->outputs, graph->outputs + graph->output_count);
  }

  // The step that computes a value. Null for an input.
  const GraphStep* producer(int value) const {
    for (const GraphStep& step : steps) {
      if (std::count(step.outputs.begin(), step.outputs.end(), value) != 0) return &step;
    }
    return nullptr;
  }

  // How many times steps read a value. Being an output counts as once more.
  int64_t uses(int value) const {
    int64_t count = std::count(outputs.begin(), outputs.end(), value);
    for (const GraphStep& step : steps)
      count += std::count(step.inputs.begin(), step.inputs.end(), value);
    return count;
  }

  // Declares the call's results with the types that the graph gives.
  void declare_results(const Call& call) const {
    for (size_t i = 0; i < input_count; ++i) {
      if (call.wanted(i)) call.gradient(i);
    }
    for (size_t i = 0; i < outputs.size() && !call.is_backward(); ++i)
      call.result(i, values[outputs[i]].dtype, values[outputs[i]].shape);
  }
};

}  // namespace opconform

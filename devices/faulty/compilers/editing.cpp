#include "devices/faulty/compilers/editing.hpp"

#include "devices/faulty/numbers.hpp"

namespace opconform::faulty {
namespace {

OwnedAttribute attribute_of(const char* name, int32_t kind, int64_t integer = 0, double real = 0,
                            const char* text = "", const Shape& integers = {}) {
  return OwnedAttribute(
      {OC_ATTRIBUTE_SIZE, name, kind, integer, real, text, integers.data(), integers.size()});
}

// Appends the steps that a value depends on, each after those that it depends on itself.
void add_needed_steps(const Graph& graph, int value, std::vector<const GraphStep*>& needed) {
  const GraphStep* step = graph.producer(value);
  if (step == nullptr || std::ranges::count(needed, step) != 0) return;
  for (const int input : step->inputs) add_needed_steps(graph, input, needed);
  needed.push_back(step);
}

}  // namespace

OwnedAttribute flag_attribute(const char* name, bool value) {
  return attribute_of(name, OC_ATTRIBUTE_BOOL, value ? 1 : 0);
}
OwnedAttribute integer_attribute(const char* name, int64_t value) {
  return attribute_of(name, OC_ATTRIBUTE_INT, value);
}
OwnedAttribute real_attribute(const char* name, double value) {
  return attribute_of(name, OC_ATTRIBUTE_FLOAT, 0, value);
}
OwnedAttribute text_attribute(const char* name, const char* value) {
  return attribute_of(name, OC_ATTRIBUTE_TEXT, 0, 0, value);
}
OwnedAttribute integers_attribute(const char* name, const Shape& values) {
  return attribute_of(name, OC_ATTRIBUTE_INTS, 0, 0, "", values);
}
OwnedAttribute dtype_attribute(const char* name, oc_dtype value) {
  return attribute_of(name, OC_ATTRIBUTE_DTYPE, value, 0, dtype_name(value));
}
OwnedAttribute null_attribute(const char* name) { return attribute_of(name, OC_ATTRIBUTE_NULL); }

void set_attribute(GraphStep& step, const OwnedAttribute& attribute) {
  for (OwnedAttribute& own : step.attributes) {
    if (std::string_view(own.raw().name) == attribute.raw().name) own = attribute;
  }
}

std::optional<GraphStep> produced_by(const Graph& graph, int value, std::string_view ops) {
  const GraphStep* step = graph.producer(value);
  if (step == nullptr ||
      (" " + std::string(ops) + " ").find(" " + step->op + " ") == std::string::npos)
    return std::nullopt;
  return *step;
}

std::optional<double> number_in(const Graph& graph, int value) {
  GraphValue given = graph.values[value];
  if (!given.constant || kernels::element_count(given.shape) != 1) return std::nullopt;
  return Numbers(Array::dense(given.constant->data(), given.dtype, {}))[0];
}

int add_number(Graph& graph, oc_dtype dtype, double number) {
  GraphValue& value = graph.values.emplace_back(GraphValue{"", dtype, {}});
  Numbers(Array::dense(value.constant.emplace(OC_DTYPE_BYTES(dtype)).data(), dtype, {}))
      .set(0, number);
  return static_cast<int>(graph.values.size()) - 1;
}

int add_step(Graph& graph, const Shape& shape, GraphStep step) {
  graph.values.push_back({"", step.dtype, shape});
  step.outputs = {static_cast<int>(graph.values.size()) - 1};
  return graph.steps.emplace_back(std::move(step)).outputs.front();
}

void replace_value(Graph& graph, int from, int to) {
  std::vector<const GraphStep*> before;
  add_needed_steps(graph, to, before);
  for (GraphStep& step : graph.steps) {
    if (std::ranges::count(before, &step) == 0) std::ranges::replace(step.inputs, from, to);
  }
  std::ranges::replace(graph.outputs, from, to);
}

void tidy_up(Graph& graph) {
  std::vector<const GraphStep*> needed;
  for (const int output : graph.outputs) add_needed_steps(graph, output, needed);
  std::vector<GraphStep> steps;
  steps.reserve(needed.size());
  for (const GraphStep* step : needed) steps.push_back(*step);
  graph.steps = std::move(steps);
}

}  // namespace opconform::faulty

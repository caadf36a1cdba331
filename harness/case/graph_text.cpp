#include "harness/case/graph_text.hpp"

#include <fmt/format.h>

#include "harness/case/case_id.hpp"

namespace opconform {
namespace {

std::vector<std::string> extent_words(const Shape& shape, uint32_t dynamic_axes,
                                      std::string_view dynamic) {
  std::vector<std::string> words;
  for (const int64_t extent : shape) {
    const bool is_dynamic = (dynamic_axes >> words.size() & 1) != 0;
    words.push_back(is_dynamic ? std::string(dynamic) : std::to_string(extent));
  }
  return words;
}

std::string input_text(const Subject& subject, const GraphInput& input) {
  std::string text = input.dynamic_axes == 0
                         ? shape_text(input.shape)
                         : fmt::to_string(fmt::join(
                               extent_words(input.shape, input.dynamic_axes, kDynamicExtent), "x"));
  if (input.dtype != subject.dtype) text += fmt::format(":{}", name_of(input.dtype));
  if (input.is_constant) text += fmt::format(":{}", kConstantTrait);
  text += traits_text(input.values, input.layout);
  const bool could_be_wanted =
      subject.direction == Direction::backward && !input.is_constant && has_gradient(input.dtype);
  return could_be_wanted && !input.wanted ? text + ":unwanted" : text;
}

std::vector<std::string> operand_names(const GraphStep& step, std::string_view absent) {
  std::vector<std::string> names = step.inputs;
  while (!names.empty() && names.back().empty()) names.pop_back();
  std::ranges::replace(names, std::string(), std::string(absent));
  return names;
}

/// Those that do not have their defaults.
std::vector<std::string> attribute_words(const GraphStep& step,
                                         std::string (*text_of)(const AttributeValue&)) {
  std::vector<std::string> words;
  for (const auto& [name, value] : step.attributes.entries()) {
    if (step.spec->attribute(name)->default_value != value)
      words.push_back(name + "=" + text_of(value));
  }
  return words;
}

}  // namespace

std::string graph_id(const Graph& graph) {
  std::string id = fmt::format("{}/{}/{}", graph.subject.spec->name, name_of(graph.subject.dtype),
                               name_of(graph.subject.direction));
  for (const GraphInput& input : graph.inputs)
    id += "/" + input.name + "=" + input_text(graph.subject, input);
  for (const GraphStep& step : graph.steps) {
    id += fmt::format("/{}={}", fmt::join(step.outputs, ","), step.spec->name);
    if (const auto names = operand_names(step, kAbsentInput); !names.empty())
      id += fmt::format(":{}", fmt::join(names, ","));
    for (const std::string& word : attribute_words(step, attribute_text)) id += ":" + word;
  }
  if (graph.outputs != graph.steps.back().outputs)
    id += fmt::format("/{}={}", kOutputsKey, fmt::join(graph.outputs, ","));
  if (!graph.sizes.empty())
    id += fmt::format("/{}={}", kDynamicExtent, fmt::join(graph.sizes, ","));
  return id;
}

std::vector<std::string> graph_lines(const CheckedGraph& graph) {
  const GraphCalls& calls = graph.in_run(0);
  const auto declared = [&](ValueIndex id) {
    const GraphValue& value = calls.values[id];
    const std::string_view dynamic = id < std::ssize(graph.inputs) ? kDynamicExtent : "?";
    return fmt::format("{}: {} [{}]", value.name, name_of(value.dtype),
                       fmt::join(extent_words(value.shape, graph.dynamic_axes(id), dynamic), ", "));
  };
  std::vector<std::string> lines;
  for (const GraphInput& input : graph.inputs) {
    std::string& line = lines.emplace_back(declared(static_cast<ValueIndex>(lines.size())));
    if (input.is_constant) line += ", constant";
    if (input.layout != Layout{}) line += ", " + layout_text(input.layout);
    if (input.wanted) line += ", gradient wanted";
  }
  for (size_t i = 0; i < graph.steps.size(); ++i) {
    std::vector<std::string> results;
    std::ranges::transform(calls.calls[i].results, std::back_inserter(results), declared);
    std::vector<std::string> arguments = operand_names(graph.steps[i], "none");
    std::ranges::move(attribute_words(graph.steps[i], value_text), std::back_inserter(arguments));
    lines.push_back(fmt::format("{} = {}({})", fmt::join(results, "; "), graph.steps[i].spec->name,
                                fmt::join(arguments, ", ")));
  }
  lines.push_back(fmt::format("return {}", fmt::join(graph.outputs, ", ")));
  if (!graph.sizes.empty())
    lines.push_back(fmt::format("for {} in {}", kDynamicExtent, fmt::join(graph.sizes, ", ")));
  return lines;
}

}  // namespace opconform

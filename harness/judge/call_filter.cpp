#include "harness/judge/call_filter.hpp"

#include <fmt/format.h>

#include "harness/case/graph_case.hpp"
#include "harness/spec/names.hpp"
#include "reports/gates.hpp"
#include "text/glob.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

using Names = std::vector<std::string>;

/// In the order of ShapeClass.
const Names kShapeClassNames{"plain", "scalar", "empty", "strided", "large"};

/// Keeps the default word only if every tensor of the call has the default.
void drop_default(const std::string& usual, std::set<std::string>& words) {
  if (words.size() > 1) words.erase(usual);
}

Names read_choices(const JsonNode& node, std::string_view what, const Names& names) {
  Names chosen;
  for (const JsonNode& item : node.one_or_more()) chosen.push_back(names[item.choice(what, names)]);
  return chosen;
}

/// A number or a truth value stands for the text that case ids have for it.
Names read_globs(const JsonNode& node) {
  Names globs;
  for (const JsonNode& item : node.one_or_more()) {
    if (item.is_array() || item.is_object()) item.fail(R"(write a list as text, such as "1,2")");
    globs.push_back(item.is_text()     ? item.text()
                    : item.is_number() ? fmt::format("{}", static_cast<double>(item.number()))
                                       : item.canonical());
  }
  return globs;
}

int64_t read_count(const JsonNode& node, int64_t least = 0) {
  if (node.integer() < least) node.fail(fmt::format("expected a whole number, {} or more", least));
  return node.integer();
}

SizeCondition read_size_condition(const JsonNode& node) {
  if (!node.is_object()) return {read_count(node), read_count(node)};
  node.allow_keys({"min", "max", "modulo", "remainders"});
  SizeCondition condition;
  if (const auto min = node.find("min")) condition.min = read_count(*min);
  if (const auto max = node.find("max")) condition.max = read_count(*max, condition.min);
  if (!node.find("modulo") && !node.find("remainders")) return condition;
  condition.modulo = read_count(node.at("modulo"), 2);
  condition.remainders.clear();
  for (const JsonNode& remainder : node.at("remainders").one_or_more()) {
    if (remainder.integer() >= condition.modulo) remainder.fail("expected less than the modulo");
    condition.remainders.insert(read_count(remainder));
  }
  return condition;
}

void read_sizes(const JsonNode& node, const std::vector<const Spec*>& ops, CallFilter& filter) {
  for (const auto& [size, condition] : node.members()) {
    const auto [input, axis] = split_once(size, '[');
    if (input != size && !matches_glob("?(-)+([0-9])]", axis))
      condition.fail(R"(expected an input, or one of its axes as in "x[-1]")");
    for (const Spec* spec : ops) spec->require_input(input, condition);
    filter.sizes[size] = read_size_condition(condition);
  }
}

void read_attributes(const JsonNode& node, const std::vector<const Spec*>& ops,
                     CallFilter& filter) {
  for (const auto& [name, values] : node.members()) {
    for (const Spec* spec : ops) {
      if (spec->attribute(name) == nullptr)
        values.fail(unknown_name("attribute of " + spec->name, name, names_of(spec->attributes)));
    }
    filter.words[std::string(kAttributePrefix) + name] = read_globs(values);
  }
}

/// Each op of a graph, and each pair such as "matmul>add" in which the second reads the first.
std::set<std::string> step_words(const Graph& graph) {
  std::set<std::string> words;
  std::map<std::string, std::string> producers;
  for (const GraphStep& step : graph.steps) {
    words.insert(step.spec->name);
    for (const std::string& input : step.inputs) {
      if (producers.contains(input)) words.insert(producers[input] + ">" + step.spec->name);
    }
    for (const std::string& output : step.outputs) producers[output] = step.spec->name;
  }
  return words;
}

}  // namespace

CallTraits::CallTraits(const Case& test, const CallCase& call) {
  const Spec& spec = *test.subject.spec;
  std::set<std::string>& layouts = words["layout"] = {kLayoutNames[call.result_layout.kind],
                                                      kLayoutNames[call.cotangent_layout.kind]};
  std::set<std::string>& patterns = words["values"] = {call.cotangent_values.pattern};
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i]) continue;
    const Operand& input = *call.inputs[i];
    layouts.insert(kLayoutNames[input.layout.kind]);
    patterns.insert(input.values.pattern);
    if (test.graph) continue;
    if (i == spec.cell_input) words["rank"] = {std::to_string(input.shape.size())};
    // The first tensor of a variadic input stands for it.
    if (i >= spec.inputs.size()) continue;
    const std::string& name = spec.inputs[i].name;
    sizes[name] = element_count(input.shape);
    for (int64_t rank = std::ssize(input.shape), axis = -rank; axis < rank; ++axis)
      sizes[fmt::format("{}[{}]", name, axis)] = input.shape[(axis + rank) % rank];
  }
  if (test.graph) words["steps"] = step_words(*test.graph);
  drop_default(kLayoutNames[Layout::dense], layouts);
  drop_default(Values().pattern, patterns);
  words["shape_class"] = {kShapeClassNames[static_cast<size_t>(test.shape_class())]};
  for (const auto& [name, value] : call.attributes.entries())
    words[std::string(kAttributePrefix) + name] = {attribute_text(value)};
}

bool CallFilter::allows(const CallTraits& traits) const {
  const auto has_word = [&](const auto& wanted) {
    const auto own = traits.words.find(wanted.first);
    return own != traits.words.end() &&
           std::ranges::any_of(own->second, [&](const std::string& word) {
             return opconform::allows(words, wanted.first, word);
           });
  };
  const auto has_size = [&](const auto& wanted) {
    const auto own = traits.sizes.find(wanted.first);
    return own != traits.sizes.end() && wanted.second.holds(own->second);
  };
  return std::ranges::all_of(words, has_word) && std::ranges::all_of(sizes, has_size);
}

CallFilter read_call_filter(const JsonNode& entry, const std::vector<const Spec*>& ops) {
  CallFilter filter;
  if (const auto ranks = entry.find("rank")) {
    Names& words = filter.words["rank"];
    for (const JsonNode& rank : ranks->one_or_more())
      words.push_back(std::to_string(read_count(rank)));
  }
  if (const auto layouts = entry.find("layout"))
    filter.words["layout"] =
        read_choices(*layouts, "layout", {kLayoutNames.begin(), kLayoutNames.end()});
  if (const auto classes = entry.find("shape_class"))
    filter.words["shape_class"] = read_choices(*classes, "shape class", kShapeClassNames);
  if (const auto patterns = entry.find("values")) filter.words["values"] = read_globs(*patterns);
  if (const auto steps = entry.find("steps")) {
    if (!ops.empty()) steps->fail(R"(only an entry whose op is "graph" has steps)");
    filter.words["steps"] = read_globs(*steps);
  }
  if (const auto attributes = entry.find("attributes")) read_attributes(*attributes, ops, filter);
  if (const auto sizes = entry.find("sizes")) read_sizes(*sizes, ops, filter);
  return filter;
}

}  // namespace opconform

#include "harness/spec/input_reader.hpp"

#include <fmt/format.h>

#include <utility>

#include "harness/spec/names.hpp"

namespace opconform {
namespace {

/// In the order of Avoid.
const std::vector<std::string> kAvoidNames{"values_outside_domain",
                                           "nan",
                                           "integer_division_faults",
                                           "unrepresentable_casts",
                                           "shifts_outside_width",
                                           "negative_integer_exponents",
                                           "disorder"};

IndexRange read_index_range(const JsonNode& node, const Spec& spec) {
  node.allow_keys({"into", "negative", "or"});
  std::vector<std::string> integers;
  for (const AttributeSpec& attribute : spec.attributes) {
    if (attribute.type == AttributeType::integer) integers.push_back(attribute.name);
  }
  IndexRange range;
  if (const auto into = node.find("into")) {
    std::vector<std::string> names{"axis", "first_axis", "last_axis", "leading_axes"};
    names.insert(names.end(), integers.begin(), integers.end());
    range.into = static_cast<IndexRange::Into>(
        std::min<size_t>(into->choice("axis or integer attribute", names), IndexRange::attribute));
    range.extent_attribute = into->text();
  }
  if (const auto negative = node.find("negative")) range.negative = negative->flag();
  if (const auto marker = node.find("or"))
    range.marker_attribute = integers[marker->choice("integer attribute", integers)];
  return range;
}

InputSpec read_input(const JsonNode& node) {
  node.allow_keys({"name", "role", "dtypes", "dtype", "mixed_dtypes", "shape", "differentiable",
                   "optional", "variadic", "domain", "sparse", "avoid", "other_dtypes", "index"});
  InputSpec input{.name = read_operand_name(node.at("name")),
                  .differentiable = node.flag_of("differentiable"),
                  .optional = node.flag_of("optional"),
                  .variadic = node.flag_of("variadic"),
                  .sparse = node.flag_of("sparse")};
  if (const auto role = node.find("role"))
    input.role = static_cast<Role>(role->choice("role", {"data", "condition", "index"}));
  if (input.role == Role::condition) input.dtypes = {DType::boolean};
  if (input.role == Role::index) input.dtypes = {DType::int64, DType::int32};
  if (const auto dtypes = node.find("dtypes")) input.dtypes = read_dtypes(*dtypes);
  if (const auto mixed = node.find("mixed_dtypes")) input.mixed_dtypes = read_dtypes(*mixed);
  if (const auto others = node.find("other_dtypes")) input.other_dtypes = read_dtypes(*others);
  if (const auto avoid = node.find("avoid")) {
    for (const JsonNode& rule : avoid->is_array() ? avoid->items() : std::vector{*avoid})
      input.avoid.insert(static_cast<Avoid>(rule.choice("rule", kAvoidNames)));
  }
  if (const auto domain = node.find("domain")) {
    const std::vector<Literal> ends = domain->numbers();
    if (ends.size() != 2 || !(ends[0] < ends[1])) domain->fail("expected [lowest, highest]");
    input.lowest = static_cast<double>(ends[0]);
    input.highest = static_cast<double>(ends[1]);
  }
  return input;
}

}  // namespace

void read_inputs(const JsonNode& list, Spec& spec) {
  const std::vector<JsonNode> nodes = list.items();
  for (const JsonNode& node : nodes) {
    InputSpec input = read_input(node);
    if (std::ranges::count(spec.inputs, input.name, &InputSpec::name) != 0)
      node.at("name").fail("another input has this name");
    if (input.variadic && &node != &nodes.back())
      node.at("variadic").fail("only the last input may be variadic");
    if (input.differentiable &&
        (input.role != Role::data || !(spec.op->backward || spec.composed))) {
      node.at("differentiable")
          .fail(fmt::format(R"(the reference "{}" has no gradient for this input)", spec.op->name));
    }
    if (input.role == Role::data && spec.dtypes.empty()) {
      if (input.optional) node.at("optional").fail("the first data input cannot be optional");
      spec.cell_input = spec.inputs.size();
      spec.dtypes = read_dtypes(node.at("dtypes"));
      input.dtypes.clear();
    } else if (const auto like = node.find("dtype")) {
      if (spec.dtypes.empty() || node.find("dtypes"))
        like->fail(R"(give "dtypes" alone, or name the first data input in "dtype")");
      static_cast<void>(like->choice("first data input", {spec.inputs[spec.cell_input].name}));
    }
    spec.inputs.push_back(std::move(input));
  }
  if (spec.dtypes.empty() && !spec.inputs.empty())
    spec.dtypes = std::exchange(spec.inputs[0].dtypes, {});
}

void read_cells_and_indices(const SpecSource& source, Spec& spec) {
  const std::vector<JsonNode> inputs = source.at("inputs").items();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto range = inputs[i].find("index");
    if (!range) continue;
    if (spec.inputs[i].role != Role::index)
      range->fail(R"(only for an input with the role "index")");
    spec.inputs[i].index = read_index_range(*range, spec);
  }
  if (inputs.empty()) {
    const AttributeSpec* dtype = spec.attribute("dtype");
    if (dtype == nullptr || dtype->type != AttributeType::dtype)
      source.at("inputs").fail(R"(an op needs an input, or an attribute "dtype" of that type)");
    spec.dtypes = read_dtypes(source.at("dtypes"));
  } else if (const auto dtypes = source.find("dtypes")) {
    dtypes->fail(R"(give "dtypes" on the first data input)");
  }
  std::ranges::sort(spec.dtypes);
}

}  // namespace opconform

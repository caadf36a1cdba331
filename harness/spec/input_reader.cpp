#include "harness/spec/input_reader.hpp"

#include <fmt/format.h>

#include <utility>

#include "harness/spec/index_reader.hpp"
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
                                           "disorder",
                                           "too_few_weights",
                                           "rows_without_softmax"};

InputSpec read_input(const JsonNode& node) {
  node.allow_keys({"name", "role", "dtypes", "dtype", "mixed_dtypes", "shape", "differentiable",
                   "optional", "variadic", "domain", "sparse", "avoid", "other_dtypes", "index",
                   "paged_by", "ggml_format"});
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

void read_ggml_format(const JsonNode& node, const Spec& spec, size_t position, InputSpec& input) {
  const std::vector<DType>& dtypes = position == spec.cell_input ? spec.dtypes : input.dtypes;
  if (input.role != Role::data || input.variadic || dtypes != std::vector{DType::uint8})
    node.fail("only a data input of uint8 can hold blocks");
  const AttributeSpec& attribute =
      spec.attributes[node.choice("attribute", names_of(spec.attributes))];
  if (attribute.type != AttributeType::choice)
    node.fail(R"(expected an attribute of the type "choice")");
  input.ggml_format = attribute.name;
}

}  // namespace

void read_inputs(const SpecSource& source, Spec& spec) {
  static_cast<void>(source.at("inputs"));
  const std::vector<JsonNode> nodes = source.named_items_of("inputs");
  // An op has no gradient in place, whatever its base has.
  const bool loses_gradient = spec.is_extension() && source.find("updates");
  for (const JsonNode& node : nodes) {
    InputSpec input = read_input(node);
    input.differentiable &= !loses_gradient;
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
  const std::vector<JsonNode> inputs = source.named_items_of("inputs");
  read_index_rules(inputs, spec);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const auto format = inputs[i].find("ggml_format"))
      read_ggml_format(*format, spec, i, spec.inputs[i]);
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

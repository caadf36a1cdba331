#include "harness/spec/spec_reader.hpp"

#include <fmt/format.h>

#include <utility>

#include "harness/input/text.hpp"
#include "harness/spec/names.hpp"

namespace opconform {
namespace {

constexpr int64_t kSpecVersion = 1;

const std::vector<std::string> kKeys{
    "$schema",    "version", "name",       "family", "summary",      "equals",      "reference",
    "inputs",     "outputs", "attributes", "ulp",    "whole_range",  "hard_points", "shapes",
    "generators", "cases",   "invalid",    "dtypes", "wide_results", "steps"};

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

/// What can only be read once both inputs and attributes are known.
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

void read_outputs(const SpecSource& source, Spec& spec) {
  const std::vector<JsonNode> nodes = source.items_of("outputs");
  for (const JsonNode& node : nodes) {
    spec.variadic_output = &node == &nodes.back() && node.text().ends_with("...");
    const std::string name =
        node.text().substr(0, node.text().size() - (spec.variadic_output ? 3 : 0));
    spec.outputs.push_back(node.located([&] { return checked_name(name); }));
  }
  if (spec.outputs.empty()) spec.outputs = {"out"};
  const auto wide = source.find("wide_results");
  if (!wide) return;
  for (const auto& [cell, dtype] : wide->members())
    spec.wide_results[dtype.located([&name = cell] { return parse_dtype(name); })] = dtype.dtype();
}

void read_attributes(const std::vector<JsonNode>& nodes, Spec& spec) {
  for (const JsonNode& node : nodes) {
    AttributeSpec attribute = read_attribute_spec(node);
    if (spec.attribute(attribute.name) != nullptr ||
        std::ranges::count(spec.inputs, attribute.name, &InputSpec::name) != 0) {
      node.at("name").fail("an input or another attribute has this name");
    }
    if (const auto from = node.find("default_from"))
      static_cast<void>(from->choice("earlier attribute", names_of(spec.attributes)));
    spec.attributes.push_back(std::move(attribute));
  }
}

void read_ulps(const JsonNode& node, Spec& spec) {
  const auto figures =
      node.is_object() ? node.members() : std::vector{std::pair{spec.op->name, node}};
  for (const auto& [function, figure] : figures) {
    const auto ulps = static_cast<double>(figure.number());
    if (!(ulps >= 0.5 && std::isfinite(ulps))) figure.fail("a ULP figure must be at least 0.5");
    if (!UlpFigures().set(function, ulps)) {
      figure.fail(unknown_name("function", function,
                               {UlpFigures::functions().begin(), UlpFigures::functions().end()}));
    }
    spec.own_ulps[function] = ulps;
  }
}

/// Shapes written on the inputs themselves make the op's only form.
void read_forms(const SpecSource& source, Spec& spec) {
  const std::vector<JsonNode> inputs = source.at("inputs").items();
  if (std::ranges::none_of(inputs,
                           [](const JsonNode& input) { return input.find("shape").has_value(); })) {
    for (const JsonNode& node : source.at("shapes").one_or_more())
      spec.forms.push_back(read_form(spec, node));
    return;
  }
  if (const auto shapes = source.root().find("shapes"))
    shapes->fail(R"(give "shapes" or a "shape" on each input, not both)");
  Form& form = spec.forms.emplace_back();
  for (size_t input = 0; input < inputs.size(); ++input)
    form.operands.push_back({input, read_symbolic_shape(inputs[input].at("shape"))});
}

const Op* read_reference(const SpecSource& source) {
  const JsonNode node = source.find("reference").value_or(source.at("name"));
  const Op* op = find_op(node.text());
  if (op == nullptr) {
    node.fail(
        unknown_name("reference", node.text(), op_names()) +
        (source.find("reference")
             ? ""
             : R"( (to reuse a built-in op under this name, name it in "reference"; to combine several, give "steps"))"));
  }
  return op;
}

/// Steps name other specs, so until all are read their op has only a name.
void read_op(const SpecSource& source, Spec& spec) {
  if (!source.find("steps")) {
    spec.op = read_reference(source);
    return;
  }
  for (const char* key : {"reference", "wide_results"}) {
    if (const auto node = source.find(key)) node->fail(R"(cannot be given with "steps")");
  }
  spec.composed = std::make_shared<Op>(Op{.name = spec.name});
  spec.op = spec.composed.get();
}

}  // namespace

SpecSource::SpecSource(const std::filesystem::path& file,
                       const std::vector<JsonNode>& family_tables)
    : file_(file), root_(JsonNode::read(file)) {
  root_.allow_version(kSpecVersion);
  root_.allow_keys(kKeys);
  const auto family = root_.find("family");
  if (!family) return;
  for (const JsonNode& table : family_tables) {
    if (!family_) family_ = table.find(family->text());
  }
  if (!family_) {
    std::vector<std::string> names;
    for (const JsonNode& table : family_tables) {
      for (const auto& member : table.members()) names.push_back(member.first);
    }
    family->fail(unknown_name("family", family->text(), names));
  }
  family_->allow_keys(kKeys);
}

std::optional<JsonNode> SpecSource::find(const std::string& key) const {
  auto own = root_.find(key);
  return own || !family_ ? own : family_->find(key);
}

JsonNode SpecSource::at(const std::string& key) const {
  const auto found = find(key);
  return found ? *found : root_.at(key);
}

std::vector<JsonNode> SpecSource::items_of(const std::string& key) const {
  const auto found = find(key);
  return found ? found->items() : std::vector<JsonNode>{};
}

std::vector<JsonNode> SpecSource::all_items_of(const std::string& key) const {
  std::vector<JsonNode> items = family_ ? family_->items_of(key) : std::vector<JsonNode>{};
  std::ranges::move(root_.items_of(key), std::back_inserter(items));
  return items;
}

std::vector<DType> read_dtypes(const JsonNode& node) {
  std::vector<DType> dtypes;
  const auto add = [&](DType dtype) {
    if (std::ranges::count(dtypes, dtype) == 0) dtypes.push_back(dtype);
  };
  for (const JsonNode& item : node.one_or_more()) {
    const std::string name = item.text();
    if (name != "all" && name != "floats" && name != "integers") add(item.dtype());
    for (const DType dtype : kAllDTypes) {
      const bool is_integer = !is_float(dtype) && dtype != DType::boolean;
      if (name == "all" || (name == "floats" && has_gradient(dtype)) ||
          (name == "integers" && is_integer))
        add(dtype);
    }
  }
  return dtypes;
}

Spec read_spec(const SpecSource& source) {
  const auto text_of = [&](const std::string& key, const char* fallback) {
    const auto node = source.find(key);
    return node ? node->text() : fallback;
  };
  Spec spec{.name = read_name(source.root().at("name")),
            .family = text_of("family", "custom"),
            .summary = text_of("summary", ""),
            .equals = text_of("equals", ""),
            .file = source.file()};
  read_op(source, spec);
  read_inputs(source.at("inputs"), spec);
  read_attributes(source.items_of("attributes"), spec);
  read_cells_and_indices(source, spec);
  read_outputs(source, spec);
  if (const auto ulp = source.find("ulp")) read_ulps(*ulp, spec);
  if (const auto whole_range = source.find("whole_range")) spec.whole_range = whole_range->flag();
  for (const JsonNode& point : source.items_of("hard_points"))
    spec.hard_points.push_back(static_cast<double>(point.number()));
  read_forms(source, spec);
  for (const JsonNode& name : source.items_of("generators")) {
    spec.generators.push_back(static_cast<Generator>(name.choice("generator", generator_names())));
  }
  for (size_t i = 0; i < generator_names().size() && !source.find("generators"); ++i)
    spec.generators.push_back(static_cast<Generator>(i));
  return spec;
}

}  // namespace opconform

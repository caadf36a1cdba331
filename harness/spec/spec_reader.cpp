#include "harness/spec/spec_reader.hpp"

#include <fmt/format.h>

#include "harness/spec/dtype_names.hpp"
#include "harness/spec/input_reader.hpp"
#include "harness/spec/names.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

/// The limit on a form's runs, since each doubles the ways to give the form its ranks.
constexpr int64_t kMostRuns = 8;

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
    spec.wide_results[dtype.located([&name = cell] { return parse_dtype(name); })] =
        read_dtype(dtype);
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

void read_complex_cells(const SpecSource& source, Spec& spec) {
  const auto adds = source.find("complex");
  for (const DType dtype : {DType::complex64, DType::complex128}) {
    if (adds && adds->flag() && std::ranges::count(spec.dtypes, dtype) == 0)
      spec.dtypes.push_back(dtype);
  }
  if (!spec.op->takes_complex && std::ranges::any_of(spec.dtypes, is_complex))
    adds.value_or(source.at("inputs"))
        .fail(fmt::format(R"("{}" is not defined for complex numbers)", spec.op->name));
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

void check_runs(const Form& form, const JsonNode& node) {
  if (std::ranges::count_if(form.symbols(), is_run) > kMostRuns)
    node.fail(fmt::format(R"(has more than the limit of {} runs such as "...a")", kMostRuns));
}

/// Shapes written on the inputs themselves make the op's only form.
void read_forms(const SpecSource& source, Spec& spec) {
  const std::vector<JsonNode> inputs = source.named_items_of("inputs");
  const auto has_shape = [](const JsonNode& input) { return input.find("shape").has_value(); };
  const bool replaces_inherited = spec.is_extension() && source.root().find("shapes") &&
                                  std::ranges::none_of(source.root().items_of("inputs"), has_shape);
  if (replaces_inherited || std::ranges::none_of(inputs, has_shape)) {
    for (const JsonNode& node : source.at("shapes").one_or_more())
      check_runs(spec.forms.emplace_back(read_form(spec, node)), node);
    return;
  }
  if (const auto shapes = source.root().find("shapes"))
    shapes->fail(R"(give "shapes" or a "shape" on each input, not both)");
  Form& form = spec.forms.emplace_back();
  for (size_t input = 0; input < inputs.size(); ++input)
    form.operands.push_back({input, read_symbolic_shape(inputs[input].at("shape"))});
  check_runs(form, source.at("inputs"));
}

std::vector<TraitsByInput> read_traits(const Spec& spec, const std::vector<JsonNode>& nodes) {
  std::vector<std::string> names = names_of(spec.inputs);
  names.emplace_back("grad");
  std::vector<TraitsByInput> all;
  for (const JsonNode& node : nodes) {
    node.allow_keys(names);
    TraitsByInput& traits = all.emplace_back();
    for (const auto& [name, trait] : node.members()) traits[name] = trait.text();
  }
  return all;
}

std::map<std::string, Shape> read_model_extents(const JsonNode& node,
                                                const std::vector<Form>& forms) {
  std::vector<std::string> symbols;
  for (const Form& form : forms) std::ranges::copy(form.symbols(), std::back_inserter(symbols));
  node.allow_keys(symbols);
  std::map<std::string, Shape> extents;
  for (const auto& [symbol, values] : node.members()) {
    for (const JsonNode& value : values.one_or_more()) {
      if (value.integer() < 1 || value.integer() > kMaxElements)
        value.fail(fmt::format("an extent must be from 1 to {}", kMaxElements));
      extents[symbol].push_back(value.integer());
    }
  }
  return extents;
}

std::vector<Form> read_model_forms(const Spec& spec, const JsonNode& node) {
  std::vector<Form> forms;
  for (const JsonNode& form : node.items_of("shapes"))
    check_runs(forms.emplace_back(read_form(spec, form)), form);
  return forms;
}

void read_training(const JsonNode& node, Spec& spec) {
  node.allow_keys({"shapes", "operands", "given"});
  ModelUse& training = spec.training;
  if (node.find("shapes")) training.forms = read_model_forms(spec, node);
  if (node.find("operands")) training.operands = read_traits(spec, node.items_of("operands"));
  for (const JsonNode& input : node.items_of("given")) {
    spec.require_input(input.text(), input);
    training.given.insert(input.text());
  }
}

void read_model_use(const JsonNode& node, Spec& spec) {
  node.allow_keys({"shapes", "extents", "values", "values_at", "operands", "deep", "training",
                   "cases", "deep_cases", "draws"});
  ModelUse& models = spec.models;
  models.forms = read_model_forms(spec, node);
  models.values = read_traits(spec, node.items_of("values"));
  models.operands = read_traits(spec, node.items_of("operands"));
  const std::vector<Form>& forms = models.forms.empty() ? spec.forms : models.forms;
  if (const auto extents = node.find("extents"))
    models.extents = read_model_extents(*extents, forms);
  if (const auto extents = node.find("values_at"))
    models.values_at = read_model_extents(*extents, forms);
  if (const auto extents = node.find("deep"))
    models.deep = read_model_extents(*extents, {forms.front()});
  for (const JsonNode& id : node.items_of("cases")) models.cases.push_back(id.text());
  for (const JsonNode& id : node.items_of("deep_cases")) models.deep_cases.push_back(id.text());
  for (const JsonNode& id : node.items_of("draws")) {
    if (!spec.op->is_random) id.fail("only a random op has draws");
    models.draws.push_back(id.text());
  }
  spec.training = models;
  if (const auto training = node.find("training")) read_training(*training, spec);
}

const Op* read_reference(const SpecSource& source) {
  const JsonNode node = source.find("reference").value_or(source.defining_spec().at("name"));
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

std::vector<DType> read_dtypes(const JsonNode& node) {
  std::vector<DType> dtypes;
  const auto add = [&](DType dtype) {
    if (std::ranges::count(dtypes, dtype) == 0) dtypes.push_back(dtype);
  };
  for (const JsonNode& item : node.one_or_more()) {
    const std::string name = item.text();
    if (name == "wide_unsigned") {
      std::ranges::for_each(std::array{DType::uint16, DType::uint32, DType::uint64}, add);
      continue;
    }
    if (name != "all" && name != "floats" && name != "integers") add(read_dtype(item));
    for (const DType dtype : kAllDTypes) {
      if (!is_common(dtype)) continue;
      const bool is_integer = !is_float(dtype) && dtype != DType::boolean;
      if (name == "all" || (name == "floats" && has_gradient(dtype)) ||
          (name == "integers" && is_integer))
        add(dtype);
    }
  }
  return dtypes;
}

void read_updates(const SpecSource& source, Spec& spec) {
  const auto updates = source.find("updates");
  if (!updates) return;
  if (spec.variadic_output || !spec.wide_results.empty())
    updates->fail("cannot be given with a variadic output or with wide results");
  if (std::ranges::any_of(spec.inputs, &InputSpec::differentiable))
    updates->fail("an op that updates an input in place cannot be differentiable");
  updates->allow_keys(spec.outputs);
  for (const auto& [output, node] : updates->members()) {
    const size_t input = node.choice("input", names_of(spec.inputs));
    if (spec.inputs[input].optional || spec.inputs[input].variadic)
      node.fail("an input that is updated cannot be optional or variadic");
    if (spec.is_updated(input)) node.fail("another output already updates this input");
    spec.updates[std::ranges::find(spec.outputs, output) - spec.outputs.begin()] = input;
  }
}

void read_outputs_without_gradient(const SpecSource& source, Spec& spec) {
  for (const JsonNode& node : source.items_of("no_gradient")) {
    const size_t output = node.choice("output", spec.outputs);
    if (output == 0 || (spec.variadic_output && output + 1 == spec.outputs.size()))
      node.fail("cannot be the first output, or a variadic one");
    spec.outputs_without_gradient.insert(output);
  }
}

Spec read_spec(const SpecSource& source) {
  const auto text_of = [&](const std::string& key, const char* fallback) {
    const auto node = source.find(key);
    return node ? node->text() : fallback;
  };
  Spec spec{.name = source.name(),
            .base = source.base_name(),
            .family = text_of("family", "custom"),
            .summary = text_of("summary", ""),
            .equals = text_of("equals", ""),
            .file = source.file()};
  read_op(source, spec);
  read_inputs(source, spec);
  read_attributes(source.named_items_of("attributes"), spec);
  const AttributeSpec* seed = spec.attribute(kSeedAttribute);
  if (spec.op->is_random &&
      (seed == nullptr || seed->type != AttributeType::integer || seed->is_nullable()))
    source.root().fail(R"(a random op needs an attribute "seed" of the type "int")");
  read_cells_and_indices(source, spec);
  read_complex_cells(source, spec);
  read_outputs(source, spec);
  if (const auto ulp = source.find("ulp")) read_ulps(*ulp, spec);
  if (const auto origin = source.find("ulp_source")) {
    if (spec.own_ulps.empty()) origin->fail(R"(there is no "ulp" for it to be the source of)");
    spec.ulp_source = origin->text();
  }
  if (const auto whole_range = source.find("whole_range")) spec.whole_range = whole_range->flag();
  for (const JsonNode& point : source.items_of("hard_points"))
    spec.hard_points.push_back(static_cast<double>(point.number()));
  read_forms(source, spec);
  if (const auto models = source.find("models")) read_model_use(*models, spec);
  if (const auto generators = source.find("generators")) {
    spec.generators.emplace();
    for (const JsonNode& name : generators->items()) spec.generators->push_back(name.text());
  }
  return spec;
}

}  // namespace opconform

#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/cli/sample_calls.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/spec/framework_names.hpp"
#include "text/plain_text.hpp"

namespace opconform {
namespace {

struct DescribeArguments {
  Paths specs;
  std::string op;

  void declare(OptionSet& options) {
    declare_specs(options, specs);
    options.positional("OP", "An op, also by its ATen or ONNX name", op);
  }
};

std::string dtypes_text(const std::vector<DType>& dtypes) {
  std::string text;
  for (const DType dtype : dtypes) text.append(text.empty() ? "" : " ").append(name_of(dtype));
  return text;
}

std::string signature(const Spec& spec) {
  std::vector<std::string> inputs;
  std::vector<std::string> attributes;
  for (const InputSpec& input : spec.inputs)
    inputs.push_back(input.name + (input.optional                   ? "?"
                                   : input.variadic                 ? "..."
                                   : spec.is_updated(inputs.size()) ? "!"
                                                                    : ""));
  for (const AttributeSpec& attribute : spec.attributes) {
    const std::string fallback =
        attribute.default_value ? value_text(*attribute.default_value) : attribute.default_from;
    attributes.push_back(attribute.name + (fallback.empty() ? "" : "=" + fallback));
  }
  return fmt::format("{}({}{}{}) -> {}{}", spec.name, fmt::join(inputs, ", "),
                     attributes.empty() ? "" : "; ", fmt::join(attributes, ", "),
                     fmt::join(spec.outputs, ", "), spec.variadic_output ? "..." : "");
}

std::string input_text(const Spec& spec, const InputSpec& input) {
  const InputSpec& first = spec.inputs[spec.cell_input];
  std::string text = &input == &first       ? dtypes_text(spec.dtypes)
                     : input.dtypes.empty() ? "the dtype of " + first.name
                                            : dtypes_text(input.dtypes);
  if (!input.other_dtypes.empty()) text += ", or " + dtypes_text(input.other_dtypes);
  if (!input.mixed_dtypes.empty()) text += ", or if claimed " + dtypes_text(input.mixed_dtypes);
  return text + (input.differentiable ? "; has a gradient" : "");
}

std::string output_text(const Spec& spec, size_t output) {
  if (spec.updates.contains(output))
    return fmt::format("the input {}, updated in place", spec.inputs[spec.updates.at(output)].name);
  std::string text = output_dtype_text(spec, output);
  for (const auto& [cell, wide] : spec.wide_results) {
    if (output == 0) text += fmt::format("; for {}, if claimed {}", name_of(cell), name_of(wide));
  }
  return text +
         (spec.outputs_without_gradient.contains(output) ? "; gets no upstream gradient" : "");
}

std::string extensions_text(const Spec& spec, const Catalogue& catalogue) {
  std::vector<std::string> names;
  for (const Spec& other : catalogue.specs()) {
    if (other.base == spec.name) names.push_back(other.name);
  }
  return fmt::format("{}", fmt::join(names, " "));
}

std::string attribute_type_text(const Spec& spec, const AttributeSpec& attribute) {
  if (spec.inputs.empty() && attribute.name == "dtype") return dtypes_text(spec.dtypes);
  std::vector<std::string> choices;
  for (const AttributeValue& value : attribute.values) choices.push_back(value_text(value));
  if (attribute.type == AttributeType::choice) return fmt::format("{}", fmt::join(choices, " | "));
  const std::string type = attribute_type_names()[static_cast<size_t>(attribute.type)];
  if (attribute.type == AttributeType::axis || attribute.type == AttributeType::axes) {
    return type + (attribute.is_nullable() ? ", or null for all" : "") +
           "; may be negative; a 0-D tensor accepts 0 and -1";
  }
  return type + (attribute.is_nullable() ? " or null" : "");
}

std::string step_text(StepSpec step) {
  std::ranges::replace(step.inputs, "", "null");
  return fmt::format("{} = {}({})", fmt::join(step.outputs, ", "), step.op,
                     fmt::join(step.inputs, ", "));
}

std::string accuracy_text(const Spec& spec) {
  if (spec.op->is_random) return "judged by its distribution; any generator will do";
  std::string text = spec.composed ? "what the steps can lose, rounding between them or not"
                     : spec.op->single_step
                         ? "correctly rounded"
                         : "what the stable formula can lose in the compute type; "
                           "exact if it only moves, selects or compares";
  for (const auto& [function, ulps] : spec.own_ulps) {
    if (function == spec.op->name) {
      text = fmt::format("{:g} ULP of the compute type", ulps);
    } else {
      text += fmt::format("; {} within {:g} ULP", function, ulps);
    }
  }
  return text;
}

std::string description_of(const Spec& spec, const Catalogue& catalogue) {
  std::string text =
      signature(spec) + (spec.summary.empty() ? "" : "\n" + single_line(spec.summary)) + "\n\n";
  const auto row = [&](const std::string& label, const std::string& value) {
    text += value.empty() ? "" : fmt::format("  {:<12} {}\n", label, hanging(value));
  };
  const auto rows = [&](const std::string& label, const std::vector<std::string>& values) {
    for (size_t i = 0; i < values.size(); ++i) row(i == 0 ? label : "", values[i]);
  };
  for (const InputSpec& input : spec.inputs) row(input.name, input_text(spec, input));
  for (const AttributeSpec& attribute : spec.attributes)
    row(attribute.name, attribute_type_text(spec, attribute));
  for (size_t i = 0; i < spec.outputs.size(); ++i)
    row("-> " + spec.outputs[i], output_text(spec, i));
  text += "\n";
  for (const StepSpec& step : spec.steps)
    row(&step == &spec.steps.front() ? "steps" : "", step_text(step));
  rows("for example", sample_call_texts(spec));
  row("equals", spec.equals);
  row("ATen", fmt::format("{}", fmt::join(framework_names_of(spec.name, "aten::"), " ")));
  row("ONNX", fmt::format("{}", fmt::join(framework_names_of(spec.name, "onnx::"), " ")));
  row("accuracy", accuracy_text(spec));
  row("ULP source", single_line(spec.ulp_source));
  row("range", spec.whole_range ? "forward is tested over the dtype's whole range"
                                : "magnitudes from 2^-30 to 2^30");
  row("extends", spec.base);
  row("extensions", extensions_text(spec, catalogue));
  row("family", spec.family);
  row("spec", spec.file.string());
  return printable(text);
}

ExitCode describe_op(const DescribeArguments& arguments, const Installation& installation) {
  const Catalogue catalogue = load_catalogue(installation, arguments.specs);
  const std::vector<std::string> ops = catalogue.find(arguments.op) != nullptr
                                           ? std::vector<std::string>{}
                                           : ops_for_framework_name(arguments.op);
  if (!ops.empty())
    fmt::print("{} is judged as {}{}\n\n", single_line(arguments.op), ops.front(),
               ops.size() == 1 ? ""
                               : fmt::format(", and depending on its arguments as {}",
                                             fmt::join(std::span(ops).subspan(1), ", ")));
  fmt::print("{}",
             description_of(catalogue.at(ops.empty() ? arguments.op : ops.front()), catalogue));
  return kConforms;
}

}  // namespace

Command describe_command() {
  return make_command("describe", "Show an op's signature, dtypes, accuracy and equivalent",
                      describe_op);
}

}  // namespace opconform

#include "harness/cli/call_from_files.hpp"

#include <fmt/format.h>

#include "harness/input/npy.hpp"
#include "harness/input/text.hpp"
#include "harness/spec/names.hpp"
#include "harness/spec/output_limits.hpp"

namespace opconform {
namespace {

/// A shell strips the quotes from K="text", so a bare word is text.
JsonNode attribute_json(const std::string& name, const std::string& value) {
  const bool is_keyword = value == "true" || value == "false" || value == "null";
  const bool is_word = !value.empty() &&
                       (std::isalpha(static_cast<unsigned char>(value[0])) != 0 || value == "-inf");
  return JsonNode::parse(is_word && !is_keyword ? '"' + value + '"' : value, "--attr " + name);
}

void check_dtypes(const Spec& spec, const Call& call, const std::vector<std::string>& files) {
  const DType cell = spec.cell_of(call);
  if (spec.inputs.empty() && !spec.has_cell(cell, Direction::forward))
    throw InputError(fmt::format("{} does not make {}", spec.name, name_of(cell)));
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.has(i)) continue;
    const InputSpec& declared = spec.input_at(i);
    std::vector<DType> allowed = i == spec.cell_input ? spec.dtypes : declared.dtypes_in(cell);
    allowed.insert(allowed.end(), declared.mixed_dtypes.begin(), declared.mixed_dtypes.end());
    if (std::ranges::count(allowed, call.input(i).dtype) != 0) continue;
    std::vector<std::string_view> names;
    names.reserve(allowed.size());
    for (const DType dtype : allowed) names.push_back(name_of(dtype));
    throw InputError(fmt::format("{}: is {}, but {} of {} must be {}", files[i],
                                 name_of(call.input(i).dtype), spec.input_name(i), spec.name,
                                 fmt::join(names, " or ")));
  }
}

Call call_from_files(const Spec& spec, const Arguments& arguments) {
  const std::vector<std::string>& files = arguments.inputs;
  if (files.size() > spec.inputs.size() &&
      !std::ranges::any_of(spec.inputs, &InputSpec::variadic)) {
    throw InputError(fmt::format("{} takes the inputs {}, but got {} files", spec.name,
                                 fmt::join(names_of(spec.inputs), ", "), files.size()));
  }
  const std::vector<DType>& raw = arguments.selection.dtypes;
  Call call{.attributes = read_attributes(spec, arguments.attributes)};
  for (size_t i = 0; i < std::max(files.size(), spec.inputs.size()); ++i) {
    const bool absent = i >= files.size() || files[i] == "none";
    if (absent && !spec.input_at(i).optional)
      throw InputError(fmt::format("{} needs the input {}", spec.name, spec.input_name(i)));
    call.inputs.push_back(
        absent ? std::nullopt
               : std::optional(
                     read_npy(files[i], raw.empty() ? std::nullopt : std::optional(raw.front()))));
  }
  check_dtypes(spec, call, files);
  return call;
}

}  // namespace

Attributes read_attributes(const Spec& spec, const std::vector<std::string>& assignments) {
  Attributes given;
  for (const std::string& assignment : assignments) {
    const auto [name, value] = split_once(assignment, '=');
    const AttributeSpec* attribute = spec.attribute(name);
    if (attribute == nullptr)
      throw InputError(unknown_name("attribute of " + spec.name, name, names_of(spec.attributes)));
    if (value.empty()) throw InputError(fmt::format("--attr {0}: expected {0}=VALUE", name));
    if (given.find(name) != nullptr)
      throw InputError(fmt::format("--attr {} is given twice", name));
    const bool is_bare_list =
        value.find(',') != std::string::npos && value.find('[') == std::string::npos;
    given.set(name, read_attribute(*attribute,
                                   attribute_json(name, is_bare_list ? '[' + value + ']' : value)));
  }
  return with_defaults(spec.attributes, given);
}

PreparedCall prepare_from_files(const Spec& spec, const Arguments& arguments) {
  Call call = call_from_files(spec, arguments);
  try {
    check_output_limits(spec.op->infer(call));
    const Subject subject{&spec, spec.cell_of(call), Direction::forward};
    return prepare_unpoisoned(subject, std::move(call));
  } catch (const InvalidCall& refusal) {
    throw InputError(fmt::format("{}: {}", spec.name, refusal.what()));
  }
}

}  // namespace opconform

#include "harness/modes/check/call_from_files.hpp"

#include <fmt/format.h>

#include "harness/data/case_limits.hpp"
#include "harness/files/npy.hpp"
#include "harness/files/tensor_files.hpp"
#include "harness/spec/names.hpp"
#include "harness/spec/output_limits.hpp"
#include "text/strings.hpp"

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
    const bool may_be_bits =
        call.input(i).dtype == DType::uint16 && std::ranges::count(allowed, DType::bfloat16) != 0;
    std::vector<std::string_view> names;
    names.reserve(allowed.size());
    for (const DType dtype : allowed) names.push_back(name_of(dtype));
    throw InputError(fmt::format(
        "{}: is {}, but {} of {} must be {}{}", files[i], name_of(call.input(i).dtype),
        spec.input_name(i), spec.name, fmt::join(names, " or "),
        may_be_bits ? "; if these are the bits of bfloat16, give --dtype bfloat16" : ""));
  }
}

/// The dtypes from --dtype that this input can have. An index stays an integer, whatever is stated.
std::vector<DType> stated_for(const Spec& spec, size_t input, std::vector<DType> stated) {
  const InputSpec& declared = spec.input_at(input);
  std::erase_if(stated, [&](DType dtype) {
    return std::ranges::count(declared.mixed_dtypes, dtype) == 0 &&
           std::ranges::none_of(spec.dtypes, [&](DType cell) {
             return std::ranges::count(declared.dtypes_in(cell), dtype) != 0;
           });
  });
  return stated;
}

StoredTensor read_input(const Spec& spec, size_t input, const Attributes& attributes,
                        const CallFiles& given) {
  const std::string& file = given.inputs[input];
  if (const auto own = given.input_dtypes.find(spec.input_at(input).name);
      own != given.input_dtypes.end()) {
    StoredTensor tensor = read_tensor(file, spec.input_name(input), own->second, {own->second});
    if (tensor.dtype == own->second) return tensor;
    throw InputError(fmt::format("{}: is {}, and --dtype does not convert it to {}", file,
                                 name_of(tensor.dtype), name_of(own->second)));
  }
  const std::vector<DType>& all = given.dtypes;
  std::vector<DType> stated = stated_for(spec, input, all);
  // Raw bytes always get the stated dtype, even if the op does not take it.
  const auto raw = all.empty() ? std::nullopt : std::optional(all.front());
  StoredTensor tensor = read_tensor(file, spec.input_name(input), raw, stated);
  const bool is_also_asked_for = std::ranges::any_of(attributes.entries(), [&](const auto& entry) {
    return attribute_text(entry.second) == name_of(tensor.dtype);
  });
  if (is_also_asked_for && is_saved_as_bits(tensor.dtype) &&
      read_tensor(file, spec.input_name(input), tensor.dtype).dtype != tensor.dtype) {
    throw InputError(fmt::format(
        "{}: its integers may be the values to convert, or the bits of {}; leave out --dtype for "
        "the first, and save raw bytes for the second",
        file, name_of(tensor.dtype)));
  }
  return tensor;
}

/// Refuses a --dtype that the call does not hold, since the user then meant another call.
void check_stated_dtypes(const Spec& spec, const Call& call, const std::vector<DType>& stated) {
  std::set<DType> present;
  for (const auto& input : call.inputs) {
    if (input) present.insert(input->dtype);
  }
  for (const TensorType& result : spec.op->infer(call)) present.insert(result.dtype);
  for (const DType dtype : stated) {
    if (present.contains(dtype)) continue;
    throw InputError(fmt::format(
        "--dtype {0}: these files make a call of {1} in {2}, with no {0} in it. --dtype converts "
        "nothing: it says what raw bytes, or integers of the same size, stand for",
        name_of(dtype), spec.name, name_of(spec.cell_of(call))));
  }
}

StoredCall call_from_files(const Spec& spec, const CallFiles& given) {
  const std::vector<std::string>& files = given.inputs;
  if (files.size() > spec.inputs.size() &&
      !std::ranges::any_of(spec.inputs, &InputSpec::variadic)) {
    throw InputError(fmt::format("{} takes the inputs {}, but got {} files", spec.name,
                                 fmt::join(names_of(spec.inputs), ", "), files.size()));
  }
  for (const auto& [name, dtype] : given.input_dtypes) {
    if (std::ranges::count(spec.inputs, name, &InputSpec::name) == 0)
      throw InputError("--dtype: " +
                       unknown_name("input of " + spec.name, name, names_of(spec.inputs)));
  }
  StoredCall call{.description = {.attributes = read_attributes(spec, given.attributes)}};
  for (size_t i = 0; i < std::max(files.size(), spec.inputs.size()); ++i) {
    const bool absent = i >= files.size() || files[i] == "none";
    if (absent && !spec.input_at(i).optional)
      throw InputError(fmt::format("{} needs the input {}", spec.name, spec.input_name(i)));
    const auto& input = call.inputs.emplace_back(
        absent ? std::nullopt
               : std::optional(read_input(spec, i, call.description.attributes, given)));
    call.description.inputs.push_back(input ? std::optional(Operand{TensorType(*input)})
                                            : std::nullopt);
  }
  check_dtypes(spec, call.description.signature(), files);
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

StoredCall read_call(const Spec& spec, const CallFiles& given) {
  StoredCall call = call_from_files(spec, given);
  const Call signature = call.description.signature();
  try {
    check_output_limits(spec.op->infer(signature), kMaxElementsOfLarge);
  } catch (const InvalidCall& refusal) {
    throw InputError(fmt::format("{}: {}", spec.name, refusal.what()));
  }
  check_stated_dtypes(spec, signature, given.dtypes);
  call.subject = {&spec, spec.cell_of(signature), Direction::forward};
  return call;
}

PreparedCase prepare_stored(const StoredCall& call) {
  PreparedCase prepared{{.subject = call.subject, .calls = {call.description}}};
  if (const auto reason = exceeds_limits(prepared.test, prepared.test.calls))
    throw InputError("this call is too large: " + *reason);
  Call data{.attributes = call.description.attributes};
  for (const auto& input : call.inputs)
    data.inputs.push_back(input ? std::optional(decode(*input, input->bytes)) : std::nullopt);
  try {
    prepared.calls.push_back(prepare_unpoisoned(call.subject, std::move(data)));
  } catch (const InvalidCall& refusal) {
    throw InputError(fmt::format("{}: {}", call.subject.spec->name, refusal.what()));
  }
  return prepared;
}

}  // namespace opconform

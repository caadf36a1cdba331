#include "harness/generate/from_id.hpp"

#include <fmt/format.h>

#include "harness/case/case_id.hpp"
#include "harness/case/dependent_inputs.hpp"
#include "harness/generate/graph_from_id.hpp"
#include "harness/generate/stacks.hpp"
#include "harness/generate/traits.hpp"
#include "harness/spec/dtype_names.hpp"
#include "harness/spec/names.hpp"
#include "harness/spec/output_limits.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

Operand parse_operand(const Subject& subject, size_t input, const std::string& text) {
  const auto [shape, traits] = split_once(text, ':');
  Operand operand = plain_operand(subject, input, parse_shape(shape));
  parse_operand_traits(split(traits, ':'), operand);
  return operand;
}

void parse_result_trait(const Subject& subject, const std::string& trait, CallCase& call) {
  const auto wide = subject.spec->wide_results.find(subject.dtype);
  if (wide != subject.spec->wide_results.end() && trait == name_of(wide->second)) {
    call.result_dtype = wide->second;
    return;
  }
  const auto layout = parse_layout(trait);
  if (!layout || layout->repeats())
    throw InputError(fmt::format(R"("{}" is not a layout for a result)", trait));
  call.result_layout = *layout;
}

void parse_segment(const Subject& subject, const std::string& segment, CallCase& call) {
  const Spec& spec = *subject.spec;
  const auto [key, value] = split_once(segment, '=');
  if (const auto input = std::ranges::find(spec.inputs, key, &InputSpec::name);
      input != spec.inputs.end()) {
    const size_t index = input - spec.inputs.begin();
    if (!input->variadic && index < call.inputs.size() && call.inputs[index])
      throw InputError(key + " is given twice");
    append_operand(spec, index, parse_operand(subject, index, value), call);
  } else if (const AttributeSpec* attribute = spec.attribute(key)) {
    call.attributes.set(key, parse_attribute(*attribute, value));
  } else if (key == "grad") {
    for (const std::string& trait : split(value, ':'))
      parse_trait(trait, call.cotangent_values, call.cotangent_layout);
  } else if (key == "stacked") {
    call.copies = parse_number<int32_t>(value).value_or(0);
    if (call.copies < 1) throw InputError(fmt::format(R"("{}" is not a number of copies)", value));
  } else if (key == "out") {
    for (const std::string& trait : split(value, ':')) parse_result_trait(subject, trait, call);
  } else {
    std::vector<std::string> names = names_of(spec.inputs);
    std::ranges::copy(names_of(spec.attributes), std::back_inserter(names));
    throw InputError(unknown_name("input or attribute", key, names));
  }
}

void finish_call(const Case& test, CallCase& call) {
  const Spec& spec = *test.subject.spec;
  call.inputs.resize(std::max(call.inputs.size(), spec.inputs.size()));
  for (size_t i = 0; i < spec.inputs.size(); ++i) {
    if (!call.inputs[i] && !spec.inputs[i].optional)
      throw InputError(fmt::format(R"(the input "{}" is missing)", spec.inputs[i].name));
  }
  call.attributes =
      with_defaults(spec.attributes, spec.in_cell(call.attributes, test.subject.dtype));
  if (test.invalid && call.copies == 1) return;
  check_output_limits(spec.op->infer(call.signature()), kMaxElementsOfLarge);
  if (const auto clash = why_inputs_clash(spec, call)) throw InputError(*clash);
  if (!fits_in_place(test.subject, call))
    throw InputError("the result cannot overwrite that input");
  if (call.copies > 1 && (test.calls.size() > 1 || !can_stack(test.subject, call)))
    throw InputError(
        "only one dense forward call, whose first axis is a batch and whose result has no ties, "
        "can be stacked");
}

std::vector<std::string> segments_of(const std::string& id) {
  std::vector<std::string> segments = split(id, '/');
  if (segments.size() < 4) throw InputError("expected OP/DTYPE/DIRECTION/INPUT=SHAPE...");
  return segments;
}

Subject parse_subject(const Spec& spec, const std::vector<std::string>& segments) {
  if (segments[2] != "forward" && segments[2] != "backward")
    throw InputError(unknown_name("direction", segments[2], {"forward", "backward"}));
  const Subject subject{&spec, parse_dtype(segments[1]),
                        segments[2] == "forward" ? Direction::forward : Direction::backward};
  if (!subject.spec->has_cell(subject.dtype, subject.direction)) {
    throw InputError(
        fmt::format("{} has no {} cases in {}", segments[0], segments[2], name_of(subject.dtype)));
  }
  return subject;
}

std::vector<CallCase> with_seeds(const std::string& text, const Case& test) {
  constexpr int64_t kMostSeeds = 4096;
  const int64_t count = parse_number<int64_t>(text).value_or(0);
  if (count < 1 || count > kMostSeeds || test.calls.size() > 1)
    throw InputError(fmt::format("seeds takes one call, and a number from 1 to {}", kMostSeeds));
  return with_next_seeds(test.calls.front(), count);
}

Case parse_segments(const Spec& spec, const std::vector<std::string>& segments) {
  Case test{.subject = parse_subject(spec, segments), .calls = {{}}};
  std::optional<std::string> seeds;
  for (const std::string& segment : std::span(segments).subspan(3)) {
    if (segment == "invalid") {
      test.invalid = true;
    } else if (segment.starts_with("case=")) {
      test.name = split_once(segment, '=').second;
    } else if (segment.starts_with("seeds=") && spec.op->is_random) {
      seeds = split_once(segment, '=').second;
    } else if (segment == "then" || segment == "again") {
      test.calls.push_back(segment == "again" ? test.calls.front() : CallCase{});
    } else {
      parse_segment(test.subject, segment, test.calls.back());
    }
  }
  for (CallCase& call : test.calls) finish_call(test, call);
  if (seeds) test.calls = with_seeds(*seeds, test);
  test.id = case_id(test);
  return test;
}

}  // namespace

Case parse_case_id(const Catalogue& catalogue, const std::string& id) {
  try {
    const std::vector<std::string> segments = segments_of(id);
    if (const Spec* graphs = catalogue.graphs(); graphs != nullptr && segments[0] == graphs->name)
      return parse_graph(catalogue, parse_subject(*graphs, segments),
                         std::span(segments).subspan(3));
    return parse_segments(catalogue.at(segments[0]), segments);
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("case {}: {}", id, error.what()));
  }
}

Case parse_case_of(const Spec& spec, const std::string& rest) {
  return parse_segments(spec, segments_of(spec.name + "/" + rest));
}

}  // namespace opconform

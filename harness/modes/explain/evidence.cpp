#include "harness/modes/explain/evidence.hpp"

#include <fmt/format.h>

#include "harness/case/graph_text.hpp"
#include "harness/files/npy.hpp"
#include "harness/files/own_files.hpp"
#include "reference/complex_tensor.hpp"
#include "text/glob.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

constexpr int64_t kElementsShown = 8;

/// `tensor` may hold only the distinct slices of one of this shape, and so starts as that does.
std::string describe_tensor(const Tensor& tensor, const Shape& shape, const Layout& layout) {
  std::string text = fmt::format("{} {}{}", name_of(tensor.dtype), describe(shape),
                                 layout == Layout{} ? "" : ", " + layout_text(layout));
  const int64_t shown =
      std::min(kElementsShown, tensor.shape == shape ? tensor.count() : tensor.shape.back());
  for (int64_t i = 0; i < shown; ++i)
    text += (i == 0 ? ": " : ", ") + describe_whole_element(tensor, i);
  return element_count(shape) > shown ? text + ", ..." : text;
}

std::string describe_arguments(const Subject& subject, const CallCase& description,
                               const PreparedCall& prepared) {
  std::string text;
  for (size_t i = 0; i < description.inputs.size(); ++i) {
    if (const std::optional<Operand>& input = description.inputs[i])
      text += labelled(subject.spec->input_name(i),
                       describe_tensor(prepared.call.input(i), input->shape, input->layout));
  }
  for (const auto& [name, value] : prepared.call.attributes.entries()) {
    text += labelled(name, value_text(value));
  }
  for (const Tensor& cotangent : prepared.cotangents) {
    if (is_float(cotangent.dtype))
      text += labelled(
          "cotangent",
          describe_tensor(cotangent,
                          prepared.repetition ? prepared.repetition->output.shape : cotangent.shape,
                          description.cotangent_layout));
  }
  return text;
}

std::string describe_results(const DecodedCall& decoded, const Layout& layout) {
  std::string text;
  for (size_t i = 0; i < decoded.actual.size(); ++i) {
    if (decoded.has_result(i))
      text += labelled(result_name(decoded.subject, i),
                       describe_tensor(decoded.actual[i], decoded.whole_shape(i), layout));
  }
  Discrepancies found = compare(decoded, decoded.prepared.answer, {});
  std::erase_if(found, [](const Discrepancy& discrepancy) { return !discrepancy.place; });
  for (int64_t i = 0; i < std::min(std::ssize(found), kElementsShown); ++i)
    text += labelled(i == 0 ? "off the bound" : "", describe(found[i], decoded));
  return std::ssize(found) > kElementsShown
             ? text + labelled("", fmt::format("and {} more", found.size() - kElementsShown))
             : text;
}

/// Whether save_evidence may use this name, for the case or for one that it shrinks to.
bool names_evidence(const Spec& spec, const std::string& name) {
  const auto fits = [&](std::string_view prefix, const std::string& tensor) {
    return matches_glob(fmt::format("{}{}?(_+([0-9])).npy", prefix, glob_for(tensor)), name);
  };
  // Any value of a graph may become an input or an output as it shrinks.
  if (spec.all_graphs != nullptr) return name.ends_with(".npy");
  return std::ranges::any_of(spec.inputs,
                             [&](const InputSpec& input) {
                               return fits("?(expected_grad_|actual_grad_)", input.name);
                             }) ||
         std::ranges::any_of(spec.outputs, [&](const std::string& output) {
           return fits("@(expected_|actual_|cotangent_)", output);
         });
}

void check_folder(const Spec& spec, const std::filesystem::path& folder, int depth) {
  if (!exists(symlink_status(folder))) return;
  if (!is_directory(folder) || (depth > 0 && is_symlink(folder)))
    throw InputError(
        fmt::format("--save needs a folder at {}; move what is there, or choose another",
                    single_line(folder.string())));
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    const std::string name = path.filename();
    if (names_evidence(spec, name)) check_replaceable(path);
    if ((depth == 0 && name == "smallest") || (depth < 2 && matches_glob("call_+([0-9])", name)))
      check_folder(spec, path, depth + 1);
  }
}

}  // namespace

std::string evidence_file(std::string name) {
  std::erase(name, ']');
  std::ranges::replace_if(
      name, [](char c) { return c == ' ' || c == '['; }, '_');
  return name + ".npy";
}

void check_evidence_folder(const Spec& spec, const std::filesystem::path& folder) {
  check_folder(spec, folder, 0);
}

std::string describe_evidence(const PreparedCase& prepared_case, const Execution& execution) {
  const Case& test = prepared_case.test;
  std::string text;
  if (test.graph)
    text = labelled("graph", fmt::to_string(fmt::join(graph_lines(*test.graph), "\n")));
  for (size_t call = 0; call < prepared_case.calls.size(); ++call) {
    const PreparedCall& prepared = prepared_case.calls[call];
    if (test.calls.size() > 1) text += fmt::format(" call {}\n", call + 1);
    text += describe_arguments(test.subject, test.calls[call], prepared);
    if (test.invalid || call >= execution.calls.size() ||
        execution.calls[call].status != CallStatus::ok)
      continue;
    text += describe_results(DecodedCall(test.subject, prepared, execution.calls[call]),
                             test.calls[call].result_layout);
  }
  return text;
}

void save_evidence(const PreparedCase& prepared_case, const Execution& execution,
                   const std::filesystem::path& folder) {
  const Subject& subject = prepared_case.test.subject;
  for (size_t call = 0; call < prepared_case.calls.size(); ++call) {
    const PreparedCall& prepared = prepared_case.calls[call];
    const std::filesystem::path own =
        prepared_case.calls.size() == 1 ? folder : folder / fmt::format("call_{}", call + 1);
    std::filesystem::create_directories(own);
    const std::optional<Repetition>& repetition = prepared.repetition;
    const auto save = [&](const std::string& name, const Tensor& tensor,
                          const Expansion* expansion) {
      if (expansion == nullptr) return write_npy(own / evidence_file(name), tensor);
      write_npy(own / evidence_file(name), StoredTensor{{tensor.dtype, expansion->shape},
                                                        expansion->apply(tensor, encode(tensor))});
    };
    for (size_t i = 0; i < prepared.call.inputs.size(); ++i) {
      if (prepared.call.has(i))
        save(subject.spec->input_name(i), prepared.call.input(i),
             repetition ? &*repetition->inputs[i] : nullptr);
    }
    for (size_t i = 0; i < prepared.cotangents.size(); ++i) {
      if (is_float(prepared.cotangents[i].dtype))
        save("cotangent " + subject.spec->output_name(i), prepared.cotangents[i],
             repetition ? &repetition->output : nullptr);
    }
    const CallOutcome no_outcome;
    const CallOutcome& outcome = call < execution.calls.size() ? execution.calls[call] : no_outcome;
    const DecodedCall decoded(subject, prepared, outcome);
    for (size_t i = 0; i < prepared.poison.size(); ++i) {
      if (!prepared.poison[i]) continue;
      const std::string name = result_name(subject, i);
      if (!prepared.answer.results[i].drawn)
        save("expected " + name, prepared.answer.results[i],
             repetition ? &repetition->of_result(subject.direction, i) : nullptr);
      if (!decoded.has_result(i)) continue;
      const ReturnedTensor& actual = *outcome.results[i];
      write_npy(own / evidence_file("actual " + name),
                StoredTensor{{decoded.actual[i].dtype, decoded.whole_shape(i)},
                             repetition ? *actual.whole_data : actual.data});
    }
  }
}

}  // namespace opconform

#include "harness/modes/explain/evidence.hpp"

#include <fmt/format.h>

#include "harness/files/npy.hpp"
#include "harness/files/own_files.hpp"
#include "text/glob.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

constexpr int64_t kElementsShown = 8;

std::string describe_tensor(const Tensor& tensor, const Layout& layout) {
  std::string text = fmt::format("{} {}{}", name_of(tensor.dtype), describe(tensor.shape),
                                 layout == Layout{} ? "" : ", " + layout_text(layout));
  for (int64_t i = 0; i < std::min(tensor.count(), kElementsShown); ++i)
    text += (i == 0 ? ": " : ", ") + describe_element(tensor, i);
  return tensor.count() > kElementsShown ? text + ", ..." : text;
}

std::string describe_arguments(const Subject& subject, const CallCase& description,
                               const PreparedCall& prepared) {
  std::string text;
  for (size_t i = 0; i < description.inputs.size(); ++i) {
    if (description.inputs[i])
      text += labelled(subject.spec->input_name(i),
                       describe_tensor(prepared.call.input(i), description.inputs[i]->layout));
  }
  for (const auto& [name, value] : description.attributes.entries()) {
    text += labelled(name, value_text(value));
  }
  for (const Tensor& cotangent : prepared.cotangents) {
    if (is_float(cotangent.dtype))
      text += labelled("cotangent", describe_tensor(cotangent, description.cotangent_layout));
  }
  return text;
}

std::string describe_results(const DecodedCall& decoded, const Layout& layout) {
  std::string text;
  for (size_t i = 0; i < decoded.actual.size(); ++i) {
    if (decoded.has_result(i))
      text += labelled(result_name(decoded.subject, i), describe_tensor(decoded.actual[i], layout));
  }
  Discrepancies found = compare(decoded, decoded.prepared.answer, {});
  std::erase_if(found, [](const Discrepancy& discrepancy) { return !discrepancy.place; });
  for (int64_t i = 0; i < std::min(std::ssize(found), kElementsShown); ++i)
    text += labelled(i == 0 ? "off the bound" : "", describe(found[i], decoded));
  return std::ssize(found) > kElementsShown
             ? text + labelled("", fmt::format("and {} more", found.size() - kElementsShown))
             : text;
}

/// "grad xs[1]" becomes "grad_xs_1.npy".
std::string file_name(std::string name) {
  std::erase(name, ']');
  std::ranges::replace_if(
      name, [](char c) { return c == ' ' || c == '['; }, '_');
  return name + ".npy";
}

/// Whether save_evidence may use this name, for the case or for one that it shrinks to.
bool names_evidence(const Spec& spec, const std::string& name) {
  const auto fits = [&](std::string_view prefix, const std::string& tensor) {
    return matches_glob(fmt::format("{}{}?(_+([0-9])).npy", prefix, glob_for(tensor)), name);
  };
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

void check_evidence_folder(const Spec& spec, const std::filesystem::path& folder) {
  check_folder(spec, folder, 0);
}

std::string describe_evidence(const PreparedCase& prepared_case, const Execution& execution) {
  const Case& test = prepared_case.test;
  std::string text;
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
    for (size_t i = 0; i < prepared.call.inputs.size(); ++i) {
      if (prepared.call.has(i))
        write_npy(own / file_name(subject.spec->input_name(i)), prepared.call.input(i));
    }
    for (size_t i = 0; i < prepared.cotangents.size(); ++i) {
      if (is_float(prepared.cotangents[i].dtype))
        write_npy(own / file_name("cotangent " + subject.spec->output_name(i)),
                  prepared.cotangents[i]);
    }
    const CallOutcome no_outcome;
    const DecodedCall decoded(subject, prepared,
                              call < execution.calls.size() ? execution.calls[call] : no_outcome);
    for (size_t i = 0; i < prepared.poison.size(); ++i) {
      if (prepared.poison[i])
        write_npy(own / file_name("expected " + result_name(subject, i)),
                  prepared.answer.results[i]);
      if (decoded.has_result(i))
        write_npy(own / file_name("actual " + result_name(subject, i)), decoded.actual[i]);
    }
  }
}

}  // namespace opconform

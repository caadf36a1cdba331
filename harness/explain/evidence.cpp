#include "harness/explain/evidence.hpp"

#include <fmt/format.h>

#include "harness/input/npy.hpp"
#include "reports/wording.hpp"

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

std::string describe_results(const Attempt& attempt, const Layout& layout) {
  std::string text;
  for (size_t i = 0; i < attempt.actual.size(); ++i) {
    if (attempt.has_result(i))
      text += labelled(result_name(attempt.subject, i), describe_tensor(attempt.actual[i], layout));
  }
  Discrepancies found = compare(attempt, attempt.prepared.answer, {});
  std::erase_if(found, [](const Discrepancy& discrepancy) { return !discrepancy.place; });
  for (int64_t i = 0; i < std::min(std::ssize(found), kElementsShown); ++i)
    text += labelled(i == 0 ? "off the bound" : "", describe(found[i], attempt));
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

}  // namespace

std::string describe_evidence(const Job& job, const Execution& execution) {
  const Case& test = job.prepared->test;
  std::string text;
  for (size_t call = 0; call < job.prepared->calls.size(); ++call) {
    const PreparedCall& prepared = job.prepared->calls[call];
    if (test.calls.size() > 1) text += fmt::format(" call {}\n", call + 1);
    text += describe_arguments(test.subject, test.calls[call], prepared);
    if (test.invalid || call >= execution.replies.size() || execution.replies[call].status != OC_OK)
      continue;
    text += describe_results(Attempt(test.subject, prepared, execution.replies[call]),
                             test.calls[call].result_layout);
  }
  return text;
}

void save_evidence(const Job& job, const Execution& execution,
                   const std::filesystem::path& folder) {
  const Subject& subject = job.prepared->test.subject;
  for (size_t call = 0; call < job.prepared->calls.size(); ++call) {
    const PreparedCall& prepared = job.prepared->calls[call];
    const std::filesystem::path own =
        job.prepared->calls.size() == 1 ? folder : folder / fmt::format("call_{}", call + 1);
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
    const wire::Reply silence;
    const Attempt attempt(subject, prepared,
                          call < execution.replies.size() ? execution.replies[call] : silence);
    for (size_t i = 0; i < prepared.poison.size(); ++i) {
      if (prepared.poison[i])
        write_npy(own / file_name("expected " + result_name(subject, i)),
                  prepared.answer.results[i]);
      if (attempt.has_result(i))
        write_npy(own / file_name("actual " + result_name(subject, i)), attempt.actual[i]);
    }
  }
}

std::string value_text(const AttributeValue& value) {
  return std::holds_alternative<Shape>(value) ? describe(std::get<Shape>(value))
                                              : attribute_text(value);
}

}  // namespace opconform

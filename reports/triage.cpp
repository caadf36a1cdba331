#include "reports/triage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/model.hpp"

namespace opconform {
namespace {

using Cause = std::pair<std::string_view, std::string_view>;

/// Those that give up the least come first.
constexpr std::array kCauses{
    Cause{kNoValidation, "accept invalid calls"},
    Cause{kNoEmptyTensors, "fail only on empty tensors"},
    Cause{kNoScalars, "fail only on 0-D tensors"},
    Cause{"unsigned_zero", "lose the sign of zero"},
    Cause{"flush_subnormals", "lose subnormal numbers"},
    Cause{"int64_as_int32", "keep only 32 bits of an int64"},
    Cause{"finite_math", "go wrong only where an input is NaN or infinite"},
    Cause{"nondeterministic", "give other bits when a call is repeated"},
    Cause{"reassociate", "regroup sums and products"}};

auto find_cause(std::string_view declaration) {
  return std::ranges::find(kCauses, declaration, &Cause::first);
}

}  // namespace

bool WorstCase::is_worse_than(const WorstCase& other) const {
  const auto key = [](const WorstCase& one) {
    return std::tuple(one.harm, -one.error, one.case_id.size(), std::string_view(one.case_id));
  };
  return key(*this) < key(other);
}

std::string WorstCase::harm_text() const {
  constexpr std::array<std::string_view, kHarmNames.size()> kTexts{
      "a wrong result on ordinary input",
      "no result, or damaged memory",
      "only with very large, tiny or special values",
      "an inaccurate result",
      "only the last digits",
      "only with an invalid call",
      "only with empty tensors",
      ""};
  std::string text(kTexts[static_cast<size_t>(harm)]);
  if (error == 0) return text;
  return error < 1e-3 ? fmt::format("{}, off by {:.1e} of its scale", text, error)
                      : fmt::format("{}, off by {:.3g}% of its scale", text, 100 * error);
}

std::string SharedCause::cause() const {
  const auto* found = find_cause(declaration);
  return std::string(found == kCauses.end() ? "take the same shortcut in arithmetic"
                                            : found->second);
}

std::vector<SharedCause> shared_causes(const Report& report) {
  std::map<std::pair<std::string, std::string>, SharedCause> groups;
  for (const Finding& finding : report.findings) {
    if (!is_failure(finding.verdict) || finding.cleared_by.empty()) continue;
    const std::string& mildest = *std::ranges::min_element(finding.cleared_by, {}, find_cause);
    SharedCause& group =
        groups.try_emplace({finding.device, mildest}, SharedCause{finding.device, mildest})
            .first->second;
    ++group.findings;
    if (std::ranges::count(group.ops, finding.op) == 0) group.ops.push_back(finding.op);
  }
  std::vector<SharedCause> shared;
  for (auto& [key, group] : groups) {
    if (group.findings > 1) shared.push_back(std::move(group));
  }
  std::ranges::stable_sort(shared, std::greater(), &SharedCause::findings);
  return shared;
}

}  // namespace opconform

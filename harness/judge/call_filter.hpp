#pragma once

#include "harness/case/case.hpp"
#include "reports/model.hpp"

namespace opconform {

/// The properties of a call that a known failure can filter on.
struct CallTraits {
  /// The call's words under the keys "rank", "layout", "shape_class", "values", "steps" and
  /// "attributes/NAME".
  std::map<std::string, std::set<std::string>> words;
  /// The element count of each input under its name, and its extents under keys such as "x[0]" and
  /// "x[-1]".
  std::map<std::string, int64_t> sizes;

  CallTraits(const Case& test, const CallCase& call);
};

inline constexpr std::string_view kAttributePrefix = "attributes/";

struct SizeCondition {
  int64_t min = 0;
  int64_t max = INT64_MAX;
  int64_t modulo = 1;
  std::set<int64_t> remainders{0};

  [[nodiscard]] bool holds(int64_t size) const {
    return size >= min && size <= max && remainders.contains(size % modulo);
  }
};

/// The calls that a known failure is about. Its keys are those of CallTraits.
struct CallFilter {
  /// Under each key, one of the call's words must match one of the globs.
  Patterns words;
  std::map<std::string, SizeCondition> sizes;

  [[nodiscard]] bool is_empty() const { return words.empty() && sizes.empty(); }
  [[nodiscard]] bool allows(const CallTraits& traits) const;
};

inline const std::vector<std::string> kCallFilterKeys{
    "rank", "layout", "shape_class", "values", "attributes", "sizes", "steps"};

/// Reads the kCallFilterKeys of a known-failures entry about these ops. Throws InputError.
CallFilter read_call_filter(const JsonNode& entry, const std::vector<const Spec*>& ops);

}  // namespace opconform

#pragma once

#include "harness/modes/draft/observations.hpp"
#include "reports/json_text.hpp"

namespace opconform {

/// Gathers the failures that one entry matched, to draft its "max_error" and "max_share" with some
/// headroom.
class CeilingDraft {
 public:
  /// `matched` gives a case's error, which may be zero, or null if the entry does not match it.
  void add_cell(const std::vector<Observation>& cell,
                const std::function<const ErrorSize*(const Observation&)>& matched);

  [[nodiscard]] bool has_matched() const { return share_ > 0; }
  /// The ceiling in the measure by which the errors vary least, and also as an absolute error if
  /// that is steady too. Null if no error was measured.
  [[nodiscard]] Json max_error() const;
  [[nodiscard]] double max_share() const;

 private:
  [[nodiscard]] size_t steadiest_measure() const;
  /// Several seeds come near the largest error.
  [[nodiscard]] bool is_steady(size_t measure) const;
  [[nodiscard]] double spread_between_seeds(size_t measure) const;

  std::vector<ErrorSize> errors_;
  ErrorSize largest_;
  std::map<Round, ErrorSize> largest_by_round_;
  double share_ = 0;
};

}  // namespace opconform

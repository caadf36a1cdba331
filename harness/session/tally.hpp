#pragma once

#include "harness/judge/bench.hpp"

namespace opconform {

CellKey cell_key(const Device& device, const Subject& subject, Mode mode);

/// Adds up judgements into cells and findings. The result does not depend on their order.
class Tally {
 public:
  /// A claimed cell is reported even if none of its cases runs.
  void open_cell(const CellKey& key, const Leniency& leniency);

  void add(const CellKey& key, const Device& device, const Job& job, const Execution& execution,
           const Judgement& judgement);

  [[nodiscard]] const Counts& totals() const { return totals_; }

  /// Fills in cells, findings and known failures. Only an exhaustive run can call an entry stale.
  void report(const Bench& bench, bool exhaustive, Report& report) const;

 private:
  struct Group {
    Finding finding;
    int64_t elements = 0;
  };

  void add_finding(Finding finding, const Case& test);

  Counts totals_;
  std::map<CellKey, Cell> cells_;
  std::map<std::tuple<CellKey, Verdict, Kind>, Group> groups_;
  /// How many cases each entry matched. Only entries whose cells ran are here.
  std::map<const KnownFailure*, int64_t> known_cases_;
};

}  // namespace opconform

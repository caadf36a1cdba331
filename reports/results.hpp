#pragma once

#include <tuple>

#include "reports/model.hpp"

namespace opconform {

/// Adds up the cells and findings of parts of a run. The sum does not depend on their order.
class Results {
 public:
  void add(const Cell& cell);
  void add(Finding finding);
  void add(const Results& more);
  void add(const Report& report);

  /// Replaces the report's cells and findings.
  void write_to(Report& report) const;

 private:
  std::map<CellKey, Cell> cells_;
  std::map<std::tuple<CellKey, Verdict, Kind>, Finding> findings_;
};

}  // namespace opconform

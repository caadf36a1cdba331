#pragma once

#include "reports/model.hpp"

namespace opconform {

struct NamedReport {
  std::string name;
  Report report;
};

/// As in "shards 1/3, 2/3 are missing".
std::string absence_text(const Shards& shards);

/// In what no two reports may differ if they are merged, each as in "seed 1, not 0".
std::vector<std::string> differences_between(const RunReport& first, const RunReport& later);

/// What keeps `later` from continuing the run that `first` is part of.
std::vector<std::string> differences_in_setup(const Report& first, const Report& later);

/// One report from shards, or from several machines. What does not fit together is listed in its
/// problems. Reports that repeat cases are taken out of `parts`, and not counted.
Report merge_reports(std::vector<NamedReport>& parts);

}  // namespace opconform

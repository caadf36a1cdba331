#pragma once

#include "reports/sweep.hpp"

namespace opconform {

/// A report, and the name of its file.
template <class AnyReport>
struct Named {
  std::string name;
  AnyReport report;
};

using NamedReport = Named<Report>;

/// What keeps `later` from continuing the run that `first` is part of, each as in "seed 1, not 0".
std::vector<std::string> differences_in_setup(const Report& first, const Report& later);

/// One report from shards, or from several machines. What does not fit together is listed in its
/// problems. Reports that repeat cases are taken out of `parts`, and not counted.
Report merge_reports(std::vector<NamedReport>& parts);
SweepReport merge_reports(std::vector<Named<SweepReport>>& parts);

}  // namespace opconform

#pragma once

#include <algorithm>

#include "reports/model.hpp"

/// Decides, for runs and sweeps alike, which parts of a merge count and whether they make a whole.
/// A missing, duplicated or mismatched part becomes a problem of the merged run, which then cannot
/// conform. A duplicated part is left out. A mismatched one is counted, so that its failures show.
namespace opconform {

/// A run has each cell once. A sweep has it once for each choice of attributes.
struct CellId {
  CellKey key;
  std::string attributes;

  auto operator<=>(const CellId&) const = default;
};

/// A report without its results.
struct PartOutline {
  std::string name;
  RunReport run;
  std::vector<DeviceReport> devices;
  std::set<CellId> cells;
  /// True of sweeps. A shard with other cells then belongs to another run.
  bool shards_have_all_cells = false;
};

struct MergePlan {
  /// Of the merged report.
  RunReport run;
  std::vector<DeviceReport> devices;
  /// The indices of the parts whose results are to be added up.
  std::vector<size_t> counted;
};

/// `parts` must not be empty.
MergePlan plan_merge(const std::vector<PartOutline>& parts);

/// What keeps the two from being shards of one run.
std::vector<std::string> differences_in_setup(const PartOutline& first, const PartOutline& later);

/// Appends those of `more` that `items` lacks.
template <class Item>
void append_new(std::vector<Item>& items, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
  }
}

}  // namespace opconform

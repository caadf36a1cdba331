#pragma once

#include <filesystem>

#include "reports/footprint.hpp"
#include "reports/model.hpp"

namespace opconform {

/// One pass over a cell's cases. The run itself is the first, and probes make the others.
struct Round {
  int number = 0;
  /// It has the run's cases, with other data.
  bool is_same_tier = true;

  auto operator<=>(const Round&) const = default;
};

/// What a line of a journal says of a case that was not skipped.
struct Observation {
  Round round;
  std::string mode;
  std::string id;
  std::string message;
  bool hung = false;
  /// By kind. One without implementations is of failures that recorded entries match.
  std::map<std::string, Footprint> footprints;
  /// By the digests of those entries.
  std::map<std::string, ErrorSize> recorded;

  /// Null unless it has failures of this kind that need a new entry.
  [[nodiscard]] const Footprint* to_draft(const std::string& kind) const;
};

/// Of one cell, in any round.
std::set<std::string> kinds_to_draft(const std::vector<Observation>& cell);

/// By cell, without its mode.
using Observations = std::map<CellKey, std::vector<Observation>>;

/// Of the cells in which a case failed, or matched one of these recorded entries.
Observations read_observations(const std::filesystem::path& journal,
                               const std::set<std::string>& entries);

/// Adds every one of these lines.
void add_observations(const std::string& lines, Round round, Observations& observations);

}  // namespace opconform

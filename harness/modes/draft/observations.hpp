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
  /// The footprints of its failures, by kind. One has no implementations if recorded entries match
  /// all its failures.
  std::map<std::string, Footprint> footprints;
  /// The largest errors that recorded entries matched, by the entry's digest.
  std::map<std::string, ErrorSize> recorded;

  /// Null unless it has failures of this kind that need a new entry.
  [[nodiscard]] const Footprint* to_draft(const std::string& kind) const;
};

/// The kinds of failure that need a new entry in this cell, in any round.
std::set<std::string> kinds_to_draft(const std::vector<Observation>& cell);

/// The observations of each cell. The keys have no mode, so that both modes share a list.
using Observations = std::map<CellKey, std::vector<Observation>>;

/// Reads the cells in which a case failed, or matched a recorded entry whose digest is in
/// `entries`.
Observations read_observations(const std::filesystem::path& journal,
                               const std::set<std::string>& entries);

/// Adds an observation for each of these journal lines, whatever its cell.
void add_observations(const std::string& lines, Round round, Observations& observations);

}  // namespace opconform

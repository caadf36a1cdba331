#pragma once

#include "reports/model.hpp"

namespace opconform {

/// Some of a cell's cases in one tier, by their positions in its Listing.
struct CaseSet {
  /// Of the ids of all the cell's cases, since positions mean nothing in another list.
  std::string digest;
  std::vector<bool> members;

  [[nodiscard]] bool has(size_t position) const {
    return position < members.size() && members[position];
  }
  void add(size_t position);

  /// The digest, a colon, and about a letter for each member.
  [[nodiscard]] std::string text() const;
  /// Throws InputError.
  static CaseSet parse(std::string_view text);
};

/// Which cases a budget gave one cell.
struct CellRecord {
  int64_t in_tier = 0;
  /// By the name of the tier that they were listed in.
  std::map<std::string, CaseSet> ran;
};

using BudgetRecord = std::map<CellKey, CellRecord>;

/// Throws InputError.
BudgetRecord read_record(const BudgetReport& budget);
void write_record(const BudgetRecord& record, BudgetReport& budget);

}  // namespace opconform

#include "harness/modes/run/case_record.hpp"

#include "text/input_error.hpp"

namespace opconform {
namespace {

/// A gap between two members is written in this base, lowest digit first. Its last digit is one of
/// the letters from 'a' on, and the others are from 'n' on.
constexpr size_t kGapBase = 13;
constexpr size_t kMostCasesOfACell = 1 << 22;

}  // namespace

void CaseSet::add(size_t position) {
  if (position >= members.size()) members.resize(position + 1);
  members[position] = true;
}

std::string CaseSet::text() const {
  std::string text = digest + ":";
  size_t gap = 0;
  for (const bool is_member : members) {
    if (!is_member) {
      ++gap;
      continue;
    }
    for (; gap >= kGapBase; gap /= kGapBase) text += static_cast<char>('n' + gap % kGapBase);
    text += static_cast<char>('a' + gap);
    gap = 0;
  }
  return text;
}

CaseSet CaseSet::parse(std::string_view text) {
  const auto damaged = [] { return InputError("the report's record of its cases is damaged"); };
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) throw damaged();
  CaseSet set{std::string(text.substr(0, colon))};
  size_t position = 0;
  size_t unit = 1;
  for (const char letter : text.substr(colon + 1)) {
    if (letter < 'a' || letter > 'z') throw damaged();
    position += unit * (static_cast<size_t>(letter - 'a') % kGapBase);
    unit = letter < 'n' ? 1 : unit * kGapBase;
    if (std::max(position, unit) > kMostCasesOfACell) throw damaged();
    if (letter < 'n') set.add(position++);
  }
  if (unit != 1) throw damaged();
  return set;
}

BudgetRecord read_record(const BudgetReport& budget) {
  BudgetRecord record;
  for (const CellCases& cell : budget.cells) {
    CellRecord& own = record[cell];
    own.in_tier = cell.in_tier;
    for (const auto& [tier, text] : cell.ran) own.ran[tier] = CaseSet::parse(text);
  }
  return record;
}

void write_record(const BudgetRecord& record, BudgetReport& budget) {
  budget.cells.clear();
  for (const auto& [key, cell] : record) {
    budget.cells.push_back({key, cell.in_tier});
    for (const auto& [tier, set] : cell.ran) budget.cells.back().ran[tier] = set.text();
  }
}

}  // namespace opconform

#pragma once

#include "reports/sweep.hpp"

/// Everything that is written to a file is redacted first. A report is redacted as JSON, value by
/// value, which covers every field before any format escapes or shortens it.
namespace opconform {

Report redacted(Report report);
SweepReport redacted(SweepReport report);
std::string redacted_json(std::string document);
/// Lines of cases.jsonl. Those that hold no secret stay as they are.
std::string redacted_lines(std::string lines);

/// A stored report may hold secrets, which its devices' names and its replay commands point out.
void note_secrets_of(const Report& report);
void note_secrets_of(const SweepReport& report);

}  // namespace opconform

#include "reports/journal_lines.hpp"

#include <algorithm>

#include "reports/json_text.hpp"

namespace opconform {
namespace {

void append_text(std::string_view key, std::string_view text, std::string& line) {
  if (text.empty()) return;
  line.append(",\"").append(key).append("\":");
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    line.append(1, '"').append(text).append(1, '"');
  } else {
    line += one_line(text);
  }
}

Json json_of(const ErrorSize& error) {
  Json json = Json::object();
  for (size_t i = 0; i < kErrorMeasures.size() && !error.is_zero(); ++i)
    json[std::string(kErrorMeasures[i])] = std::min(error.by_measure[i], kBoundlessError);
  return json;
}

void append_failures(const CaseRecord& record, std::string& line) {
  append_text("kind", name_of(record.kinds.front()), line);
  Json kinds;
  for (const Kind kind : record.kinds) kinds.push_back(name_of(kind));
  line += ",\"kinds\":" + one_line(kinds);

  Json footprints;
  for (size_t i = 0; i < record.footprints.size(); ++i) {
    Json& footprint = footprints[name_of(record.kinds[i])];
    footprint["implementations"] = record.footprints[i]->implementations;
    for (const auto& [input, values] : record.footprints[i]->where)
      footprint["where"][input] = Json::parse(values.to_json());
    footprint["calls"] = record.footprints[i]->calls;
    footprint["messages"] = record.footprints[i]->messages;
    footprint["error"] = json_of(record.footprints[i]->error);
    footprint["wrong_elements"] = record.footprints[i]->wrong_elements;
    footprint["elements"] = record.footprints[i]->elements;
  }
  if (!footprints.empty()) line += ",\"footprints\":" + one_line(footprints);
}

}  // namespace

JournalLines::JournalLines(const CellKey& cell) : opening_(one_line(json_of_key(cell))) {
  opening_.pop_back();
}

void JournalLines::append(const CaseRecord& record, std::string& lines) const {
  lines += opening_;
  append_text("id", record.id, lines);
  append_text("verdict", kVerdictNames[static_cast<size_t>(record.verdict)], lines);
  if (!record.kinds.empty()) append_failures(record, lines);
  if (record.recorded != nullptr && !record.recorded->empty()) {
    Json entries;
    for (const auto& [entry, error] : *record.recorded) entries[entry] = json_of(error);
    lines += ",\"recorded\":" + one_line(entries);
  }
  append_text("message", record.message, lines);
  append_text("implementation", record.implementation, lines);
  if (!record.relaxations.empty()) lines += ",\"relaxations\":" + one_line(record.relaxations);
  if (record.numeric_gradient) lines += ",\"numeric_gradient\":true";
  append_text("output", record.output, lines);
  lines += "}\n";
}

}  // namespace opconform

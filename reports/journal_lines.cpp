#include "reports/journal_lines.hpp"

#include "reports/json_writer.hpp"
#include "text/json_node.hpp"

namespace opconform {
namespace {

void append_text(std::string_view key, std::string_view text, std::string& line) {
  if (!text.empty()) line.append(",\"").append(key).append("\":").append(json_string(text));
}

std::string json_of(const ErrorSize& error) {
  JsonObject json;
  for (size_t i = 0; i < kErrorMeasures.size() && !error.is_zero(); ++i)
    json.add(kErrorMeasures[i], json_number(finite_for_json(error.by_measure[i])));
  return json.text();
}

std::string json_of(const Footprint& footprint) {
  JsonObject where;
  for (const auto& [input, values] : footprint.where)
    where.add(input, JsonNode::parse(values.to_json(), "a range of values").canonical());

  JsonObject json;
  json.add("implementations", json_array(footprint.implementations, json_string));
  if (!footprint.where.empty()) json.add("where", where.text());
  json.add("calls", json_array(footprint.calls, [](int64_t call) { return std::to_string(call); }));
  json.add("messages", json_array(footprint.messages, json_string));
  json.add("error", json_of(footprint.error));
  json.add("wrong_elements", std::to_string(footprint.wrong_elements));
  json.add("elements", std::to_string(footprint.elements));
  return json.text();
}

void append_failures(const CaseRecord& record, std::string& line) {
  append_text("kind", name_of(record.kinds.front()), line);
  line += ",\"kinds\":" +
          json_array(record.kinds, [](Kind kind) { return json_string(name_of(kind)); });

  JsonObject footprints;
  for (size_t i = 0; i < record.footprints.size(); ++i)
    footprints.add(name_of(record.kinds[i]), json_of(*record.footprints[i]));
  if (!record.footprints.empty()) line += ",\"footprints\":" + footprints.text();
}

}  // namespace

JournalLines::JournalLines(const CellKey& cell) : opening_(json_object_for(cell).text()) {
  opening_.pop_back();
}

void JournalLines::append(const CaseRecord& record, std::string& lines) const {
  lines += opening_;
  append_text("id", record.id, lines);
  append_text("verdict", kVerdictNames[static_cast<size_t>(record.verdict)], lines);
  if (!record.kinds.empty()) append_failures(record, lines);
  if (record.recorded != nullptr && !record.recorded->empty()) {
    JsonObject entries;
    for (const auto& [entry, error] : *record.recorded) entries.add(entry, json_of(error));
    lines += ",\"recorded\":" + entries.text();
  }
  append_text("message", record.message, lines);
  append_text("implementation", record.implementation, lines);
  if (!record.relaxations.empty())
    lines += ",\"relaxations\":" + json_array(record.relaxations, json_string);
  if (record.numeric_gradient) lines += ",\"numeric_gradient\":true";
  append_text("output", record.output, lines);
  lines += "}\n";
}

}  // namespace opconform

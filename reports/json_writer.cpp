#include "reports/json_writer.hpp"

#include <algorithm>
#include <cmath>

#include "reports/footprint.hpp"
#include "reports/json_text.hpp"

namespace opconform {

std::string json_string(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(text, is_plain)) return one_line(text);
  std::string json;
  json.reserve(text.size() + 2);
  json.append(1, '"').append(text).append(1, '"');
  return json;
}

std::string json_number(double value) { return one_line(value); }

double finite_for_json(double value) { return std::min(value, kBoundlessError); }

double rounded_for_json(double value) {
  return value < 1e12 ? std::round(value * 1000) / 1000 : finite_for_json(value);
}

JsonObject JsonObject::document(std::string_view format) {
  JsonObject object;
  object.is_document_ = true;
  object.add("format", json_string(format));
  object.add("version", std::to_string(kReportVersion));
  return object;
}

void JsonObject::add(std::string_view key, std::string_view json) {
  if (!members_.empty()) members_ += ',';
  if (is_document_) members_ += "\n  ";
  members_.append(json_string(key)).append(is_document_ ? ": " : ":").append(json);
}

std::string JsonObject::text() const { return "{" + members_ + (is_document_ ? "\n}\n" : "}"); }

}  // namespace opconform

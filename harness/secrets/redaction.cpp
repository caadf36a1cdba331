#include "harness/secrets/redaction.hpp"

#include <algorithm>

#include "harness/secrets/secrets.hpp"
#include "harness/secrets/stored_replay.hpp"
#include "reports/formats.hpp"
#include "reports/json_text.hpp"
#include "reports/reader.hpp"
#include "text/json_check.hpp"

namespace opconform {
namespace {

/// What is in memory already must not be refused for its size.
constexpr size_t kAnyMebibytes = 1 << 20;

/// Names from the specs, and our own words, which a secret such as key=float32 must not garble.
bool is_vocabulary(std::string_view key, const Json& value) {
  static const std::set<std::string_view> kTrees{"ops",       "catalogue",  "claims",
                                                 "selection", "map",        "relaxations",
                                                 "kinds",     "checks_off", "ran"};
  static const std::set<std::string_view> kTexts{
      "format", "op",        "dtype", "direction", "mode",       "verdict",    "kind",  "status",
      "id",     "case",      "tier",  "sequence",  "conclusion", "build",      "specs", "known",
      "plan",   "opconform", "x",     "got",       "want",       "attributes", "unit",  "function"};
  return kTrees.contains(key) || (value.is_string() && kTexts.contains(key));
}

/// As opposed to a text that is counted, such as a reason for declining.
bool is_field(std::string_view parent, std::string_view key) {
  return parent != "implementations" && parent != "declined" &&
         key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

std::string redacted_value(std::string_view parent, std::string_view key, const std::string& text) {
  if (key == "replay") return stored_replay(text);
  if (key == "device" && parent == "requirements") return masked_pattern(text);
  if (key == "device" || (key == "name" && parent == "devices")) return masked_name(text);
  return redacted(text);
}

/// Returns whether it changed anything. An array's items go by the array's key.
bool redact(std::string_view parent, std::string_view key, Json& value) {
  if (is_vocabulary(key, value)) return false;
  if (value.is_string()) {
    auto& text = value.get_ref<std::string&>();
    const std::string before = std::exchange(text, redacted_value(parent, key, text));
    return text != before;
  }
  bool changed = false;
  if (value.is_array()) {
    for (Json& item : value) changed |= redact(parent, key, item);
  }
  if (!value.is_object()) return changed;
  Json members = Json::object();
  for (auto& [name, member] : value.get_ref<Json::object_t&>()) {
    const std::string shown = is_field(key, name) ? name : redacted(name);
    changed |= redact(key, name, member) || shown != name;
    Json& place = members[shown];
    const bool adds_up = place.is_number_integer() && member.is_number_integer();
    place = adds_up ? Json(place.get<uint64_t>() + member.get<uint64_t>()) : std::move(member);
  }
  value = std::move(members);
  return changed;
}

/// Parsing is slow, and most JSON has no need of it. An escape may disguise anything.
bool may_hold_secret(std::string_view json) {
  return json.find('\\') != std::string_view::npos ||
         json.find("--launcher") != std::string_view::npos || !secrets_in(json).empty();
}

/// Empty if it holds no secret.
std::optional<std::string> without_secrets(const std::string& json) {
  if (!may_hold_secret(json)) return std::nullopt;
  try {
    check_json(json, "", kAnyMebibytes);
  } catch (const InputError&) {
    // A damaged line of a journal is still worth keeping.
    return redacted(json);
  }
  Json root = Json::parse(json, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  return redact("", "", root) ? std::optional(one_line(root)) : std::nullopt;
}

JsonNode parsed(const std::string& json) { return JsonNode::parse(json, "report", kAnyMebibytes); }

}  // namespace

Report redacted(Report report) {
  const auto json = without_secrets(to_json(report));
  return json ? read_report(parsed(*json)) : std::move(report);
}

SweepReport redacted(SweepReport report) {
  const auto json = without_secrets(to_json(report));
  return json ? read_sweep_report(parsed(*json)) : std::move(report);
}

std::string redacted_json(std::string document) {
  auto json = without_secrets(document);
  return json ? std::move(*json) : std::move(document);
}

std::string redacted_lines(std::string lines) {
  if (!may_hold_secret(lines)) return lines;
  std::string result;
  for (size_t first = 0, end = 0; first < lines.size(); first = end + 1) {
    end = std::min(lines.find('\n', first), lines.size());
    result += redacted_json(lines.substr(first, end - first));
    result.append(lines, end, 1);
  }
  return result;
}

void note_secrets_of(const Report& report) {
  for (const DeviceReport& device : report.devices) note_secrets_of_device(device.name);
  for (const Finding& finding : report.findings) note_secrets_of_replay(finding.replay);
  for (const std::string& replay : report.budget.replays) note_secrets_of_replay(replay);
}

void note_secrets_of(const SweepReport& report) {
  // Only these name a device that could not be swept.
  for (const std::string& problem : report.run.problems)
    note_secrets_of_device(problem.substr(0, problem.find(' ')));
  for (const Sweep& sweep : report.sweeps) {
    note_secrets_of_device(sweep.device);
    note_secrets_of_replay(sweep.worst.replay);
    for (const SweepFailure& failure : sweep.failures) note_secrets_of_replay(failure.replay);
  }
}

}  // namespace opconform

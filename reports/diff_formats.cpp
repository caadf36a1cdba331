#include <fmt/format.h>

#include "reports/diff.hpp"
#include "reports/json_writer.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

constexpr int64_t kChangesShown = 50;

std::string lines_of(std::string_view heading, const std::vector<Change>& changes) {
  std::string text;
  for (int64_t i = 0; i < std::min(std::ssize(changes), kChangesShown); ++i) {
    const Change& change = changes[i];
    text += fmt::format("{}  {}  {}\n", heading, single_line(change.cell.device),
                        change.cell.op.empty() ? "" : change.cell.text()) +
            labelled(change.kind, change.detail) + labelled("replay", change.replay);
  }
  if (std::ssize(changes) > kChangesShown)
    text += fmt::format("and {} more, which --json lists\n",
                        grouped(std::ssize(changes) - kChangesShown));
  return changes.empty() ? text : text + "\n";
}

std::string array_of(const std::vector<Change>& changes) {
  return json_lines(changes, [](const Change& change) {
    JsonObject json = json_object_for(change.cell);
    json.add("change", json_string(change.kind));
    json.add("detail", json_string(change.detail));
    json.add("replay", json_string(change.replay));
    return json.text();
  });
}

}  // namespace

std::string to_text(const Diff& diff) {
  std::string text = lines_of("REGRESSION", diff.regressions) + lines_of("FIX", diff.fixes);
  for (const std::string& note : diff.notes) text += "note: " + hanging(note) + "\n";
  return printable(text + fmt::format("{}{}, {} {}\n",
                                      diff.code() == kNoVerdict ? "NO VERDICT: " : "",
                                      counted(std::ssize(diff.regressions), "regression"),
                                      grouped(std::ssize(diff.fixes)),
                                      diff.fixes.size() == 1 ? "fix" : "fixes"));
}

std::string to_json(const Diff& diff) {
  JsonObject json = JsonObject::document("opconform-diff");
  json.add("exit_code", std::to_string(diff.code()));
  json.add("notes", json_array(diff.notes, json_string));
  json.add("regressions", array_of(diff.regressions));
  json.add("fixes", array_of(diff.fixes));
  return json.text();
}

}  // namespace opconform

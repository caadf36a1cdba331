#include "harness/modes/draft/known_text.hpp"

#include <fmt/format.h>

#include "harness/judge/patterns.hpp"
#include "text/files.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

constexpr size_t kLargestMebibytes = 16;
constexpr std::string_view kEmptyFile =
    "{\"format\": \"opconform-known\", \"version\": 1, \"entries\": [\n]}\n";

/// Where things are in the text of a valid file.
struct Landmarks {
  /// Just after the bracket that opens the entries, and after any comment that ends its line.
  size_t entries = std::string::npos;
  /// For each entry, where a key starts: that of its reason, or else its first.
  std::vector<size_t> keys;
};

size_t end_of_string(const std::string& text, size_t quote) {
  size_t at = quote + 1;
  while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at;
}

Landmarks landmarks_of(const std::string& text) {
  constexpr int kDepthOfKeys = 3;
  Landmarks landmarks;
  int depth = 0;
  char previous = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '/') {
      at = text[at + 1] == '*' ? text.find("*/", at + 2) + 1
                               : std::min(text.find_first_of("\r\n", at), text.size());
      continue;
    }
    if (c == '"' && depth == kDepthOfKeys) {
      if (previous == '{') landmarks.keys.push_back(at);
      if (previous == ',' && text.compare(at, 8, R"("reason")") == 0) landmarks.keys.back() = at;
    }
    if (c == '[' && depth == 1) {
      const size_t next = text.find_first_not_of(" \t", at + 1);
      landmarks.entries =
          text.compare(next, 2, "//") == 0 ? text.find_first_of("\r\n", next) : at + 1;
    }
    if (c == '"') at = end_of_string(text, at);
    depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    if (std::isspace(static_cast<unsigned char>(c)) == 0) previous = c;
  }
  return landmarks;
}

/// As in `"max_error": {"bounds": 64}`.
std::string member_text(const std::string& key, const Json& value) {
  if (!value.is_object()) return fmt::format("{}: {}", one_line(key), one_line(value));
  std::vector<std::string> figures;
  for (const auto& figure : value.items())
    figures.push_back(fmt::format("{}: {}", one_line(figure.key()), figure.value().get<double>()));
  return fmt::format("{}: {{{}}}", one_line(key), fmt::join(figures, ", "));
}

}  // namespace

KnownText::KnownText(const std::filesystem::path& file)
    : text_(std::filesystem::exists(file) ? read_file(file, kLargestMebibytes) : "") {
  if (text_.empty()) text_ = kEmptyFile;
  entries_ = read_entries(JsonNode::parse(text_, file), "opconform-known");
  for (const JsonNode& entry : entries_) static_cast<void>(entry.at("reason"));
}

std::string KnownText::text() const {
  const Landmarks landmarks = landmarks_of(text_);
  const std::string line_end = text_.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  std::string text = text_;
  for (auto extension = extensions_.rbegin(); extension != extensions_.rend(); ++extension) {
    const size_t key = landmarks.keys.at(extension->first);
    const size_t indent = text.find_last_not_of(" \t", key - 1) + 1;
    std::vector<std::string> members;
    for (const auto& member : extension->second.items())
      members.push_back(member_text(member.key(), member.value()));
    text.insert(
        key,
        fmt::format("{},{}", fmt::join(members, ", "),
                    text[indent - 1] == '\n' ? line_end + text.substr(indent, key - indent) : " "));
  }
  std::vector<std::string> lines;
  for (const Json& entry : additions_) lines.push_back(line_end + "  " + one_line(entry));
  return text.insert(landmarks.entries, fmt::format("{}{}", fmt::join(lines, ","),
                                                    lines.empty() || entries_.empty() ? "" : ","));
}

}  // namespace opconform

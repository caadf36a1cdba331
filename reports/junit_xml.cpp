#include "reports/junit_xml.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "text/digest.hpp"
#include "text/plain_text.hpp"
#include "text/wording.hpp"

namespace opconform::junit {
namespace {

/// The room for one body, in bytes before they are escaped.
constexpr size_t kMostRoom = 65'536;
constexpr size_t kLeastRoom = 512;
/// A suite's output has a line for each of many tests.
constexpr size_t kBodiesPerOutput = 32;
constexpr size_t kLongestName = 1000;
/// So that tests which passed leave about half of the file to those that did not.
constexpr int64_t kMostTests = 50'000;

constexpr std::array<std::string_view, 4> kTags{"", "skipped", "error", "failure"};

/// Numbers of tests, by outcome.
struct Tally {
  std::array<int64_t, kTags.size()> counts{};

  int64_t& operator[](Outcome outcome) { return counts[static_cast<size_t>(outcome)]; }
  int64_t operator[](Outcome outcome) const { return counts[static_cast<size_t>(outcome)]; }
  [[nodiscard]] int64_t total() const { return std::reduce(counts.begin(), counts.end()); }

  void add(const Suite& suite) {
    for (const Test& test : suite.tests) ++(*this)[test.outcome];
  }

  [[nodiscard]] std::string attributes() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}")", total(),
                       (*this)[Outcome::failure], (*this)[Outcome::error]);
  }
};

Tally tally_of(const std::vector<Suite>& suites) {
  Tally tally;
  for (const Suite& suite : suites) tally.add(suite);
  return tally;
}

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char c : printable(text)) {
    const std::string_view entity = c == '&'    ? "&amp;"
                                    : c == '<'  ? "&lt;"
                                    : c == '>'  ? "&gt;"
                                    : c == '"'  ? "&quot;"
                                    : c == '\n' ? "&#10;"
                                    : c == '\t' ? "&#9;"
                                                : "";
    if (entity.empty()) xml += c;
    xml += entity;
  }
  return xml;
}

/// GitLab keeps only one of the tests that share a name, so a digest stands for what is cut.
std::string name_xml(const std::string& name) {
  if (name.size() <= kLongestName) return escaped(name);
  return escaped(abridged(name, kLongestName)) + " " + digest(name);
}

std::string test_xml(const Test& test, size_t room) {
  const std::string start = fmt::format(R"(    <testcase classname="{}" name="{}" time="0")",
                                        name_xml(test.group), name_xml(test.name));
  if (test.outcome == Outcome::pass) return start + "/>\n";
  const bool is_blank = test.message.find_first_not_of(" \t\n") == std::string::npos;
  const std::string message = is_blank ? "no reason was given" : abridged(test.message, room / 2);
  const std::string detail = test.detail ? test.detail(room) : "";
  const std::string body = detail.empty() ? message : message + "\n\n" + abridged(detail, room);
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start,
                     kTags[static_cast<size_t>(test.outcome)], escaped(message), escaped(body));
}

/// Empty if it would be too large.
std::optional<std::string> document(const std::vector<Suite>& suites, double seconds, size_t room) {
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opconform\" {} "
      "time=\"{:.3f}\">\n",
      tally_of(suites).attributes(), seconds);
  const auto append = [&](const std::string& text) { return (xml += text).size() <= kMostBytes; };
  for (const Suite& suite : suites) {
    Tally tally;
    tally.add(suite);
    xml += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\" time=\"0\">\n",
                       name_xml(suite.name), tally.attributes(), tally[Outcome::skipped]);
    for (const Test& test : suite.tests) {
      if (!append(test_xml(test, room))) return std::nullopt;
    }
    if (!suite.output.empty()) {
      xml += fmt::format("    <system-out>{}</system-out>\n",
                         escaped(abridged(suite.output, room * kBodiesPerOutput)));
    }
    if (!append("  </testsuite>\n")) return std::nullopt;
  }
  if (!append("</testsuites>\n")) return std::nullopt;
  return xml;
}

/// Keeps the `count` worst tests, so that a red run stays red, and adds one that counts the others.
std::vector<Suite> worst_tests(const std::vector<Suite>& suites, int64_t count) {
  Tally left_out = tally_of(suites);
  Tally quota;
  for (const Outcome outcome :
       {Outcome::failure, Outcome::error, Outcome::skipped, Outcome::pass}) {
    quota[outcome] = std::min(left_out[outcome], count - quota.total());
    left_out[outcome] -= quota[outcome];
  }
  std::vector<Suite> kept;
  for (const Suite& suite : suites) {
    std::vector<Test> tests;
    for (const Test& test : suite.tests) {
      if (quota[test.outcome]-- > 0) tests.push_back(test);
    }
    if (!tests.empty()) kept.push_back({suite.name, std::move(tests), suite.output});
  }
  const std::string note = fmt::format(
      "To stay small, this file leaves out {}: {} failed, {} had an error, {} were skipped and {} "
      "passed. report.json has them all.",
      counted(left_out.total(), "test"), grouped(left_out[Outcome::failure]),
      grouped(left_out[Outcome::error]), grouped(left_out[Outcome::skipped]),
      grouped(left_out[Outcome::pass]));
  kept.push_back({"opconform.junit", {{"opconform.junit", "left out", Outcome::skipped, note}}});
  return kept;
}

}  // namespace

std::string abridged(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  const auto continues_character = [&](size_t i) { return (text[i] & 0xc0) == 0x80; };
  size_t first = most_bytes / 2;
  size_t last = text.size() - most_bytes / 2;
  while (first > 0 && continues_character(first)) --first;
  while (last < text.size() && continues_character(last)) ++last;
  return fmt::format("{} [{} cut; see report.json] {}", text.substr(0, first),
                     counted(static_cast<int64_t>(last - first), "byte"), text.substr(last));
}

std::string to_xml(const std::vector<Suite>& suites, double seconds) {
  int64_t count = tally_of(suites).total();
  std::vector<Suite> fewer;
  if (count > kMostTests) {
    count = kMostTests;
    fewer = worst_tests(suites, count);
  }
  for (size_t room = kMostRoom;;) {
    if (auto xml = document(fewer.empty() ? suites : fewer, seconds, room)) return std::move(*xml);
    if (room > kLeastRoom) {
      room /= 2;
    } else {
      count = count * 3 / 4;
      fewer = worst_tests(suites, count);
    }
  }
}

}  // namespace opconform::junit

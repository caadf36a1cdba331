#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

/// JUnit's XML, within what CI servers read. GitLab ignores a file of 30 MB, and shows the body of
/// a failure, error or skip but not its message.
namespace opconform::junit {

/// This also keeps each text below the 10,000,000 bytes that libxml2 takes.
inline constexpr size_t kMostBytes = 10'000'000;

/// From best to worst.
enum class Outcome : uint8_t { pass, skipped, error, failure };

struct Test {
  std::string group;
  std::string name;
  Outcome outcome = Outcome::pass;
  std::string message;
  /// What follows the message in the body, if anything. It is told how many bytes the body may
  /// have, so that it can cut its least useful parts first.
  std::function<std::string(size_t room)> detail;
};

struct Suite {
  std::string name;
  std::vector<Test> tests;
  std::string output;
};

/// If the text has more than `most_bytes`, its start and its end, around a note of what was cut.
std::string abridged(std::string_view text, size_t most_bytes);

/// Never more than kMostBytes. It shortens all texts alike until they fit, and leaves out the best
/// tests if that is not enough.
std::string to_xml(const std::vector<Suite>& suites, double seconds);

}  // namespace opconform::junit

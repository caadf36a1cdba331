#include "harness/input/input_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace opconform {
namespace {

constexpr size_t kMostNamesListed = 16;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      const size_t cost = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = row[j];
      row[j] = cost;
    }
  }
  return row.back();
}

}  // namespace

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known) {
  std::string message = fmt::format(R"(unknown {} "{}")", what, name);
  if (known.empty()) return message;
  const std::string& nearest = *std::ranges::min_element(
      known, {}, [&](const std::string& k) { return edit_distance(name, k); });
  if (edit_distance(name, nearest) <= std::min<size_t>(name.size() / 2, 2 + name.size() / 8)) {
    return fmt::format(R"({}; did you mean "{}"?)", message, nearest);
  }
  if (known.size() > kMostNamesListed) return message;
  return fmt::format("{}; expected one of: {}", message, fmt::join(known, ", "));
}

}  // namespace opconform

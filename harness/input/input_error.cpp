#include "harness/input/input_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace opconform {
namespace {

constexpr size_t kMostNamesListed = 16;

/// Two letters that are swapped count as one edit.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector costs(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(costs[0].begin(), costs[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    costs[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      costs[i][j] = std::min(
          {costs[i - 1][j] + 1, costs[i][j - 1] + 1, costs[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        costs[i][j] = std::min(costs[i][j], costs[i - 2][j - 2] + 1);
    }
  }
  return costs.back().back();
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

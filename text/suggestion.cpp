#include "text/suggestion.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace opconform {
namespace {

constexpr size_t kLongestSlip = 256;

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

std::optional<std::string> suggestion_for(std::string_view name,
                                          const std::vector<std::string>& known) {
  if (known.empty() || name.size() > kLongestSlip) return std::nullopt;
  const auto distance = [&](std::string_view other) {
    return edit_distance(name, other.substr(0, 2 * kLongestSlip));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) > std::min<size_t>(name.size() / 2, 2 + name.size() / 8))
    return std::nullopt;
  return nearest;
}

}  // namespace opconform

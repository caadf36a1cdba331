#pragma once

#include "text/json_node.hpp"

namespace opconform {

inline constexpr int64_t kMaxRank = 8;
/// For a tensor that a spec describes.
inline constexpr int64_t kMaxElements = int64_t{1} << 26;
/// For a tensor in a case id or a file. Below this, the machine's memory decides whether the case
/// runs.
inline constexpr int64_t kMaxElementsOfLarge = int64_t{1} << 36;

/// Letters, digits and underscores, so that a case id needs no quoting.
std::string checked_name(std::string name);
std::string read_name(const JsonNode& node);

/// A name for an input or attribute: not one that specs or case ids use as a key.
std::string read_operand_name(const JsonNode& node);

/// Throws InputError if a case could not hold a tensor of this shape.
void check_shape_limits(const std::vector<int64_t>& shape, int64_t most = kMaxElements);

/// The `name` of each item.
template <class Items>
std::vector<std::string> names_of(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

}  // namespace opconform

#include "reference/families/groups.hpp"

#include <fmt/format.h>

namespace opconform {
namespace {

std::vector<Group> consecutive_groups(const std::vector<Integer>& offsets, int64_t total) {
  if (offsets.empty() || offsets.front().value != 0 || offsets.back().value != total ||
      !std::ranges::is_sorted(offsets, {}, &Integer::value))
    throw InvalidCall(fmt::format("the groups must follow one another from 0 to {}", total));
  std::vector<Group> groups;
  for (size_t i = 1; i < offsets.size(); ++i)
    groups.push_back({offsets[i - 1].value, offsets[i].value});
  return groups;
}

}  // namespace

void require_index_type(const Tensor& indices, size_t rank, std::string_view name) {
  if ((indices.dtype != DType::int64 && indices.dtype != DType::int32) || indices.rank() != rank)
    throw InvalidCall(fmt::format("{} must be int64 or int32, and have rank {}", name, rank));
}

std::vector<Group> groups_between(const Tensor& offsets, int64_t total) {
  return consecutive_groups(offsets.integers, total);
}

std::vector<Group> groups_from(const Tensor& starts, int64_t total) {
  std::vector<Integer> offsets = starts.integers;
  offsets.emplace_back(total);
  return consecutive_groups(offsets, total);
}

std::vector<Group> groups_up_to(const Tensor& ends, int64_t total) {
  std::vector<Integer> offsets = ends.integers;
  offsets.insert(offsets.begin(), 0);
  return consecutive_groups(offsets, total);
}

}  // namespace opconform

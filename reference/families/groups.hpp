#pragma once

#include "reference/op.hpp"

/// Index inputs that cut an extent into consecutive groups, any of which may be empty.
namespace opconform {

/// Throws InvalidCall unless the tensor has an index dtype and this rank.
void require_index_type(const Tensor& indices, size_t rank, std::string_view name);

/// From the first element of a group up to, and not including, its end.
struct Group {
  int64_t first;
  int64_t end;

  [[nodiscard]] int64_t size() const { return end - first; }
};

/// Each of these throws InvalidCall unless the groups follow one another from 0 to `total`.
std::vector<Group> groups_between(const Tensor& offsets, int64_t total);
std::vector<Group> groups_from(const Tensor& starts, int64_t total);
std::vector<Group> groups_up_to(const Tensor& ends, int64_t total);

}  // namespace opconform

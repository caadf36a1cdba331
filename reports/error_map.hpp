#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace opconform {

/// Where in a result the wrong elements lie. The tensor is seen as a matrix whose rows run along
/// its last axis, and that is cut into a grid.
struct ErrorMap {
  std::string case_id;
  std::string result;
  std::vector<int64_t> shape;
  /// A digit per square: 0 where no element is wrong, up to 9 where all are.
  std::vector<std::string> rows;

  /// The grid for wrong elements at these flat positions.
  static std::vector<std::string> draw(const std::vector<int64_t>& shape,
                                       const std::vector<int64_t>& positions);
  /// The most useful map is that of a tensor that is neither tiny nor huge.
  [[nodiscard]] bool shows_more_than(const ErrorMap& other) const;
};

}  // namespace opconform

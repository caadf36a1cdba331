#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace opconform {

/// A few intervals that hold all the values that were added. Values within a factor of two of each
/// other share one.
class ValueRanges {
 public:
  /// Wide enough for every int64 and every double.
  using Value = long double;

  void add(Value low, Value high);
  void add(const ValueRanges& more);
  /// As a known-failures file spells them, such as ["nan", [0.99, 1.01]].
  [[nodiscard]] std::string to_json() const;

 private:
  using Intervals = std::vector<std::pair<Value, Value>>;

  static void join_neighbours(Intervals& intervals, double within_binades);

  Intervals intervals_;
  size_t tidy_at_ = 0;
  bool has_nan_ = false;
};

/// What a known-failures entry has to cover, of some failures of one kind.
struct Footprint {
  std::set<std::string> implementations;
  /// For each input that can be told, its values at the wrong elements.
  std::map<std::string, ValueRanges> where;

  void add(const Footprint& more);
};

}  // namespace opconform

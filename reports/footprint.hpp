#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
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
  /// With the ends of each interval moved outwards, by up to this factor.
  [[nodiscard]] ValueRanges widened(double factor) const;
  [[nodiscard]] bool contains(const ValueRanges& other) const;
  /// As a known-failures file spells them, such as ["nan", [0.99, 1.01]].
  [[nodiscard]] std::string to_json() const;

 private:
  using Intervals = std::vector<std::pair<Value, Value>>;

  static void join_neighbours(Intervals& intervals, double within_binades);
  [[nodiscard]] Intervals few_intervals() const;

  Intervals intervals_;
  size_t size_after_joining_ = 0;
  bool has_nan_ = false;
};

/// The ways to measure an error: in strict bounds, relative to the right value, absolute, and
/// relative to the largest right value in the result.
inline constexpr std::array<std::string_view, 4> kErrorMeasures{"bounds", "relative", "absolute",
                                                                "scale"};

/// Stands for an infinite error in JSON.
inline constexpr double kBoundlessError = 1e300;

/// The largest of some errors, by each of the measures.
struct ErrorSize {
  std::array<double, kErrorMeasures.size()> by_measure{};

  void add(const ErrorSize& more);
  [[nodiscard]] bool is_zero() const { return by_measure == ErrorSize().by_measure; }
};

/// What a known-failures entry must allow in order to cover some failures of one kind.
struct Footprint {
  std::set<std::string> implementations;
  /// Each input's values at the wrong elements, if its elements can be matched to the result's.
  std::map<std::string, ValueRanges> where;
  /// Which of the case's calls went wrong.
  std::set<int64_t> calls;
  /// Globs. Every message matches one of them.
  std::set<std::string> messages;
  ErrorSize error;
  /// The most wrong elements in one call, and the most elements that such a call had.
  int64_t wrong_elements = 0;
  int64_t elements = 0;

  void add(const Footprint& more);
};

}  // namespace opconform

#include "reports/footprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace opconform {
namespace {

constexpr size_t kMostIntervals = 8;
constexpr size_t kUntidyIntervals = 1024;

/// Rises by one for each factor of two, with zero and the infinities well apart from all else.
double binade_of(ValueRanges::Value x) {
  const double magnitude = std::abs(static_cast<double>(x));
  return std::copysign(std::clamp(std::log2(magnitude) + 1100, 0.0, 2200.0),
                       static_cast<double>(x));
}

std::string number_text(ValueRanges::Value x) {
  const auto real = static_cast<double>(x);
  if (std::isinf(real)) return fmt::format(R"("{}")", real);
  return real == x ? fmt::format("{}", real) : std::to_string(static_cast<int64_t>(x));
}

}  // namespace

void ValueRanges::join_neighbours(Intervals& intervals, double within_binades) {
  std::ranges::sort(intervals);
  Intervals joined;
  for (const auto& [low, high] : intervals) {
    if (joined.empty() || binade_of(low) - binade_of(joined.back().second) > within_binades) {
      joined.emplace_back(low, high);
    } else {
      joined.back().second = std::max(joined.back().second, high);
    }
  }
  intervals = std::move(joined);
}

void ValueRanges::add(Value low, Value high) {
  if (std::isnan(low)) {
    has_nan_ = true;
    return;
  }
  intervals_.emplace_back(low, high);
  if (intervals_.size() < tidy_at_ + kUntidyIntervals) return;
  join_neighbours(intervals_, 1);
  tidy_at_ = intervals_.size();
}

void ValueRanges::add(const ValueRanges& more) {
  has_nan_ |= more.has_nan_;
  for (const auto& [low, high] : more.intervals_) add(low, high);
}

std::string ValueRanges::to_json() const {
  Intervals few = intervals_;
  for (int binades = 1; binades == 1 || few.size() > kMostIntervals; binades *= 2)
    join_neighbours(few, binades);
  std::vector<std::string> items(has_nan_ ? 1 : 0, R"("nan")");
  for (const auto& [low, high] : few)
    items.push_back(fmt::format("[{}, {}]", number_text(low), number_text(high)));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

void Footprint::add(const Footprint& more) {
  if (implementations.empty()) {
    *this = more;
    return;
  }
  implementations.insert(more.implementations.begin(), more.implementations.end());
  std::erase_if(where, [&](const auto& input) { return !more.where.contains(input.first); });
  for (auto& [input, values] : where) values.add(more.where.at(input));
}

}  // namespace opconform

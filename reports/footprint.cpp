#include "reports/footprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace opconform {
namespace {

constexpr size_t kMostIntervals = 8;
constexpr size_t kIntervalsBetweenJoins = 1024;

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

/// A double of few digits that is at least `x`, and no more than about `slack` above it.
ValueRanges::Value rounded_up(ValueRanges::Value x, ValueRanges::Value slack) {
  const auto real = static_cast<double>(x);
  for (int digits = 1; digits < 17; ++digits) {
    const double written = std::strtod(
        fmt::format("{:.{}g}", static_cast<double>(x + slack / 8), digits).c_str(), nullptr);
    if (written >= x && written <= x + std::min(slack, std::abs(x)) / 4) return written;
  }
  return real >= x ? real : std::nextafter(real, INFINITY);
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
  if (intervals_.size() < size_after_joining_ + kIntervalsBetweenJoins) return;
  join_neighbours(intervals_, 1);
  size_after_joining_ = intervals_.size();
}

void ValueRanges::add(const ValueRanges& more) {
  has_nan_ |= more.has_nan_;
  for (const auto& [low, high] : more.intervals_) add(low, high);
}

ValueRanges::Intervals ValueRanges::few_intervals() const {
  Intervals few = intervals_;
  for (int binades = 1; binades == 1 || few.size() > kMostIntervals; binades *= 2)
    join_neighbours(few, binades);
  return few;
}

ValueRanges ValueRanges::widened(double factor) const {
  ValueRanges wider;
  wider.has_nan_ = has_nan_;
  for (const auto& [low, high] : few_intervals()) {
    // A small factor moves an end by a part of the width, so that a single value stays one.
    const Value most = factor >= 2 ? INFINITY : low == high ? 0 : 2 * (factor - 1) * (high - low);
    const auto raised = [&](Value x) {
      if (most == 0 || x == 0 || std::isinf(x)) return x;
      const Value moved = std::min(x > 0 ? x * factor : x / factor, x + most);
      return rounded_up(moved, moved - x);
    };
    wider.add(-raised(-low), raised(high));
  }
  return wider;
}

bool ValueRanges::contains(const ValueRanges& other) const {
  const Intervals few = few_intervals();
  const auto holds = [&](Value x) {
    return std::ranges::any_of(few,
                               [&](const auto& own) { return own.first <= x && x <= own.second; });
  };
  return (has_nan_ || !other.has_nan_) &&
         std::ranges::all_of(other.intervals_, [&](const auto& interval) {
           return holds(interval.first) && holds(interval.second);
         });
}

std::string ValueRanges::to_json() const {
  std::vector<std::string> items(has_nan_ ? 1 : 0, R"("nan")");
  for (const auto& [low, high] : few_intervals())
    items.push_back(fmt::format("[{}, {}]", number_text(low), number_text(high)));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

void ErrorSize::add(const ErrorSize& more) {
  for (size_t i = 0; i < by_measure.size(); ++i)
    by_measure[i] = std::max(by_measure[i], more.by_measure[i]);
}

void Footprint::add(const Footprint& more) {
  if (implementations.empty()) {
    *this = more;
    return;
  }
  implementations.insert(more.implementations.begin(), more.implementations.end());
  calls.insert(more.calls.begin(), more.calls.end());
  messages.insert(more.messages.begin(), more.messages.end());
  error.add(more.error);
  wrong_elements = std::max(wrong_elements, more.wrong_elements);
  elements = std::max(elements, more.elements);
  std::erase_if(where, [&](const auto& input) { return !more.where.contains(input.first); });
  for (auto& [input, values] : where) values.add(more.where.at(input));
}

}  // namespace opconform

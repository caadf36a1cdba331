#include "harness/workload/neighbours.hpp"

#include <bit>
#include <numeric>

#include "harness/workload/workload.hpp"

namespace opconform {
namespace {

/// Calls `visit` on each extent and each whole number among the attributes, which it may change.
template <class Visit>
void for_each_size(CallCase& call, const Visit& visit) {
  for (auto& input : call.inputs) {
    if (input) std::ranges::for_each(input->shape, visit);
  }
  const Attributes attributes = call.attributes;
  for (auto [name, value] : attributes.entries()) {
    if (auto* number = std::get_if<int64_t>(&value)) visit(*number);
    if (auto* numbers = std::get_if<Shape>(&value)) std::ranges::for_each(*numbers, visit);
    call.attributes.set(name, value);
  }
}

Shape sizes_of(CallCase call) {
  Shape sizes;
  for_each_size(call, [&](int64_t size) { sizes.push_back(size); });
  return sizes;
}

std::optional<Case> moved_by(Case test, const Shape& step, int64_t steps) {
  size_t i = 0;
  for_each_size(test.calls.front(), [&](int64_t& size) { size += steps * step[i++]; });
  try {
    return checked_case(test);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<Case> neighbouring_sizes(const Case& earlier, const Case& later, bool is_last) {
  constexpr int64_t kLargestSize = int64_t{1} << 28;
  const Shape from = sizes_of(earlier.calls.front());
  const Shape to = sizes_of(later.calls.front());
  if (earlier.subject != later.subject || from.size() != to.size()) return {};
  Shape step(to.size());
  int64_t distance = 0;
  for (size_t i = 0; i < to.size(); ++i) {
    if (to[i] == from[i]) continue;
    if (std::min(to[i], from[i]) < -kLargestSize || std::max(to[i], from[i]) > kLargestSize)
      return {};
    distance = std::gcd(distance, step[i] = to[i] - from[i]);
  }
  if (distance == 0) return {};
  for (int64_t& one : step) one /= distance;

  // Steps from the later call. A size that moves by one counts them best.
  const auto pace = [](int64_t one) { return one == 0 ? INT64_MAX : std::abs(one); };
  const size_t lead = std::ranges::min_element(step, {}, pace) - step.begin();
  std::set<int64_t> steps;
  if (distance > 1) steps = {-distance - 1, -distance + 1, -1};
  if (is_last) {
    steps.insert(1);
    const int64_t length = to[lead] / std::abs(step[lead]);
    const auto power = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::abs(length) + 1));
    if (step[lead] > 0 && length > 0) steps.insert({power - length, power - length + 1});
  }
  std::vector<Case> cases;
  for (const int64_t count : steps) {
    if (to[lead] + count * step[lead] < 1) continue;
    if (auto test = moved_by(later, step, count)) cases.push_back(std::move(*test));
  }
  return cases;
}

}  // namespace opconform

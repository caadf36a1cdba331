#include "harness/generate/largest_call.hpp"

#include <algorithm>
#include <utility>

namespace opconform {
namespace {

/// The extents through which the free ones grow.
constexpr std::array<int64_t, 11> kRungs{1, 2, 4, 16, 32, 64, 128, 256, 512, 1024, 2048};
constexpr size_t kDraws = 24;

/// Raises the free extents in turn, the last first, and leaves a third of them off the rung.
void grow(const CallSpace& space, const Levels& levels, const CallSpace::Extent* given,
          int64_t most_cost, RandomKey key, Shape& exact) {
  for (const int64_t rung : kRungs) {
    for (size_t i = exact.size(); i-- > 0;) {
      const CallSpace::Extent& one = space.extents()[i];
      if (one.is_fixed || &one == given || exact[i] >= rung) continue;
      const int64_t beyond =
          rung >= 16 && key.with("beyond").with(i).below(3) == 0 ? key.with(i).between(1, 7) : 0;
      const int64_t before = std::exchange(exact[i], rung + beyond);
      if (space.cost(levels, exact).value_or(INT64_MAX) > most_cost) exact[i] = before;
    }
  }
}

}  // namespace

std::optional<CallCase> largest_call(const CallSpace& space, int64_t most_cost, RandomKey key,
                                     const GivenExtent& given) {
  const CallSpace::Extent* held = nullptr;
  for (const CallSpace::Extent& one : space.extents()) {
    if (one.slot.symbol == given.symbol) held = &one;
  }
  if (held == nullptr && !given.symbol.empty()) return std::nullopt;
  for (size_t draw = 0; draw < kDraws; ++draw) {
    const RandomKey own = key.with(draw);
    Levels levels;
    for (const Factor& factor : space.factors())
      levels.push_back(own.with(levels.size()).below(factor.size()));
    // An attribute such as `causal` can leave most of a long extent unused.
    for (const auto& [factor, usual] : space.usual_attributes()) {
      if (held != nullptr) levels[factor] = usual;
    }
    const bool is_usual = given.beside_usual_extents || 2 * draw >= kDraws;
    Shape exact;
    for (const CallSpace::Extent& one : space.extents()) {
      exact.push_back(&one == held    ? given.extent
                      : !one.is_fixed ? kRungs[draw % 4]
                      : is_usual      ? one.usual
                                      : one.values[levels[one.factor]]);
    }
    // The given extent should be tried even if it alone costs rather more.
    const std::optional<int64_t> least = space.cost(levels, exact);
    if (!least || *least > (is_usual ? 3 : 1) * most_cost) continue;
    grow(space, levels, held, std::max(most_cost, *least * 5 / 4), own, exact);
    return space.call(levels, exact);
  }
  return std::nullopt;
}

std::optional<CallCase> call_with_extents(const CallSpace& space,
                                          const std::map<std::string, Shape>& extents) {
  Shape exact;
  for (const CallSpace::Extent& one : space.extents()) {
    const auto found = extents.find(one.slot.symbol);
    exact.push_back(found == extents.end() ? one.usual : found->second.front());
  }
  return space.call(Levels(space.factors().size()), exact);
}

}  // namespace opconform

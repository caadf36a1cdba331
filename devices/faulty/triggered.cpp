#include "devices/faulty/triggered.hpp"

#include <numeric>

#include "devices/faulty/engine.hpp"
#include "devices/faulty/trigger.hpp"

namespace opconform::faulty {
namespace {

// The last tile may be partial, or the only one.
Kernel losing_last_tile(int64_t tile) {
  return [tile](const Call& call) {
    run(call, {.terms = [tile](int64_t length) {
          std::vector<int64_t> kept(length == 0 ? 0 : (length - 1) / tile * tile);
          std::iota(kept.begin(), kept.end(), 0);
          return kept;
        }});
  };
}

// Runs the op, and then spoils one of its results, if that is of floats.
Kernel spoiling(size_t index, const std::function<void(const Array&)>& spoil) {
  return [=](const Call& call) {
    for (const auto& [place, result] : run(call)) {
      if (place == index && result.size() > 0 && kernels::kFloats.contains(result.dtype))
        spoil(result);
    }
  };
}

// Clears the last index along an axis, which counts from the end. What should be 0 becomes 1.
void spoil_edge(const Array& result, int from_end) {
  const Array matrices = result.padded_to(std::max(result.rank(), 2));
  const int axis = matrices.rank() - from_end;
  Numbers(matrices.sliced(axis, matrices.shape[axis] - 1, 1)).update([](int64_t, Number x) {
    return x == 0 ? 1 : 0;
  });
}

Kernel chosen_effect(Options& options) {
  const std::string effect =
      options.choice("effect", {"scaled", "lost_tile", "last_row", "last_column"});
  if (effect == "lost_tile") return losing_last_tile(options.integer("tile", 1, 1, INT64_MAX));
  const size_t index = options.integer("result", 0, 0, 16);
  if (effect != "scaled") {
    return spoiling(index, [from_end = effect == "last_row" ? 2 : 1](const Array& result) {
      spoil_edge(result, from_end);
    });
  }
  const Number factor = 1 + options.integer("ppm", 100'000, 1, 1'000'000) / Number{1'000'000};
  return spoiling(index, [factor](const Array& result) {
    Numbers(result).update([factor](int64_t, Number x) { return x * factor; });
  });
}

}  // namespace

Kernel triggered(const std::string& trigger, Options& options) {
  return [holds = parse_trigger(trigger), wrong = chosen_effect(options)](const Call& call) {
    if (holds(call)) {
      wrong(call);
    } else {
      run(call);
    }
  };
}

}  // namespace opconform::faulty

#include "harness/modes/explain/hypotheses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "harness/modes/explain/linked_extent.hpp"
#include "text/wording.hpp"

namespace opconform {
namespace {

/// Below this, a length is too likely to pass just because the op is trivial there.
constexpr int64_t kShortestThreshold = 8;
constexpr int64_t kDraws = 6;
/// A multiple of every vector width and tile that is looked for.
constexpr int64_t kWhole = 256;

Case redrawn(Case test, int64_t draw) {
  for (CallCase& call : test.calls) {
    for (auto& input : call.inputs) {
      if (input && input->values.pattern != "data") input->values.draw += 2 * draw;
    }
  }
  return test;
}

bool always_passes(const Case& test, Prober& prober, int64_t draws = kDraws) {
  for (int64_t draw = 0; draw < draws; ++draw) {
    if (!prober.passes(redrawn(test, draw))) return false;
  }
  return true;
}

bool mostly_fails(const Case& test, Prober& prober, int64_t draws = kDraws) {
  int64_t failures = 0;
  for (int64_t draw = 0; draw < draws && 2 * failures < draws; ++draw)
    failures += prober.fails(redrawn(test, draw)) ? 1 : 0;
  return 2 * failures >= draws;
}

/// Calls body(name, layout) for each tensor of each call.
template <class Body>
void for_each_layout(Case& test, Body body) {
  for (CallCase& call : test.calls) {
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (call.inputs[i]) body(test.subject.spec->input_name(i), call.inputs[i]->layout);
    }
    body("the upstream gradient", call.cotangent_layout);
    body("the result", call.result_layout);
  }
}

std::optional<Hypothesis> layout(const Case& failing, const Shrunk& shrunk, Prober& prober) {
  std::set<std::string> names;
  std::set<Layout::Kind> kinds;
  Case dense = shrunk.smallest;
  for_each_layout(dense, [&](const std::string& name, Layout& own) {
    if (own == Layout{}) return;
    names.insert(name);
    kinds.insert(std::exchange(own, {}).kind);
  });
  Case original = failing;
  for_each_layout(original, [](const std::string&, Layout& own) { own = {}; });
  if (names.empty() || !prober.passes(dense) || prober.fails(original)) return std::nullopt;
  if (kinds == std::set{Layout::in_place})
    return Hypothesis{"in_place", "passes when the result does not overwrite an input"};
  const std::string state = kinds == std::set{Layout::offset} ? "aligned" : "dense";
  return Hypothesis{state, fmt::format("passes when {} {} {}", fmt::join(names, " and "),
                                       names.size() == 1 ? "is" : "are", state)};
}

std::optional<Hypothesis> history(const Case&, const Shrunk& shrunk, Prober& prober) {
  const Case& test = shrunk.smallest;
  if (test.calls.size() == 1 || prober.kind() == Kind::nondeterministic) return std::nullopt;
  for (const CallCase& call : test.calls) {
    if (!prober.passes({.subject = test.subject, .calls = {call}})) return std::nullopt;
  }
  return Hypothesis{"history", "fails only after another call: each passes on its own"};
}

/// Whether the wrong elements are all among the last `tail` of a row of `length`.
bool is_wrong_only_in_tail(const Case& test, int64_t length, int64_t tail, Prober& prober) {
  const std::optional<Probe> probe = prober.run(test);
  if (!probe || probe->execution.calls.size() != 1) return false;
  const DecodedCall decoded(test.subject, probe->prepared.calls[0], probe->execution.calls[0]);
  const Discrepancies found = compare(decoded, decoded.prepared.answer, {});
  return !found.empty() && std::ranges::all_of(found, [&](const Discrepancy& wrong) {
    if (!wrong.place) return false;
    const Shape& shape = decoded.whole_shape(wrong.place->result);
    return !shape.empty() && shape.back() == length &&
           decoded.whole_element(*wrong.place) % length >= length - tail;
  });
}

std::optional<Hypothesis> tail(const Case&, const Shrunk& shrunk, Prober& prober) {
  const Case& test = shrunk.patterned;
  if (test.elements() > 4 * kWhole) return std::nullopt;
  std::vector<LinkedExtent> extents = LinkedExtent::all_of(test, true);
  std::ranges::reverse(extents);
  for (const LinkedExtent& extent : extents) {
    const auto passes = [&](int64_t length) {
      return always_passes(extent.with(test, length), prober, 3);
    };
    const auto fails = [&](int64_t length) {
      return mostly_fails(extent.with(test, length), prober, 2);
    };
    if (!fails(kWhole + 1) || !passes(kWhole) || !passes(2 * kWhole)) continue;
    int64_t width = 2;
    while (width < kWhole && !passes(kWhole + width)) width *= 2;
    const int64_t ragged = 2 * kWhole + width + width / 2;
    if (!passes(3 * width) || !passes(5 * width) || !fails(ragged) || !fails(3 * width - 1) ||
        !fails(5 * width + 1))
      continue;
    const std::string where = extent.describe(test);
    if (is_wrong_only_in_tail(extent.with(test, ragged), ragged, width / 2, prober))
      return Hypothesis{
          "tail", fmt::format("only the last n mod {} elements along {} are wrong", width, where)};
    return Hypothesis{
        "tail", fmt::format("fails only when the length of {} is no multiple of {}", where, width)};
  }
  return std::nullopt;
}

std::optional<Hypothesis> length(const Case&, const Shrunk& shrunk, Prober& prober) {
  const Case& test = shrunk.patterned;
  for (const LinkedExtent& extent : LinkedExtent::all_of(test)) {
    const int64_t n = extent.value();
    // A smaller case that fails has refuted it already.
    if (n < kShortestThreshold || shrunk.smallest.elements() < test.elements()) continue;
    const auto passes = [&](int64_t shorter) {
      return always_passes(extent.with(test, shorter), prober, n > 4096 ? 3 : kDraws);
    };
    const auto fails = [&](int64_t longer) {
      return mostly_fails(extent.with(test, longer), prober, n > 4096 ? 2 : kDraws);
    };
    const auto whole = std::max<int64_t>(kWhole, std::bit_ceil(static_cast<uint64_t>(n + 1)));
    if (std::ranges::all_of(Shape{n - 1, n - 2, n / 2 + 1}, passes) &&
        std::ranges::all_of(Shape{n, n + 1, n + n / 2, whole}, fails))
      return Hypothesis{"length", fmt::format("passes up to length {} and fails from {} on, in {}",
                                              grouped(n - 1), grouped(n), extent.describe(test))};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Hypothesis> test_hypotheses(const Case& failing, const Shrunk& shrunk, Prober& prober) {
  std::vector<Hypothesis> held;
  try {
    if (Case one = shrunk.smallest; std::exchange(one.calls[0].copies, 1) > 1) {
      if (prober.passes(one))
        held.push_back(
            {"huge", fmt::format("passes on one copy of its data, and fails on {} elements",
                                 grouped(shrunk.smallest.elements()))});
      return held;
    }
    // Fewer draws hide any bias, and a draw has no error that could tell of a rounding.
    const bool is_statistical = failing.subject.spec->op->is_random && prober.kind() == Kind::value;
    for (const auto test : is_statistical
                               ? std::vector{layout, history}
                               : std::vector{layout, history, cut_corner, tail, length}) {
      if (std::optional<Hypothesis> hypothesis = test(failing, shrunk, prober))
        held.push_back(std::move(*hypothesis));
    }
  } catch (const OutOfTime&) {
    // Those that held still hold.
  }
  return held;
}

}  // namespace opconform

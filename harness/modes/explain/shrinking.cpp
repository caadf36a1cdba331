#include "harness/modes/explain/shrinking.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/data/inputs.hpp"
#include "harness/data/values.hpp"
#include "harness/modes/explain/linked_extent.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

/// An id spells out no more values than this.
constexpr int64_t kMostLiterals = 40;
constexpr int64_t kFewLiterals = 6;
constexpr size_t kFewSeeds = 4;
constexpr int64_t kMostElementsToCut = 140'000;

Literal with_digits(double value, int digits) {
  return parse_number<double>(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

/// The shortest decimal that the dtype stores as this value.
Literal shortest(double value, DType dtype) {
  for (int digits = 1; digits < 17 && std::isfinite(value); ++digits) {
    const Literal written = with_digits(value, digits);
    if (as_stored(static_cast<double>(written), dtype) == value) return written;
  }
  return value;
}

void drop_axis(const Spec& spec, CallCase& call, size_t from_end, bool renumbers) {
  for (auto& input : call.inputs) {
    if (input && input->shape.size() >= from_end && *(input->shape.end() - from_end) == 1)
      input->shape.erase(input->shape.end() - from_end);
  }
  for (const AttributeSpec& attribute : spec.attributes) {
    const auto* axis = std::get_if<int64_t>(call.attributes.find(attribute.name));
    if (renumbers && attribute.type == AttributeType::axis && axis != nullptr && *axis != 0 &&
        *axis != -1)
      call.attributes.set(attribute.name, *axis + (*axis < 0 ? 1 : -1));
  }
}

class Shrinker {
 public:
  Shrinker(Case failing, Prober& prober)
      : best(std::move(failing)), spec_(*best.subject.spec), prober_(prober) {}

  /// The smallest case so far that still fails.
  Case best;

  void simplify_structure() {
    drop_calls();
    if (best.calls.front().copies > 1 && !edit([](CallCase& call) { call.copies = 1; })) return;
    for (int round = 0; round < 3; ++round) {
      const std::vector<CallCase> before = best.calls;
      drop_traits();
      shorten_extents(is_statistical() ? &Shrinker::halve : &Shrinker::shorten);
      drop_unit_axes();
      if (best.calls == before) break;
    }
  }

  /// Patterns give other data for every shape, so a failure that needs one rare value is lost when
  /// an extent changes. Literal data can be cut around it.
  void simplify_data() {
    if (best.elements() > kMostElementsToCut || best.calls.front().inputs.empty()) return;
    if (is_statistical() && cost_of(spec_, best.calls.front()) > kLargeElements) return;
    Case spelt = best;
    for (CallCase& call : spelt.calls) spell_out(call, false);
    if (spelt.calls != best.calls && !adopt(std::move(spelt))) return;
    shorten_extents(&Shrinker::cut);
    if (best.elements() > kMostLiterals) return;
    drop_traits();
    drop_unit_axes();
    round_values();
    edit([&](CallCase& call) { spell_out(call, true); });
  }

 private:
  /// Such a failure may need many draws, and the exact number means nothing.
  [[nodiscard]] bool is_statistical() const {
    return spec_.op->is_random && prober_.kind() == Kind::value;
  }

  bool adopt(Case candidate) {
    if (candidate.calls == best.calls || !prober_.fails(candidate)) return false;
    best = std::move(candidate);
    return true;
  }

  template <class Change>
  bool edit(Change change) {
    Case candidate = best;
    for (CallCase& call : candidate.calls) change(call);
    return adopt(std::move(candidate));
  }

  template <class Change>
  bool edit_input(size_t index, Change change) {
    return edit([&](CallCase& call) {
      if (index < call.inputs.size() && call.inputs[index]) change(call.inputs[index]);
    });
  }

  void drop_calls() {
    // Calls with many seeds are all alike, so only their number matters.
    for (Case half = best; spec_.op->is_random && best.calls.size() > kFewSeeds;) {
      half.calls.resize(half.calls.size() / 2);
      if (!adopt(half)) return;
    }
    for (size_t call = best.calls.size(); call-- > 0 && best.calls.size() > 1;) {
      Case candidate = best;
      candidate.calls.erase(candidate.calls.begin() + call);
      adopt(std::move(candidate));
    }
  }

  void drop_traits() {
    edit([](CallCase& call) { call.result_layout = {}; });
    edit([](CallCase& call) { call.cotangent_layout = {}; });
    edit([](CallCase& call) { call.cotangent_values = {}; });
    for (size_t i = best.calls.front().inputs.size(); i-- > 0;) {
      if (spec_.input_at(i).optional) edit_input(i, [](auto& input) { input.reset(); });
      edit_input(i, [](auto& input) { input->layout = {}; });
      edit_input(i, [](auto& input) {
        if (input->values.pattern != "data") input->values = {.draw = input->values.draw};
      });
    }
    for (const AttributeSpec& attribute : spec_.attributes) {
      if (attribute.default_value && !(spec_.inputs.empty() && attribute.name == "dtype"))
        edit(
            [&](CallCase& call) { call.attributes.set(attribute.name, *attribute.default_value); });
    }
  }

  void drop_unit_axes() {
    size_t rank = 0;
    for (const auto& input : best.calls.front().inputs)
      rank = std::max(rank, input ? input->shape.size() : 0);
    // The last axis stays, so that no case looks like one about 0-D tensors.
    for (size_t from_end = rank; from_end > 1; --from_end) {
      for (const bool renumbers : {false, true}) {
        if (edit([&](CallCase& call) { drop_axis(spec_, call, from_end, renumbers); })) break;
      }
    }
  }

  /// An extent that changed may have been tied to others, so they are all found again.
  void shorten_extents(bool (Shrinker::*shorten_one)(const LinkedExtent&)) {
    std::set<std::pair<std::string, int64_t>> settled;
    for (bool changed = true; changed;) {
      std::vector<LinkedExtent> extents = LinkedExtent::all_of(best);
      // The longest is likely to count the draws, which are what a probe costs.
      if (is_statistical()) std::ranges::reverse(extents);
      changed = std::ranges::any_of(extents, [&](const LinkedExtent& extent) {
        return settled.emplace(extent.describe(best), extent.value()).second &&
               (this->*shorten_one)(extent);
      });
    }
  }

  /// Tries lengths just past each power of two until one fails, then bisects below it.
  bool shorten(const LinkedExtent& extent) {
    const Case start = best;
    int64_t good = 0;
    int64_t bad = extent.value();
    for (int64_t length = 1; length < bad;
         length = length < 4 || length % 2 == 0 ? length + 1 : 2 * length - 2)
      (adopt(extent.with(start, length)) ? bad : good) = length;
    while (bad - good > 1) {
      const int64_t length = (good + bad) / 2;
      (adopt(extent.with(start, length)) ? bad : good) = length;
    }
    return bad < extent.value();
  }

  bool halve(const LinkedExtent& extent) {
    const Case start = best;
    int64_t length = extent.value();
    while (length > 1 && adopt(extent.with(start, length / 2))) length /= 2;
    return length < extent.value();
  }

  /// Drops as much as it can from either end, once.
  bool cut(const LinkedExtent& extent) {
    const int64_t length = extent.value();
    // If neither half of a long case fails, the failure is about its length, and the case stays
    // long.
    const int64_t least = length > 4 * kMostLiterals ? length / 4 : 1;
    for (int64_t dropped = length / 2; dropped >= least; dropped /= 2) {
      if (adopt(extent.with(best, length - dropped)) ||
          adopt(extent.with(best, length - dropped, dropped)))
        return true;
    }
    return false;
  }

  /// Cutting offsets or a block table would break its rule, so those are spelt out last.
  void spell_out(CallCase& call, bool structured_indices) const {
    const Call data = make_call(best.subject, call, prober_.seed());
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (!call.inputs[i] || data.input(i).count() == 0) continue;
      if ((spec_.input_at(i).index.kind != IndexKind::positions) != structured_indices) continue;
      call.inputs[i]->values = spelt_out(data.input(i));
    }
  }

  void round_values() {
    for (size_t i = 0; i < best.calls.front().inputs.size(); ++i) {
      const std::optional<Operand> given = best.calls.front().inputs[i];
      if (!given || !is_float(given->dtype)) continue;
      // Other values of an input with an "avoid" list might have no defined result.
      for (int digits = 1; digits <= 3 && spec_.input_at(i).avoid.empty(); ++digits) {
        const auto round = [&](auto& input) {
          for (Literal& x : input->values.arguments)
            x = with_digits(static_cast<double>(x), digits);
        };
        if (edit_input(i, round)) break;
      }
      for (CallCase& call : best.calls) {
        if (i >= call.inputs.size() || !call.inputs[i]) continue;
        for (Literal& x : call.inputs[i]->values.arguments)
          x = shortest(as_stored(static_cast<double>(x), given->dtype), given->dtype);
      }
    }
  }

  const Spec& spec_;
  Prober& prober_;
};

}  // namespace

Shrunk shrink(const Case& failing, Prober& prober) {
  Shrinker shrinker(failing, prober);
  std::optional<Case> patterned;
  try {
    shrinker.simplify_structure();
    patterned = shrinker.best;
    shrinker.simplify_data();
  } catch (const OutOfTime&) {
    // The best so far still fails.
  }
  if (!patterned) return {shrinker.best, shrinker.best};
  // Many values that are no fewer than before would only make the id longer.
  const int64_t elements = shrinker.best.elements();
  const bool is_better =
      elements <= kFewLiterals || (elements <= kMostLiterals && elements < patterned->elements());
  return {*patterned, is_better ? shrinker.best : *patterned};
}

}  // namespace opconform

#include "harness/device/case_fitting.hpp"

#include <unordered_set>

#include "harness/case/case_id.hpp"
#include "harness/case/random.hpp"
#include "harness/generate/subsets.hpp"
#include "harness/generate/validity.hpp"
#include "harness/spec/names.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

/// In the units of cost_of. One fitted case may cost kMostCost. All together may cost kExtraCost,
/// plus kCostFactor times the cost of their originals.
constexpr int64_t kMostCost = 20'000'000;
constexpr int64_t kExtraCost = 2'000'000;
constexpr int64_t kCostFactor = 4;
/// Subsets are tried of at most this many numbers that may have to change with an extent. Any
/// further ones change only when all do.
constexpr size_t kMostCompanions = 6;

/// Changes one call until it is within a claim's limits.
class CallFitter {
 public:
  CallFitter(const Subject& subject, const Claim& claim, RandomKey key)
      : subject_(subject), spec_(*subject.spec), claim_(claim), limits_(claim.given()), key_(key) {}

  [[nodiscard]] std::optional<CallCase> fit(CallCase call) const {
    fit_attributes(call);
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (!call.inputs[i]) continue;
      fit_dtype(spec_.input_at(i), *call.inputs[i]);
      fit_rank(call.inputs[i]->shape);
    }
    for (const bool keeps_apart : {true, false}) {
      if (auto fitted = with_fitted_extents(call, keeps_apart)) return fitted;
    }
    return std::nullopt;
  }

 private:
  void fit_attributes(CallCase& call) const {
    for (const auto& [name, allowed] : claim_.attribute_values()) {
      const AttributeValue* value = call.attributes.find(name);
      if (value == nullptr || allowed.empty()) continue;
      std::string text;
      for (const std::string& item : split(attribute_text(*value), ',')) {
        text += text.empty() ? "" : ",";
        text += std::ranges::count(allowed, item) != 0 ? item : key_.with(name).pick(allowed);
      }
      if (!text.empty()) call.attributes.set(name, parse_attribute(*spec_.attribute(name), text));
    }
  }

  void fit_dtype(const InputSpec& input, Operand& operand) const {
    const auto named = claim_.operand_dtypes().find(input.name);
    if (named == claim_.operand_dtypes().end()) return;
    std::vector<DType> dtypes = named->second;
    std::erase_if(dtypes, [&](DType dtype) {
      return std::ranges::count(input.dtypes_in(subject_.dtype), dtype) == 0 &&
             std::ranges::count(input.mixed_dtypes, dtype) == 0;
    });
    if (dtypes.empty() || std::ranges::count(dtypes, operand.dtype) != 0) return;
    operand.dtype = key_.pick(dtypes);
    operand.wanted &= has_gradient(operand.dtype);
  }

  /// Axes are added and dropped at the front, as broadcasting does.
  void fit_rank(Shape& shape) const {
    while (std::ssize(shape) < limits_.min_rank) shape.insert(shape.begin(), 1);
    while (limits_.max_rank > 0 && std::ssize(shape) > limits_.max_rank) shape.erase(shape.begin());
  }

  /// With `keeps_apart`, short extents get different lengths. Rounding alone would give all short
  /// extents one length, and hide a mix-up of two of them.
  [[nodiscard]] int64_t fitted_extent(int64_t extent, bool is_last, bool keeps_apart) const {
    const int64_t step = is_last ? std::max<int64_t>(limits_.last_extent_multiple, 1) : 1;
    const int64_t most = limits_.max_extent > 0 ? limits_.max_extent : kMaxElements;
    const int64_t least = std::min(std::max<int64_t>(limits_.min_extent, 1), kMaxElements);
    if (extent >= least && extent <= most && extent % step == 0) return extent;
    int64_t steps = (std::max(extent, least) - 1) / step + 1;
    if (keeps_apart && extent < std::max(step, least)) steps += extent % 3;
    return std::min(steps, most / step) * step;
  }

  /// Sets the extents that are out of limits, and returns what each of their values became.
  std::map<int64_t, int64_t> fit_extents(CallCase& call, bool keeps_apart) const {
    std::map<int64_t, int64_t> changes;
    for (auto& input : call.inputs) {
      for (size_t axis = 0; input && axis < input->shape.size(); ++axis) {
        int64_t& extent = input->shape[axis];
        const int64_t within = fitted_extent(extent, axis + 1 == input->shape.size(), keeps_apart);
        if (within == extent) continue;
        changes[extent] = std::max(changes[extent], within);
        extent = within;
      }
    }
    return changes;
  }

  /// An extent that changes may need equal numbers to change with it, as the inner extents of a
  /// product do. The fewest that make the call valid again are changed.
  [[nodiscard]] std::optional<CallCase> with_fitted_extents(const CallCase& original,
                                                            bool keeps_apart) const {
    CallCase fitted = original;
    const std::map<int64_t, int64_t> changes = fit_extents(fitted, keeps_apart);
    const std::vector<Change> companions = changes_of_equal_numbers(original, changes);
    const size_t free = std::min(companions.size(), kMostCompanions);
    const std::vector<uint32_t> subsets = subsets_by_size(free);
    for (const uint32_t subset : subsets) {
      CallCase call = fitted;
      for (size_t i = 0; i < companions.size(); ++i) {
        if (i < free ? (subset >> i & 1) != 0 : subset == subsets.back()) companions[i](call);
      }
      if (is_valid_call(subject_, call)) return call;
    }
    return std::nullopt;
  }

  using Change = std::function<void(CallCase&)>;

  /// Later axes come first, since those are the ones that operands share most.
  [[nodiscard]] std::vector<Change> changes_of_equal_numbers(
      const CallCase& call, const std::map<int64_t, int64_t>& changes) const {
    std::vector<Change> found;
    for (size_t input = call.inputs.size(); input-- > 0;) {
      const Shape shape = call.inputs[input] ? call.inputs[input]->shape : Shape{};
      for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
        const size_t inner = shape.size() - 2 - axis;
        if (!changes.contains(shape[inner])) continue;
        found.emplace_back([input, inner, extent = changes.at(shape[inner])](CallCase& changed) {
          changed.inputs[input]->shape[inner] = extent;
        });
      }
    }
    for (const auto& [name, value] : call.attributes.entries()) {
      if (spec_.attribute(name)->type == AttributeType::axis) continue;
      AttributeValue other = value;
      std::span<int64_t> numbers;
      if (auto* one = std::get_if<int64_t>(&other)) numbers = {one, 1};
      if (auto* list = std::get_if<Shape>(&other)) numbers = *list;
      for (int64_t& number : numbers)
        number = changes.contains(number) ? changes.at(number) : number;
      if (other != value)
        found.emplace_back(
            [name = name, other](CallCase& changed) { changed.attributes.set(name, other); });
    }
    return found;
  }

  const Subject& subject_;
  const Spec& spec_;
  const Claim& claim_;
  const wire::Claim& limits_;
  RandomKey key_;
};

std::optional<Case> fit_case(const Case& test, const Claim& claim) {
  const auto is_fixed = [](const CallCase& call) {
    return call.copies > 1 || std::ranges::any_of(call.inputs, [](const auto& input) {
             return input && (input->values.pattern == "data" || element_count(input->shape) == 0);
           });
  };
  if (test.invalid || std::ranges::any_of(test.calls, is_fixed)) return std::nullopt;
  const CallFitter fitter(test.subject, claim, RandomKey().with(test.id));
  Case fitted{test.subject};
  try {
    for (const CallCase& call : test.calls) {
      std::optional<CallCase> within = fitter.fit(call);
      if (!within) return std::nullopt;
      fitted.calls.push_back(std::move(*within));
    }
  } catch (const InputError&) {
    return std::nullopt;  // The allowed items do not make a value of the attribute.
  }
  fitted.id = case_id(fitted);
  return claim.selects(fitted) ? std::optional(std::move(fitted)) : std::nullopt;
}

int64_t cost_of(const Case& test) {
  int64_t cost = 0;
  for (const CallCase& call : test.calls)
    cost += test.invalid ? 0 : cost_of(*test.subject.spec, call);
  return cost;
}

/// Limits can make cases far larger than those that they stand for. The costliest are dropped until
/// the rest fit the budget.
void keep_affordable(std::vector<Case>& cases, int64_t budget) {
  std::vector<int64_t> costs;
  costs.reserve(cases.size());
  for (const Case& test : cases) costs.push_back(cost_of(test));
  std::ranges::sort(costs);
  int64_t most = 0;
  for (size_t i = 0; i < costs.size() && budget > 0 && costs[i] <= kMostCost; budget -= costs[i++])
    most = costs[i];
  std::erase_if(cases, [&](const Case& test) { return cost_of(test) > most; });
}

}  // namespace

std::vector<Case> fit_to_limits(const std::vector<const Case*>& outside,
                                const std::vector<const Claim*>& claims) {
  std::vector<Case> cases;
  std::unordered_set<std::string> ids;
  int64_t budget = kExtraCost;
  for (size_t i = 0; i < outside.size(); ++i) {
    std::optional<Case> fitted;
    for (size_t turn = 0; turn < claims.size() && !fitted; ++turn)
      fitted = fit_case(*outside[i], *claims[(i + turn) % claims.size()]);
    if (!fitted) continue;
    budget += kCostFactor * cost_of(*outside[i]);
    if (ids.insert(fitted->id).second) cases.push_back(std::move(*fitted));
  }
  keep_affordable(cases, budget);
  return cases;
}

}  // namespace opconform

// Kernels choose their paths by size, and a bug in one path needs two or three things at once. So
// sizes, residues, attributes, layouts and values are covered in combination.

#include <algorithm>

#include "harness/generate/from_id.hpp"
#include "harness/generate/generators.hpp"
#include "harness/generate/largest_call.hpp"
#include "harness/generate/variations.hpp"

namespace opconform {
namespace {

/// What one call may cost, as bulk_cost_of counts it.
struct CostLimits {
  /// To show a triple and a pair of sizes, residues and attributes. Zero leaves the triples out.
  int64_t triple;
  int64_t pair;
  /// To show one of those with a layout or a pattern of values.
  int64_t varied;
  /// With every extent as large as it can be.
  int64_t largest;

  [[nodiscard]] CostLimits times(int64_t factor) const {
    return {triple * factor, pair * factor, varied * factor, largest * factor};
  }
};

constexpr CostLimits kOrdinaryLimits{40'000, 70'000, 20'000, 300'000};
/// For an op's first model form, and for its later ones.
constexpr CostLimits kModelLimits{2'200'000, 2'200'000, 150'000, 3'000'000};
constexpr CostLimits kLaterModelLimits{400'000, 1'000'000, 0, 3'000'000};
/// Gradients sum over most axes, so their slices can seldom repeat.
constexpr CostLimits kModelGradientLimits{600'000, 600'000, 80'000, 1'200'000};
constexpr CostLimits kLaterModelGradientLimits{100'000, 330'000, 0, 1'200'000};
constexpr int64_t kDeepFactor = 8;
constexpr int64_t kNegligibleCost = 4'000;

/// The dtypes that models compute in. An op that has none of them has its first.
bool is_model_dtype(const Subject& subject) {
  constexpr std::array kModelDTypes{DType::float16, DType::bfloat16, DType::float32, DType::int8};
  const Spec& spec = *subject.spec;
  // An op that only moves data treats the two halves alike.
  if (spec.op->moves_data && subject.dtype == DType::bfloat16) return false;
  // An op that has no float32 cell takes block formats, as models keep them in these two.
  if ((subject.dtype == DType::float8_e4m3fn || subject.dtype == DType::float4_e2m1fn) &&
      std::ranges::count(spec.dtypes, DType::float32) == 0)
    return true;
  const auto is_used = [&](DType dtype) { return std::ranges::count(kModelDTypes, dtype) != 0; };
  return std::ranges::any_of(spec.dtypes, is_used) ? is_used(subject.dtype)
                                                   : subject.dtype == spec.dtypes.front();
}

const ModelUse& models_of(const Generation& generation) {
  return generation.spec().models_in(generation.subject.direction);
}

class SizeCases {
 public:
  SizeCases(Generation& generation, const Form& form, CostLimits limits)
      : generation_(generation), form_(form), limits_(limits), space_(generation.subject, form) {}

  /// Dense calls on ordinary data, which is where the fast paths are.
  void cover_sizes() {
    Design design = design_of(space_, limits_.triple, limits_.pair);
    if (limits_.triple > 0) design.in_triples = design.leading_triples = space_.main_traits();
    design.in_pairs = design.leading_pairs = space_.main_traits() | space_.detailed_traits();
    add_cover(space_, design);
  }

  void cover_layouts_and_values() {
    // A special value hides much else, so it is not paired with the layouts.
    for (const bool with_values : {false, true}) {
      CallSpace one_kind = space_;
      TraitSet kind;
      for (Variations& factor :
           with_values ? std::vector<Variations>{value_variations(generation_.subject, form_)}
                       : layout_variations(generation_.subject, form_))
        kind |= one_kind.add_variations(std::move(factor));
      Design design = design_of(one_kind, 0, limits_.varied);
      design.in_pairs = one_kind.main_traits() | kind;
      design.leading_pairs = kind;
      add_cover(one_kind, design);
      for (const int64_t tail : {0, 5}) add_with_tiles(one_kind, tail);
    }
  }

  /// The layouts and dtypes that models pass have fast paths of their own.
  void cover_model_operands() {
    CallSpace varied = space_;
    Variations operands;
    for (const TraitsByInput& traits : models_of(generation_).operands) {
      CallSpace::Variation variation = with_traits(generation_.subject, traits);
      operands.push_back(generation_.is_backward()
                             ? with_telling_layouts(generation_.subject, std::move(variation))
                             : std::move(variation));
    }
    const TraitSet of_models = varied.add_variations(std::move(operands));
    Design design = design_of(varied, limits_.triple / 2, limits_.pair);
    design.in_triples = design.in_pairs = varied.main_traits() | of_models;
    design.leading_triples = design.leading_pairs = of_models;
    add_cover(varied, design);
  }

  [[nodiscard]] const CallSpace& space() const { return space_; }

  [[nodiscard]] std::optional<CallCase> largest(size_t turn, const GivenExtent& given = {}) const {
    return largest_call(space_, limits_.largest, generation_.key("largest").with(turn), given);
  }

 private:
  static Design design_of(const CallSpace& space, int64_t most_for_triple, int64_t most_for_pair) {
    return {.factors = space.factors(),
            .cost = [&space](const Levels& levels) { return space.cost(levels); },
            .most_for_triple = most_for_triple,
            .most_for_pair = most_for_pair,
            .negligible_cost = kNegligibleCost};
  }

  void add_cover(const CallSpace& space, const Design& design) {
    for (const Levels& levels : cover(design)) generation_.add(*space.call(levels));
  }

  /// Each variation alone, in a call whose free extents are all whole tiles and this tail.
  void add_with_tiles(const CallSpace& varied, int64_t tail) {
    Levels levels(varied.factors().size());
    for (const int64_t tile : {32, 16, 8}) {
      Shape exact;
      for (const CallSpace::Extent& one : varied.extents())
        exact.push_back(one.is_fixed ? one.usual : tile + tail);
      if (varied.cost(levels, exact).value_or(INT64_MAX) > limits_.varied) continue;
      for (size_t factor = space_.factors().size(); factor < levels.size(); ++factor) {
        while (++levels[factor] < varied.factors()[factor].size()) {
          if (const auto call = varied.call(levels, exact)) generation_.add(*call);
        }
        levels[factor] = 0;
      }
      return;
    }
  }

  Generation& generation_;
  const Form& form_;
  CostLimits limits_;
  CallSpace space_;
};

/// Each extent of models in a call that is large in all others too. The forms take turns.
void add_model_extents(const std::vector<SizeCases>& forms, Generation& generation) {
  const ModelUse& models = models_of(generation);
  size_t turn = generation.key("model extents").below(1 << 16);
  const auto add = [&](const std::string& symbol, int64_t extent, const TraitsByInput* values) {
    constexpr size_t kAttempts = 8;
    for (size_t attempt = 0; attempt < kAttempts; ++attempt, ++turn) {
      std::optional<CallCase> call =
          forms[turn % forms.size()].largest(turn, {symbol, extent, values != nullptr});
      if (!call || (values != nullptr && !with_traits(generation.subject, *values)(*call)))
        continue;
      generation.add(std::move(*call));
      ++turn;
      return;
    }
  };
  for (const auto& [symbol, extents] : models.extents) {
    for (const int64_t extent : extents) add(symbol, extent, nullptr);
  }
  for (const auto& [symbol, extents] : models.values_at) {
    for (const int64_t extent : extents) {
      for (const TraitsByInput& values : models.values) add(symbol, extent, &values);
    }
  }
}

void add_all_forms(Generation& generation, int64_t factor) {
  const Spec& spec = generation.spec();
  const ModelUse& models = models_of(generation);
  const bool has_model_forms = !models.forms.empty();
  // An op without forms for models has triples in one dtype, which other dtypes mostly share.
  const bool leads = generation.subject.dtype == DType::float32 ||
                     std::ranges::count(spec.dtypes, DType::float32) == 0;
  std::vector<SizeCases> for_models;
  for (const Form& form : has_model_forms ? models.forms : spec.forms) {
    const bool is_first = for_models.empty();
    CostLimits limits = kOrdinaryLimits;
    if (has_model_forms && generation.is_backward()) {
      limits = is_first ? kModelGradientLimits : kLaterModelGradientLimits;
    } else if (has_model_forms) {
      limits = is_first ? kModelLimits : kLaterModelLimits;
    } else if (factor == 1 && (!is_first || !leads || spec.op->elementwise)) {
      limits.triple = 0;
    }
    SizeCases& cases = for_models.emplace_back(generation, form, limits.times(factor));
    cases.cover_sizes();
    if (is_first) cases.cover_layouts_and_values();
    cases.cover_model_operands();
    if (const auto call = is_first || has_model_forms ? cases.largest(0) : std::nullopt)
      generation.add(*call);
  }
  add_model_extents(for_models, generation);
  // The reference could not afford the gradients of such a call.
  if (factor == 1 || generation.is_backward() || models.deep.empty()) return;
  if (const auto call = call_with_extents(for_models.front().space(), models.deep))
    generation.add(*call);
}

/// Models seldom compute in float64, int32 or int64, so those get only the cheaper combinations.
void add_few_sizes(Generation& generation) {
  const Spec& spec = generation.spec();
  if (bytes_of(generation.subject.dtype) < 4 || spec.op->elementwise || spec.op->moves_data) return;
  CostLimits limits = kOrdinaryLimits;
  limits.triple = kNegligibleCost;
  const ModelUse& models = models_of(generation);
  SizeCases cases(generation, models.forms.empty() ? spec.forms.front() : models.forms.front(),
                  limits);
  cases.cover_sizes();
  if (const auto call = cases.largest(0)) generation.add(*call);
}

void add_listed_cases(const std::vector<std::string>& ids, Generation& generation) {
  for (const std::string& id : ids) {
    Case test = parse_case_of(generation.spec(), id);
    if (test.subject.dtype == generation.subject.dtype &&
        test.subject.direction == generation.subject.direction)
      generation.made.push_back(std::move(test.calls));
  }
}

}  // namespace

void generate_sizes(Generation& generation) {
  const bool is_deep = generation.tier == Tier::deep;
  const bool is_for_models = is_model_dtype(generation.subject);
  if (generation.tier == Tier::smoke) return;
  // The base covers sizes in combination, so an extension does only with forms of its own for it.
  if (!generation.spec().is_extension() || !models_of(generation).forms.empty()) {
    if (is_for_models || is_deep) add_all_forms(generation, 1);
    if (!is_for_models) add_few_sizes(generation);
    if (is_deep && is_for_models) add_all_forms(generation, kDeepFactor);
  }
  // No model lets a long sum of bytes wrap.
  for (std::vector<CallCase>& calls : generation.made) {
    if (bulk_cost_of(generation.spec(), calls[0]) > kNegligibleCost)
      calls[0] = with_wide_result(generation.subject, calls[0]);
  }
  add_listed_cases(models_of(generation).cases, generation);
  if (is_deep) add_listed_cases(models_of(generation).deep_cases, generation);
}

}  // namespace opconform

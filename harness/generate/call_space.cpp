#include "harness/generate/call_space.hpp"

#include <algorithm>

#include "harness/spec/output_limits.hpp"

namespace opconform {
namespace {

/// The least extent of each size class: 1, small, one tile, several tiles, and long.
constexpr std::array<int64_t, 5> kSizeClasses{1, 2, 16, 64, 512};

enum class Residue { multiple_of_128, multiple_of_16, multiple_of_8, off_by_one, other };

/// Of each size class, the extents with each residue that it can have.
const Shape kExtents{1, 3, 8, 17, 24, 32, 48, 64, 127, 128, 129, 136, 160, 512, 513, 520, 544};

/// An attribute with more values than this takes part in pairs only.
constexpr size_t kMostValuesInTriples = 6;
constexpr size_t kMostValues = 24;

size_t size_class_of(int64_t extent) {
  return std::ranges::upper_bound(kSizeClasses, extent) - kSizeClasses.begin();
}

Residue residue_of(int64_t extent) {
  if (extent > 1 && (extent + 1) % 128 <= 2)
    return extent % 128 == 0 ? Residue::multiple_of_128 : Residue::off_by_one;
  return extent % 16 == 0  ? Residue::multiple_of_16
         : extent % 8 == 0 ? Residue::multiple_of_8
                           : Residue::other;
}

/// Two extents for "..." alone, so that it has rows and columns, and else one for each run.
Instance instance_of(const Subject& subject, const Form& form) {
  return Instance::with_runs_of(form.symbols().size() == 1 ? 2 : 1, subject, form);
}

std::vector<AttributeValue> covered_options(const Instance& instance,
                                            const AttributeSpec& attribute) {
  try {
    std::vector<AttributeValue> options = instance.options(attribute);
    options.resize(std::min(options.size(), kMostValues));
    return options;
  } catch (const InvalidCall&) {
    return {};  // The form's arithmetic has no value for these extents.
  }
}

/// Models reduce along the last axis, and leave other attributes at their defaults.
size_t usual_option(const AttributeSpec& attribute, const std::vector<AttributeValue>& options) {
  const AttributeValue usual = attribute.type == AttributeType::axes
                                   ? Shape{-1}
                                   : attribute.default_value.value_or(options.front());
  const auto found = std::ranges::find(options, usual);
  return found == options.end() ? 0 : found - options.begin();
}

}  // namespace

CallSpace::CallSpace(const Subject& subject, const Form& form)
    : subject_(subject), instance_(instance_of(subject, form)) {
  for (const Instance::Slot& slot : instance_.slots()) add_extent(slot, kExtents, false);
  for (const auto& [symbol, values] : form.extents) add_extent({symbol, 0}, values, true);
  const Spec& spec = *subject.spec;
  for (const AttributeSpec& attribute : spec.attributes) {
    const std::vector<AttributeValue> options = covered_options(instance_, attribute);
    if (options.size() < 2) continue;
    const size_t factor = add_plain_factor(
        options.size(), options.size() > kMostValuesInTriples ? detailed_traits_ : main_traits_);
    attribute_factors_[attribute.name] = factor;
    usual_attributes_[factor] =
        form.attributes.contains(attribute.name) ? 0 : usual_option(attribute, options);
  }
  for (const Form::Operand& operand : form.operands) {
    const InputSpec& input = spec.inputs[operand.input];
    const bool may_be_absent =
        input.optional && !spec.models_in(subject.direction).given.contains(input.name);
    const size_t count =
        (may_be_absent ? 1 : 0) +
        (operand.input == spec.cell_input ? 1 : input.dtypes_in(subject.dtype).size());
    if (count > 1 && !input.variadic)
      input_factors_[operand.input] = add_plain_factor(count, main_traits_);
  }
  if (const size_t ways = form.operands.size() * instance_.broadcast_rank(); ways > 0)
    broadcast_factor_ = add_plain_factor(1 + ways, main_traits_);
}

TraitSet CallSpace::new_trait() {
  TraitSet trait;
  if (traits_ < trait.size()) trait.set(traits_++);
  return trait;
}

size_t CallSpace::add_plain_factor(size_t levels, TraitSet& kind) {
  Factor& factor = factors_.emplace_back();
  while (factor.size() < levels) kind |= factor.emplace_back(Level{new_trait()}).traits;
  return factors_.size() - 1;
}

void CallSpace::add_extent(const Instance::Slot& slot, Shape values, bool is_fixed) {
  const int64_t usual = values.front();
  std::ranges::sort(values);
  std::map<size_t, TraitSet> classes;
  std::map<Residue, TraitSet> residues;
  const auto trait_in = [&](auto& known, auto key) {
    if (!known.contains(key)) main_traits_ |= known[key] = new_trait();
    return known[key];
  };
  Factor factor;
  for (const int64_t extent : values) {
    Level& level =
        factor.emplace_back(Level{.weight = static_cast<double>(std::max<int64_t>(extent, 1))});
    if (values.size() == 1) break;
    level.traits = trait_in(classes, size_class_of(extent));
    if (residue_of(extent) != Residue::other)
      level.traits |= trait_in(residues, residue_of(extent));
    if (!is_fixed) continue;
    const TraitSet exact = new_trait();
    detailed_traits_ |= exact;
    level.traits |= exact;
  }
  extents_.push_back({slot, factors_.size(), std::move(values), is_fixed, usual});
  factors_.push_back(std::move(factor));
}

TraitSet CallSpace::add_variations(std::vector<Variation> variations) {
  TraitSet traits;
  if (variations.empty()) return traits;
  Factor& factor = factors_[add_plain_factor(variations.size(), traits)];
  factor.insert(factor.begin(), Level{});
  variations_[factors_.size() - 1] = std::move(variations);
  return traits;
}

CallCase CallSpace::unchecked_call(const Levels& levels, const Shape& exact) const {
  const Spec& spec = *subject_.spec;
  Instance instance = instance_;
  for (size_t i = 0; i < extents_.size(); ++i)
    instance.set(extents_[i].slot,
                 exact.empty() ? extents_[i].values[levels[extents_[i].factor]] : exact[i]);
  if (broadcast_factor_ && levels[*broadcast_factor_] > 0) {
    const size_t way = levels[*broadcast_factor_] - 1;
    instance = instance.broadcasting(way / instance.broadcast_rank(),
                                     1U << way % instance.broadcast_rank(), 0);
  }
  CallCase call = instance.operands();
  for (const AttributeSpec& attribute : spec.attributes) {
    std::vector<AttributeValue> options = instance.options(attribute);
    const auto factor = attribute_factors_.find(attribute.name);
    if (!options.empty())
      call.attributes.set(attribute.name,
                          std::move(options[factor == attribute_factors_.end()
                                                ? 0
                                                : levels[factor->second] % options.size()]));
  }
  call.attributes = with_defaults(spec.attributes, call.attributes);
  for (const auto& [input, factor] : input_factors_) {
    const std::vector<DType> dtypes = spec.inputs[input].dtypes_in(subject_.dtype);
    if (levels[factor] >= dtypes.size()) {
      call.inputs[input].reset();
    } else {
      call.inputs[input]->dtype = dtypes[levels[factor]];
      call.inputs[input]->wanted &= has_gradient(call.inputs[input]->dtype);
    }
  }
  return call;
}

std::optional<CallCase> CallSpace::call(const Levels& levels, const Shape& exact) const {
  try {
    CallCase call = unchecked_call(levels, exact);
    for (const auto& input : call.inputs) {
      if (input) check_shape_limits(input->shape);
    }
    const OutputTypes outputs = subject_.spec->op->infer(call.signature());
    check_output_limits(outputs);
    const bool is_empty = std::ranges::all_of(
        outputs, [](const TensorType& output) { return std::ranges::count(output.shape, 0) != 0; });
    const bool wants_any =
        std::ranges::any_of(call.inputs, [](const auto& input) { return input && input->wanted; });
    if (is_empty ||
        (subject_.direction == Direction::backward &&
         (!wants_any || std::ranges::none_of(outputs, has_gradient, &TensorType::dtype))))
      return std::nullopt;
    for (const auto& [factor, variations] : variations_) {
      if (levels[factor] > 0 && !variations[levels[factor] - 1](call)) return std::nullopt;
    }
    return call;
  } catch (const InvalidCall&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<int64_t> CallSpace::cost(const Levels& levels, const Shape& exact) const {
  const std::optional<CallCase> made = call(levels, exact);
  return made ? std::optional(bulk_cost_of(*subject_.spec, *made)) : std::nullopt;
}

}  // namespace opconform

#include "reference/composition/folding.hpp"

#include "reference/evaluate.hpp"

namespace opconform {
namespace {

enum class Linearity { none, movement, addition, scaling, normalisation, products, reduction };

/// The roundings in the compute type that make a batch norm's scale and shift.
constexpr int64_t kRoundingsOfNormalisation = 8;

Linearity linearity_of(const Op& op, const Call& call) {
  const std::string_view name = std::string_view(op.name).substr(0, op.name.find('.'));
  if (name == "add" || name == "sub") return Linearity::addition;
  if (name == "mul" || name == "div") return Linearity::scaling;
  if (name == "batch_norm" && !call.attributes.flag("training")) return Linearity::normalisation;
  if (name == "matmul" || name == "addmm" || name.starts_with("conv")) return Linearity::products;
  if (name == "sum" || name == "mean" || name.find("avg_pool") != std::string_view::npos)
    return Linearity::reduction;
  return op.moves_data || name == "neg" ? Linearity::movement : Linearity::none;
}

/// The operand of a product or quotient that a smaller one, or a single number, scales.
std::optional<size_t> scaled_operand(const Op& op, const Call& call, int64_t count) {
  const auto is_scale = [&](size_t i) { return call.input(i).count() < count || count == 1; };
  if (is_scale(1)) return 0;
  return op.name == "mul" && is_scale(0) ? std::optional<size_t>(1) : std::nullopt;
}

Tensor magnitudes_in(Tensor tensor) {
  for (Ball& x : tensor.reals) x = std::abs(x.value);
  return tensor;
}

void widen_by(double share, const Tensor& magnitudes, Tensor& tensor) {
  for (size_t i = 0; i < tensor.reals.size(); ++i) {
    Ball& x = tensor.reals[i];
    const Ball magnitude = magnitudes.reals[i];
    if (!x.is_finite()) continue;
    x = magnitude.is_finite() ? Ball(x.value, x.radius + share * magnitude.value)
                              : unconstrained(x.value);
  }
}

}  // namespace

std::optional<Folding::Expansion> Folding::expand(const Step& step, const Call& signature,
                                                  const Value& result) const {
  const Linearity linearity = linearity_of(step.op, signature);
  const std::optional<size_t> scaled = linearity == Linearity::scaling
                                           ? scaled_operand(step.op, signature, result.count())
                                           : std::nullopt;
  const bool needs_licence =
      linearity == Linearity::reduction || (linearity == Linearity::scaling && !scaled);
  if (linearity == Linearity::none || (needs_licence && !reassociates_)) return std::nullopt;

  Expansion expansion{&step};
  const std::vector<ValueId> operands = composition_.operands(step, call_);
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto earlier = expansions_.find(operands[i]);
    const bool is_linear_in_it =
        i == 0 || (step.op.name != "div" && linearity != Linearity::normalisation);
    if (earlier == expansions_.end() || !is_linear_in_it) continue;
    const bool is_foldable =
        linearity == Linearity::products ? earlier->second.terms == 0 : scaled.value_or(i) == i;
    if (!is_foldable && !reassociates_) continue;
    expansion.through.push_back(operands[i]);
    expansion.terms += earlier->second.terms;
    expansion.has_bias |= earlier->second.has_bias;
  }
  const bool needs_earlier =
      linearity == Linearity::movement || (linearity == Linearity::addition && !reassociates_);
  if (needs_earlier && expansion.through.empty()) return std::nullopt;
  if (linearity == Linearity::products || linearity == Linearity::reduction) {
    const int64_t work = step.op.work ? step.op.work(signature) : signature.input(0).count();
    expansion.terms += work / result.count() + 1;
  }
  return expansion;
}

const Tensor& Folding::magnitudes_of(ValueId id) {
  Expansion& expansion = expansions_.at(id);
  if (expansion.magnitudes) return *expansion.magnitudes;
  const Step& step = *expansion.step;
  Call call = composition_.step_call(step, call_, [&](ValueId operand) {
    return std::ranges::count(expansion.through, operand) != 0 ? magnitudes_of(operand)
                                                               : magnitudes_in(values_[operand]);
  });
  // Whatever the op subtracts is to add to the magnitude.
  if (step.op.name == "sub" || step.op.name.starts_with("batch_norm")) {
    for (Ball& x : call.inputs[1]->reals) x = -x;
  }
  if (step.op.name == "addmm") {
    for (const char* factor : {"alpha", "beta"})
      call.attributes.set(factor, std::abs(call.attributes.real(factor)));
  }
  const Precision in_double{.figures = precision_.figures, .whole_range = true};
  return expansion.magnitudes.emplace(magnitudes_in(evaluate(step.op, call, in_double).results[0]));
}

void Folding::widen(const Step& step, const Precision& precision, Value& result) {
  if (!is_float(result.dtype) || result.count() == 0) return;
  const Call signature = composition_.step_call(
      step, call_, [&](ValueId id) { return Tensor::placeholder(values_[id]); });
  std::optional<Expansion> found = expand(step, signature, result);
  if (!found) return;
  const ValueId id = step.results.front();
  Expansion& expansion = expansions_[id] = std::move(*found);
  const Linearity linearity = linearity_of(step.op, signature);
  const bool had_bias = expansion.has_bias;
  expansion.has_bias |= linearity == Linearity::addition || linearity == Linearity::normalisation ||
                        (linearity == Linearity::products && signature.has(2));
  // A divisor may be replaced by its reciprocal, which is rounded.
  if (linearity == Linearity::movement || (expansion.through.empty() && step.op.name != "div"))
    return;

  const ArithmeticScope scope(precision);
  const bool rounds_constants = linearity != Linearity::addition || had_bias || reassociates_;
  const double stored = rounds_constants ? format_of(precision.storage).epsilon / 2 : 0;
  const int64_t roundings =
      expansion.terms + (linearity == Linearity::normalisation ? kRoundingsOfNormalisation : 0);
  const double share = stored + static_cast<double>(roundings) * current_arithmetic.sum.relative;
  expansion.share_of_copies = share - stored + format_of(precision.storage).epsilon / 2;
  if (linearity != Linearity::addition || reassociates_) expansion.share_in_gradients = share;
  widen_by(share, magnitudes_of(id), result);
}

void Folding::widen_cotangent(const Step& step, Tensor& cotangent) const {
  const auto found = expansions_.find(step.results.front());
  if (found != expansions_.end() && found->second.share_in_gradients > 0)
    widen_by(found->second.share_in_gradients, magnitudes_in(cotangent), cotangent);
}

size_t Folding::widen_uses(ValueId id, std::vector<Tensor>& gradients) const {
  size_t copies = 0;
  for (const auto& [reader, expansion] : expansions_) {
    if (gradients.size() < 2 || expansion.share_of_copies == 0 ||
        std::ranges::count(expansion.through, id) == 0)
      continue;
    for (Tensor& one : gradients) widen_by(expansion.share_of_copies, magnitudes_in(one), one);
    ++copies;
  }
  return copies;
}

std::optional<Value> Folding::folded_operand(const Step& step, ValueId operand) const {
  const auto found = expansions_.find(step.results.front());
  if (found == expansions_.end() || found->second.share_in_gradients == 0 ||
      std::ranges::count(found->second.through, operand) == 0)
    return std::nullopt;
  Value value = values_[operand];
  widen_by(found->second.share_in_gradients, expansions_.at(operand).magnitudes.value(), value);
  return value;
}

}  // namespace opconform

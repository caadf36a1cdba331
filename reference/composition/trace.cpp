#include "reference/composition/trace.hpp"

#include "reference/numbers/accumulators.hpp"

namespace opconform {
namespace {

/// The dtype of the first input that is a float.
std::optional<DType> float_dtype_of(const Call& call) {
  for (const auto& input : call.inputs) {
    if (input && is_float(input->dtype)) return input->dtype;
  }
  return std::nullopt;
}

bool overrides_dtypes(const Precision& precision, const Call& call) {
  const auto is_double = [](const auto& input) { return input && input->dtype == DType::float64; };
  return precision.storage == DType::float64 && float_dtype_of(call) &&
         std::ranges::none_of(call.inputs, is_double);
}

/// Gradient formulas are bounded for cotangents of order one. A far smaller one may underflow in
/// a product with an operand, before a division brings it back.
void allow_for_underflow(Tensor& cotangent) {
  constexpr double kSmallestOperand = 0x1p-30;
  const FloatFormat& format = format_of(compute_type(cotangent.dtype));
  const bool flushes = current_arithmetic.precision.relaxations.has(Relaxation::flush_subnormals);
  for (Ball& g : cotangent.reals) {
    if (!g.is_exactly(0) && g.reach() * kSmallestOperand < format.smallest_normal)
      g.radius += (flushes ? format.smallest_normal : format.smallest()) / kSmallestOperand;
  }
}

}  // namespace

Trace::Trace(const Composition& composition, const Call& call)
    : composition_(composition),
      call_(call),
      in_double_(overrides_dtypes(precision_, call)),
      values_(composition.first_input),
      outputs_(composition.outputs.size()) {
  for (const auto& input : call.inputs) values_.emplace_back(Result{input.value_or(Tensor{})});
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i] = values_[composition.outputs[i]];
  for (const Step& step : composition.steps) {
    InexactCall step_call = call_of(step);
    step_call.random = random_operands_of(step);
    const bool signed_zeros =
        step.op.signed_zeros && std::ranges::all_of(step_call.values, [](const Value* value) {
          return value == nullptr || value->signed_zeros;
        });
    const Precision precision = precision_of(step, step_call);
    std::vector<Value> results = evaluate_step(step, step_call, precision);
    if (composition.may_be_folded || precision.relaxations.has(Relaxation::reassociate))
      folding_.widen(step, precision, results.front());
    for (size_t i = 0; i < results.size(); ++i) {
      const auto output = std::ranges::find(composition.outputs, step.results[i]);
      if (output != composition.outputs.end())
        outputs_[output - composition.outputs.begin()] = results[i];
      results[i].signed_zeros =
          signed_zeros && !precision_.relaxations.has(Relaxation::unsigned_zero);
      store(results[i]);
      values_[step.results[i]] = std::move(results[i]);
    }
  }
}

InexactCall Trace::call_of(const Step& step) const {
  InexactCall made{composition_.step_call(
      step, call_, [&](ValueId id) -> const Tensor& { return values_[id]; })};
  for (const ValueId id : composition_.operands(step, call_))
    made.values.push_back(id == kNoValue ? nullptr : &values_[id]);
  return made;
}

RandomOperands Trace::random_operands_of(const Step& step) const {
  RandomOperands random;
  const std::vector<ValueId> operands = composition_.operands(step, call_);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] != kNoValue && operands[i] >= composition_.first_input &&
        call_.random.has_input(operands[i] - composition_.first_input) &&
        readers_of(operands[i]) == 1)
      random.add_input(i);
  }
  return random;
}

int64_t Trace::readers_of(ValueId id) const {
  int64_t readers = 0;
  for (const Step& step : composition_.steps)
    readers += std::ranges::count(composition_.operands(step, call_), id);
  return readers;
}

Precision Trace::precision_of(const Step& step, const Call& call) const {
  Precision precision = precision_;
  precision.storage = storage_of(float_dtype_of(call).value_or(step.op.infer(call)[0].dtype));
  precision.whole_range &= step.whole_range;
  return precision;
}

void Trace::store(Tensor& tensor) const {
  const bool finite_only = precision_.relaxations.has(Relaxation::finite_math);
  for (Ball& x : tensor.reals) {
    x = finite_only && !x.is_finite() ? unconstrained(x.value)
                                      : through_storage(x, storage_of(tensor.dtype));
  }
}

void Trace::outputs(Answer& answer) const { answer.results = outputs_; }

Tensor Trace::total(std::vector<Tensor> terms, const TensorType& type) const {
  if (terms.size() == 1) return std::move(terms.front());
  Tensor total = Tensor::zeros(type);
  if (terms.empty()) return total;
  for (Tensor& term : terms) store(term);
  // Each partial sum may be stored too, as it is by a framework's autograd.
  const FloatFormat& format = format_of(storage_of(type.dtype));
  for (size_t i = 0; i < total.reals.size(); ++i) {
    Sum<> sum;
    Ball partial(0, format.smallest());
    for (const Tensor& term : terms) {
      sum.add(term.reals[i]);
      partial.value += term.reals[i].reach();
    }
    total.reals[i] = sum.total();
    if (terms.size() > 2 && total.reals[i].is_finite()) {
      total.reals[i].radius += static_cast<double>(terms.size() - 2) *
                               through_storage(partial, storage_of(type.dtype)).radius;
    }
  }
  return total;
}

void Trace::gradients(const std::vector<Tensor>& cotangents, Answer& gradients) const {
  std::vector<std::vector<Tensor>> terms(values_.size());
  for (size_t i = 0; i < cotangents.size(); ++i) {
    if (is_float(cotangents[i].dtype)) terms[composition_.outputs[i]].push_back(cotangents[i]);
  }
  for (auto step = composition_.steps.rbegin(); step != composition_.steps.rend(); ++step) {
    if (!step->op.backward ||
        std::ranges::all_of(step->results, [&](ValueId id) { return terms[id].empty(); }))
      continue;
    InexactCall call = call_of(*step);
    // A cotangent that came through later steps depends on this step's inputs.
    if (std::ranges::all_of(step->results, [&](ValueId id) { return readers_of(id) == 0; })) {
      call.random = random_operands_of(*step);
      call.random.cotangents = call_.random.cotangents;
    }
    if (!float_dtype_of(call)) continue;
    const size_t copies = folding_.widen_uses(step->results.front(), terms[step->results.front()]);
    std::vector<Tensor> upstream;
    for (const ValueId id : step->results)
      store(upstream.emplace_back(total(std::move(terms[id]), values_[id])));
    std::ranges::for_each(upstream, allow_for_underflow);
    folding_.widen_cotangent(*step, upstream.front());
    const std::vector<ValueId> operands = composition_.operands(*step, call_);
    std::vector<std::optional<Value>> folded(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      folded[i] = folding_.folded_operand(*step, operands[i]);
      if (!folded[i]) continue;
      call.inputs[i] = *folded[i];
      call.values[i] = &*folded[i];
    }
    std::vector<Value> found = differentiate_step(*step, call, upstream, precision_of(*step, call));
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!call.has(i) || !is_float(call.input(i).dtype)) continue;
      std::vector<Tensor>& uses = terms[operands[i]];
      uses.push_back(std::move(found[i]));
      // Each copy of the step adds a term, and so a rounding, to that operand's gradient.
      uses.resize(uses.size() + copies, copies > 0 ? Tensor::zeros(call.input(i)) : Tensor{});
    }
  }
  for (size_t input = 0; input < call_.inputs.size(); ++input) {
    std::vector<Tensor>& uses = terms[composition_.first_input + input];
    if (!uses.empty()) gradients.results[input] = {total(std::move(uses), call_.input(input))};
  }
}

}  // namespace opconform

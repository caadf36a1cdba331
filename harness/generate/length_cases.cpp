#include "harness/generate/length_cases.hpp"

#include <algorithm>
#include <utility>

#include "harness/data/inputs.hpp"
#include "reference/evaluate.hpp"

namespace opconform {
namespace {

/// Gives `first` to the first data input that is long, and `others` to the other long ones.
CallCase with_long_values(const Spec& spec, CallCase call, int64_t length, Values first,
                          const Values& others) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    auto& input = call.inputs[i];
    if (input && spec.input_at(i).role == Role::data && is_long(input->shape, length))
      input->values = std::exchange(first, others);
  }
  return call;
}

}  // namespace

void LengthCases::add_one(int64_t length) {
  const std::optional<CallCase> call = axis_.at(length);
  if (!call) return;
  const RandomKey key = key_.with(length);
  const CallCase laid_out = key.with("layout").below(4) == 0 ? with_some_layout(*call, key) : *call;
  if (length > kLong) return add_long_case(laid_out, length);
  const int64_t turn = key.with("values").below(length > kEveryLengthTo ? 8 : 16);
  generation_.add(sums_over(*call, length) && turn < 7 ? with_sum_values(laid_out, length, turn)
                                                       : laid_out);
}

void LengthCases::add_with_all_values(int64_t length) {
  const std::optional<CallCase> call = axis_.at(length);
  if (!call) return;
  generation_.add(*call);
  for (int64_t turn = 0; turn < 7 && sums_over(*call, length); ++turn)
    generation_.add(with_sum_values(*call, length, turn));
  if (spec_.op->elementwise) return;
  generation_.add(with_long_values(spec_, *call, length, {"wide"}, {"wide"}));
  if (!axis_.is_row()) return;
  // Long rows take other paths, which have to cope with all values too.
  for (const char* pattern : {"hard", "sprinkled"})
    generation_.add(with_long_values(spec_, *call, length, {pattern}, {}));
  if (is_float(generation_.subject.dtype))
    generation_.add(with_long_values(spec_, *call, length, {"spot", {1, kNaN}}, {}));
}

void LengthCases::add_longest(int64_t top, bool thick) {
  for (int64_t length = top; length > kEveryLengthTo; length = length / 2 + 1) {
    if (const std::optional<CallCase> call = axis_.at(length, thick))
      return add_long_case(*call, length);
  }
}

void LengthCases::add_thick() {
  constexpr int64_t kMostCost = 110'000;
  for (int64_t length = 32'769; length > kEveryLengthTo; length = length / 2 + 1) {
    const std::optional<CallCase> call = axis_.at(length, true);
    if (call && cost_of(spec_, *call) <= kMostCost) return generation_.add(*call);
  }
}

bool LengthCases::has_long_output(const CallCase& call, int64_t length) const {
  return is_long(spec_.op->infer(call.signature())[0].shape, length);
}

bool LengthCases::sums_cotangent(const CallCase& call, int64_t length) const {
  return std::ranges::any_of(call.inputs,
                             [&](const auto& input) {
                               return input && input->wanted && !is_long(input->shape, length);
                             }) &&
         has_long_output(call, length);
}

bool LengthCases::sums_over(const CallCase& call, int64_t length) const {
  // Windows and groups fold an extent that the output still has.
  const bool may_fold = axis_.is_folded() || !(spec_.op->elementwise || spec_.op->moves_data);
  return may_fold || sums_cotangent(call, length);
}

CallCase LengthCases::with_some_layout(const CallCase& call, RandomKey key) const {
  if (call.inputs.empty()) return call;
  const std::vector<Layout> layouts = layouts_for(call.inputs[spec_.cell_input]->shape, true, key);
  return layouts.empty() ? call : with_layout(generation_.subject, call, key.pick(layouts));
}

CallCase LengthCases::with_sum_values(CallCase call, int64_t length, int64_t turn) const {
  if (turn == 0) {
    const bool in_cotangent = sums_cotangent(call, length);
    if (generation_.is_backward()) call.cotangent_values = {in_cotangent ? "cancelling" : "whole"};
    return with_long_values(spec_, with_values(spec_, call, {"whole"}), length,
                            {in_cotangent ? "mirrored" : "cancelling"}, {"mirrored"});
  }
  if (turn == 1) return with_few_terms(call, length);
  const std::array<Values, 5> others{
      {{"positive"}, {"constant"}, {"shifted"}, {"units"}, {"spike", {length < kLong ? 0.5 : 1}}}};
  const Values& values = others.at(turn - 2);
  if (generation_.is_backward()) call.cotangent_values = {turn < 4 ? "positive" : "sparse"};
  return with_long_values(spec_, call, length, values, turn < 4 ? values : Values{});
}

CallCase LengthCases::with_few_terms(CallCase call, int64_t length) const {
  if (sums_cotangent(call, length)) {
    call.cotangent_values = {"rare", {0}};
    return call;
  }
  return with_long_values(spec_, call, length, {"rare", {zero_absorbs() ? 1.0 : 0.0}}, {});
}

bool LengthCases::zero_absorbs() const {
  if (zero_absorbs_) return *zero_absorbs_;
  zero_absorbs_ = false;
  constexpr int64_t kLength = 1025;
  const std::optional<CallCase> call = axis_.at(kLength);
  if (!call || !axis_.is_folded()) return false;
  const auto output_is_zero = [&](const Values& values) {
    const Subject& subject = generation_.subject;
    const Call data = make_call(subject, with_long_values(spec_, *call, kLength, values, {}), 0);
    const Result output = evaluate(*spec_.op, data, spec_.precision(subject.dtype)).results[0];
    int64_t zeros = 0;
    for (int64_t i = 0; i < output.count(); ++i) zeros += output.number(i) == 0 ? 1 : 0;
    return 8 * zeros > 7 * output.count();
  };
  zero_absorbs_ = output_is_zero({"rare", {0}}) && !output_is_zero({"units"});
  return *zero_absorbs_;
}

void LengthCases::add_long_case(const CallCase& call, int64_t length) {
  if (axis_.is_folded() && spec_.op->infer(call.signature())[0].dtype == DType::boolean) {
    for (const Literal background : {0, 1})
      generation_.add(with_long_values(spec_, call, length, {"lone", {background}}, {}));
  } else if (axis_.is_folded() || sums_cotangent(call, length)) {
    generation_.add(with_few_terms(call, length));
    if (zero_absorbs()) generation_.add(call);
  } else {
    generation_.add(call);
  }
}

}  // namespace opconform

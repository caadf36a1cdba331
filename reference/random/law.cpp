#include "reference/random/law.hpp"

#include <fmt/format.h>

#include <memory>

#include "reference/random/independence.hpp"
#include "reference/random/tail_bounds.hpp"

namespace opconform::draws {
namespace {

int64_t seed_of(const Call& call) { return call.attributes.integer(kSeedAttribute); }

bool rules_out_constants(const Law& law) { return law.chance_of_constant <= std::exp(-kSurprise); }

bool is_constant(const Tensor& got) {
  return std::ranges::all_of(got.reals, [&](Ball x) { return x.value == got.reals[0].value; }) &&
         std::ranges::all_of(got.integers,
                             [&](Integer x) { return x.value == got.integers[0].value; });
}

/// The tests whose messages say most come first.
Complaint first_complaint(const Law& law, const Sample& sample, const Shape& shape) {
  if (auto complaint = test_repeats(sample)) return complaint;
  if (auto complaint = test_totals(sample)) return complaint;
  for (const Quantiles& quantiles : sample.quantiles) {
    if (auto complaint = test_fit(quantiles, law.slack)) return complaint;
    if (auto complaint = test_lags(quantiles, law.slack, shape)) return complaint;
    if (auto complaint = test_groups(quantiles, law.slack, shape.empty() ? 1 : shape.back()))
      return complaint;
  }
  return std::nullopt;
}

Violations judge_one_call(const Law& law, int64_t seed, const Tensor& got) {
  Sample sample(seed, law.orders, got.count());
  Violations violations = law.read(got, sample);
  if (!violations.empty()) return violations;
  if (rules_out_constants(law) && is_constant(got))
    return {impossible_draw(got, 0, "and so did every other element")};
  if (const Complaint complaint = first_complaint(law, sample, got.shape))
    return {{{}, fmt::format("is the first of {} draws, {}", sample.size(), *complaint)}};
  return {};
}

bool differ_only_in_seed(const Call& one, const Call& other) {
  Attributes reseeded = other.attributes;
  reseeded.set(kSeedAttribute, seed_of(one));
  const auto same = [](const std::optional<Tensor>& x, const std::optional<Tensor>& y) {
    return x && y ? TensorType(*x) == TensorType(*y) && encode(*x) == encode(*y) : !x && !y;
  };
  return reseeded == one.attributes && std::ranges::equal(one.inputs, other.inputs, same);
}

/// The last call of a case takes together the draws of all calls like it, one for each seed.
Violations judge_across_seeds(const Law& law, const CaseResults& results) {
  if (results.arguments.size() < 2 || results.index + 1 != results.arguments.size()) return {};
  const Call& own = *results.arguments.back();
  std::set<int64_t> seeds;
  std::vector<const Tensor*> parts;
  for (size_t i = 0; i < results.arguments.size(); ++i) {
    const Call& other = *results.arguments[i];
    if (results.calls[i] != nullptr && !seeds.contains(seed_of(other)) &&
        differ_only_in_seed(own, other)) {
      seeds.insert(seed_of(other));
      parts.push_back(&results.calls[i]->front());
    }
  }
  if (parts.size() < 2) return {};
  Shape shape = results.own.front().shape;
  shape.insert(shape.begin(), std::ssize(parts));
  Sample sample(seed_of(own), law.orders, element_count(shape));
  for (const Tensor* part : parts) {
    // A call with impossible values has been blamed for them.
    if (TensorType(*part) != results.own.front() || !law.read(*part, sample).empty()) return {};
  }
  const Complaint complaint = first_complaint(law, sample, shape);
  if (!complaint) return {};
  return {{{},
           fmt::format("belongs to calls with {} seeds, whose results of size {} make {} draws, {}",
                       parts.size(), parts.front()->count(), sample.size(), *complaint)}};
}

/// Outside the law's range, if the dtype has such a value.
int64_t poison_of(const Law& law, DType dtype) {
  if (is_float(dtype)) return 0;
  const int64_t usual = wrap(static_cast<int64_t>(0xa5a5a5a5a5a5a5a5), dtype);
  for (const int64_t value : {usual, lowest_integer(dtype), highest_integer(dtype)}) {
    if (value < law.lowest || value > law.highest) return value;
  }
  return usual;
}

}  // namespace

Violation impossible_draw(const Tensor& got, int64_t position, std::string_view why) {
  return {{0, position}, fmt::format("got {}, {}", describe_element(got, position), why)};
}

void judge_by(Law law, const Call& call, Answer& answer) {
  Result& result = answer.results.front();
  const int64_t count = result.count();
  result.judged_by_check = true;
  result.drawn = {
      .poison = poison_of(law, result.dtype),
      .resolution = count == 0 ? 0 : std::min(law.slack.most() + resolution_of(count), 1.0)};
  const bool constrains = count == 0 || law.is_nearly_forced || rules_out_constants(law);
  auto run = [law = std::make_shared<const Law>(std::move(law)), type = TensorType(result),
              seed = seed_of(call)](const CaseResults& results) {
    const Tensor& got = results.own.front();
    // A gradient that is not wanted has another type.
    if (TensorType(got) != type || got.count() == 0) return CheckResult{};
    Violations violations = judge_one_call(*law, seed, got);
    return CheckResult{violations.empty() ? judge_across_seeds(*law, results)
                                          : std::move(violations)};
  };
  answer.checks.push_back({.constrains = constrains, .run = std::move(run)});
}

}  // namespace opconform::draws

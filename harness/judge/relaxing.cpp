#include "harness/judge/relaxing.hpp"

#include <memory>
#include <utility>

#include "reference/influence.hpp"
#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

bool is_about_types(const Discrepancies& found) { return !found.empty() && !found.front().place; }

/// The call as a device that reads subnormals as zero sees it, if that is any different.
std::optional<Call> with_subnormals_flushed(Call call) {
  bool changed = false;
  for (auto& input : call.inputs) {
    if (!input) continue;
    for (Ball& x : input->reals) {
      if (x.value == 0 || !(std::abs(x.value) < format_of(input->dtype).smallest_normal)) continue;
      x = std::copysign(0.0, x.value);
      changed = true;
    }
  }
  return changed ? std::optional(std::move(call)) : std::nullopt;
}

/// An element is wrong only if it is wrong for both readings of the inputs.
Discrepancies wrong_in_both(Discrepancies first, const Discrepancies& second) {
  if (is_about_types(first) || is_about_types(second))
    return is_about_types(first) && !is_about_types(second) ? second : first;
  const PlaceSet places(second);
  std::erase_if(
      first, [&](const Discrepancy& discrepancy) { return !places.contains(*discrepancy.place); });
  return first;
}

/// Drops the discrepancies of outputs that depend on, or are, a value the device makes no promise
/// about.
void forgive_outside_promise(const DecodedCall& decoded, const Answer& answer,
                             Relaxations relaxations, Discrepancies& found) {
  const bool finite_only = relaxations.has(Relaxation::finite_math);
  const bool narrow = relaxations.has(Relaxation::int64_as_int32);
  if (found.empty() || !(finite_only || narrow) || decoded.subject.direction == Direction::backward)
    return;
  const auto too_wide = [&](const Tensor& tensor, int64_t i) {
    return narrow && tensor.dtype == DType::int64 &&
           wrap(tensor.integers[i].value, DType::int32) != tensor.integers[i].value;
  };
  const auto outside = [&](const Tensor& tensor, int64_t i) {
    return too_wide(tensor, i) || (finite_only && !std::isfinite(tensor.number(i)));
  };
  const Op& op = *decoded.subject.spec->op;
  const Call& call = decoded.prepared.call;
  if (std::ranges::count(op.infer(call)[0].shape, kDataDependent) != 0) {
    if (Influence(op, call, 1).outputs_reached_by(outside)[0] != 0)
      std::erase_if(found, [](const Discrepancy& d) {
        return d.kind == Kind::shape || d.kind == Kind::value;
      });
    return;
  }
  const Marks reached =
      Influence(op, call, total_count(answer.results)).outputs_reached_by(outside);
  std::erase_if(found, [&](const Discrepancy& d) {
    return d.place && (d.kind != Kind::unwritten || kind_if_written(d, decoded)) &&
           (reached[flat_position(answer.results, *d.place)] != 0 ||
            too_wide(answer.results[d.place->result], d.place->position));
  });
}

/// The right results of one call under some relaxations.
class RelaxedAnswer {
 public:
  /// Borrows the subject and the prepared call of `decoded`.
  RelaxedAnswer(const DecodedCall& decoded, Relaxations relaxations)
      : subject_(decoded.subject),
        prepared_(decoded.prepared),
        relaxations_(relaxations),
        answer_(answer_for(subject_, prepared_.call, prepared_.cotangents, relaxations)) {}

  [[nodiscard]] Relaxations relaxations() const { return relaxations_; }

  [[nodiscard]] Discrepancies refusals(const DecodedCall& decoded) {
    Discrepancies found = refusals_with_true_inputs(decoded);
    if (found.empty() || !with_flushed_inputs()) return found;
    return wrong_in_both(std::move(found), compare(decoded, *flushed_, relaxations_));
  }

  [[nodiscard]] Discrepancies refusals_with_true_inputs(const DecodedCall& decoded) const {
    Discrepancies found = compare(decoded, answer_, relaxations_);
    forgive_outside_promise(decoded, answer_, relaxations_, found);
    return found;
  }

 private:
  const std::optional<Answer>& with_flushed_inputs() {
    if (!relaxations_.has(Relaxation::flush_subnormals) || std::exchange(has_flushed_, true))
      return flushed_;
    if (const std::optional<Call> call = with_subnormals_flushed(prepared_.call))
      flushed_ = answer_for(subject_, *call, prepared_.cotangents, relaxations_);
    return flushed_;
  }

  const Subject& subject_;
  const PreparedCall& prepared_;
  Relaxations relaxations_;
  Answer answer_;
  std::optional<Answer> flushed_;
  bool has_flushed_ = false;
};

/// The answer under these relaxations, if there are any and it refuses nothing.
std::unique_ptr<RelaxedAnswer> accepting(const DecodedCall& decoded, Relaxations relaxations) {
  if (relaxations.empty()) return nullptr;
  auto answer = std::make_unique<RelaxedAnswer>(decoded, relaxations);
  return answer->refusals(decoded).empty() ? std::move(answer) : nullptr;
}

bool is_zero(const Answer& answer, const PreparedCall& prepared, bool flushes) {
  for (size_t index = 0; index < prepared.poison.size(); ++index) {
    const Result& result = answer.results[index];
    const auto vanishes = [&](Ball x) {
      const FloatFormat& format = format_of(result.dtype);
      return !std::isfinite(format.round(x.value)) ||
             (flushes ? std::abs(x.value) < format.smallest_normal : format.round(x.value) == 0);
    };
    if (prepared.poison[index] &&
        (!std::ranges::all_of(result.reals, vanishes) ||
         std::ranges::any_of(result.integers, [](Integer x) { return x.value != 0; })))
      return false;
  }
  return true;
}

bool is_finite(const Answer& answer) {
  return std::ranges::all_of(answer.results, [](const Result& result) {
    return std::ranges::all_of(result.reals, [](Ball x) { return std::isfinite(x.value); });
  });
}

/// Whether a sound device gives zeros for all its finite values. Only a strict answer is centred on
/// the true values.
bool should_be_zero(const DecodedCall& decoded, Relaxations relaxations) {
  const PreparedCall& prepared = decoded.prepared;
  const bool flushes = relaxations.has(Relaxation::flush_subnormals);
  if (is_zero(prepared.answer, prepared, flushes)) return true;
  const auto flushed = flushes ? with_subnormals_flushed(prepared.call) : std::nullopt;
  return flushed &&
         is_zero(answer_for(decoded.subject, *flushed, prepared.cotangents, {}), prepared, true);
}

DecodedCall with_zeros(DecodedCall decoded) {
  for (size_t index = 0; index < decoded.actual.size(); ++index) {
    if (decoded.has_result(index)) decoded.actual[index] = Tensor::zeros(decoded.actual[index]);
  }
  return decoded;
}

/// Among the elements that only a relaxation accepts, finds those where it would accept zero as
/// well, and those that it accepts only for flushed inputs.
std::vector<Place> freed_among(const Discrepancies& strict, const PlaceSet& wrong,
                               const PlaceSet& wrong_for_true_inputs,
                               const PlaceSet& wrong_as_zeros) {
  std::vector<Place> freed;
  for (const Discrepancy& discrepancy : strict) {
    const std::optional<Place>& place = discrepancy.place;
    if (place && !wrong.contains(*place) &&
        (!wrong_as_zeros.contains(*place) || wrong_for_true_inputs.contains(*place)))
      freed.push_back(*place);
  }
  return freed;
}

/// The discrepancies of a result that is within the strict bound, but less accurate than the device
/// declares.
Discrepancies broken_promises(const DecodedCall& decoded, Relaxations declared) {
  Discrepancies found = RelaxedAnswer(decoded, declared).refusals(decoded);
  if (!found.empty() && found.front().text.empty())
    found.front().text = "is within the strict bound, but not as accurate as the device declares";
  return found;
}

}  // namespace

Relaxed relax(const DecodedCall& decoded, Discrepancies strict, Relaxations declared) {
  declared = declared.without(Relaxation::nondeterministic);
  if (strict.empty() && declares_tighter(declared, decoded.subject.spec->figures))
    return {.remaining = broken_promises(decoded, declared),
            .constrains = decoded.prepared.constrains};
  if (strict.empty() || declared.empty())
    return {.remaining = std::move(strict), .constrains = decoded.prepared.constrains};

  // What passes without the first relaxation passes with it, which saves one answer.
  const std::vector<Relaxation> members = declared.members();
  std::unique_ptr<RelaxedAnswer> answer = accepting(decoded, declared.without(members.front()));
  Relaxed relaxed;
  if (!answer) {
    answer = std::make_unique<RelaxedAnswer>(decoded, declared);
    relaxed.remaining = answer->refusals(decoded);
  }
  if (relaxed.remaining.empty()) {
    for (const Relaxation candidate : std::span(members).subspan(1)) {
      if (auto tighter = accepting(decoded, answer->relaxations().without(candidate)))
        answer = std::move(tighter);
    }
    relaxed.needed = answer->relaxations();
  }
  const Discrepancies wrong_as_zeros = answer->refusals(with_zeros(decoded));
  // That a NaN has to stay one says nothing of the numbers beside it.
  const bool binds_a_number = std::ranges::any_of(
      wrong_as_zeros, [](const Discrepancy& d) { return d.kind != Kind::special_value; });
  relaxed.constrains =
      decoded.prepared.constrains &&
      (binds_a_number || ((!wrong_as_zeros.empty() || is_finite(decoded.prepared.answer)) &&
                          should_be_zero(decoded, answer->relaxations())));
  const bool may_misread = answer->relaxations().has(Relaxation::flush_subnormals);
  relaxed.freed = freed_among(
      strict, PlaceSet(relaxed.remaining),
      PlaceSet(may_misread ? answer->refusals_with_true_inputs(decoded) : Discrepancies{}),
      PlaceSet(wrong_as_zeros));
  return relaxed;
}

bool is_accepted_under(const DecodedCall& decoded, Relaxations relaxations) {
  return RelaxedAnswer(decoded, relaxations).refusals(decoded).empty();
}

}  // namespace opconform

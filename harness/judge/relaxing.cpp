#include "harness/judge/relaxing.hpp"

#include "reference/influence.hpp"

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
  std::set<Place> places;
  for (const Discrepancy& discrepancy : second) places.insert(*discrepancy.place);
  std::erase_if(
      first, [&](const Discrepancy& discrepancy) { return !places.contains(*discrepancy.place); });
  return first;
}

/// Drops the discrepancies of outputs that depend on, or are, a value the device makes no promise
/// about.
void forgive_outside_promise(const Attempt& attempt, const Answer& answer, Relaxations relaxations,
                             Discrepancies& found) {
  const bool finite_only = relaxations.has(Relaxation::finite_math);
  const bool narrow = relaxations.has(Relaxation::int64_as_int32);
  if (found.empty() || !(finite_only || narrow) || attempt.subject.direction == Direction::backward)
    return;
  const auto too_wide = [&](const Tensor& tensor, int64_t i) {
    return narrow && tensor.dtype == DType::int64 &&
           wrap(tensor.integers[i].value, DType::int32) != tensor.integers[i].value;
  };
  const auto outside = [&](const Tensor& tensor, int64_t i) {
    return too_wide(tensor, i) || (finite_only && !std::isfinite(tensor.number(i)));
  };
  const Op& op = *attempt.subject.spec->op;
  const Call& call = attempt.prepared.call;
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
    return d.place && d.kind != Kind::unwritten &&
           (reached[flat_position(answer.results, *d.place)] != 0 ||
            too_wide(answer.results[d.place->result], d.place->position));
  });
}

Discrepancies compare_relaxed(const Attempt& attempt, Relaxations relaxations) {
  const PreparedCall& prepared = attempt.prepared;
  const Answer answer =
      answer_for(attempt.subject, prepared.call, prepared.cotangents, relaxations);
  Discrepancies found = compare(attempt, answer, relaxations);
  forgive_outside_promise(attempt, answer, relaxations, found);
  if (found.empty() || !relaxations.has(Relaxation::flush_subnormals)) return found;
  const std::optional<Call> flushed = with_subnormals_flushed(prepared.call);
  if (!flushed) return found;
  return wrong_in_both(
      std::move(found),
      compare(attempt, answer_for(attempt.subject, *flushed, prepared.cotangents, relaxations),
              relaxations));
}

}  // namespace

Relaxed relax(const Attempt& attempt, Discrepancies strict, Relaxations declared) {
  Relaxations needed = declared.without(Relaxation::nondeterministic);
  if (needed.empty()) return {std::move(strict)};
  Discrepancies remaining = compare_relaxed(attempt, needed);
  if (!remaining.empty()) return {std::move(remaining)};
  for (const Relaxation candidate : needed.members()) {
    const Relaxations fewer = needed.without(candidate);
    if (!fewer.empty() && compare_relaxed(attempt, fewer).empty()) needed = fewer;
  }
  return {{}, needed};
}

}  // namespace opconform

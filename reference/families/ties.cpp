#include "reference/families/ties.hpp"

#include <fmt/format.h>

namespace opconform {

void SharedGradient::add_member(Place place, bool negated) {
  add_repeated_member(place, 1);
  if (negated) negated_.insert(place);
}

void SharedGradient::add_repeated_member(Place place, int64_t shares) {
  members_.push_back(place);
  shares_ += shares;
}

void SharedGradient::add_cotangent(Ball cotangent) {
  total_.add(cotangent);
  magnitude_ += cotangent.reach();
}

void SharedGradient::require_total(Answer& gradients) const {
  if (members_.empty()) return;
  std::vector<Place> distinct = members_;
  if (!std::ranges::is_sorted(distinct)) std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());

  // Each share is divided out, added to others and stored. Adding the shares up here rounds too.
  const DType dtype = gradients.results[members_.front().result].dtype;
  const auto shares = static_cast<double>(shares_);
  const bool flushes = current_arithmetic.precision.relaxations.has(Relaxation::flush_subnormals);
  const double per_share = flushes ? format_of(dtype).smallest_normal : format_of(dtype).smallest();
  const double relative =
      format_of(dtype).epsilon + 8 * current_arithmetic.step.relative + shares * 0x1p-52;
  Ball total = total_.mean(1);
  total.radius += relative * magnitude_ + shares * per_share;
  if (!total.is_finite()) return;

  auto adds_up = [members = distinct, negated = negated_, total,
                  dtype](const CaseResults& results) {
    double sum = 0;
    for (const Place& member : members) {
      const double gradient = results.own[member.result].reals[member.position].value;
      sum += negated.contains(member) ? -gradient : gradient;
    }
    const double error = std::abs(sum - total.value);
    CheckResult result{.margin = std::isnan(error) ? kInfinity : error / total.radius};
    if (error <= total.radius) return result;
    result.violations.push_back(
        {members.front(),
         fmt::format("is one of {} gradients that add up to {}, want {} ± {:.2g}", members.size(),
                     describe_real(sum, dtype), describe_real(total.value, dtype), total.radius)});
    return result;
  };
  gradients.checks.push_back({.members = std::move(distinct), .run = std::move(adds_up)});
}

void share_among(const std::vector<Place>& winners, Ball cotangent, Answer& gradients) {
  const Ball share = share_of(cotangent, winners.size());
  for (const Place& winner : winners)
    gradients.results[winner.result].reals[winner.position] = share;
  if (winners.size() <= 1) return;
  SharedGradient shared;
  for (const Place& winner : winners) shared.add_member(winner);
  shared.add_cotangent(cotangent);
  shared.require_total(gradients);
}

void share_among_tied(const std::vector<Ball>& values, const std::vector<Place>& places,
                      Ball extreme, Ball cotangent, Answer& gradients) {
  std::vector<Place> winners;
  for (size_t i = 0; i < values.size(); ++i) {
    if (ties_with(values[i], extreme)) winners.push_back(places[i]);
  }
  share_among(winners, cotangent, gradients);
}

}  // namespace opconform

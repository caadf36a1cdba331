#include "reference/families/ties.hpp"

#include <fmt/format.h>

namespace opconform {

void SharedGradient::add_member(Place place, bool negated) {
  members_.push_back(place);
  if (negated) negated_.insert(place);
}

void SharedGradient::add_cotangent(Ball cotangent) {
  total_.add(cotangent);
  magnitude_ += cotangent.reach();
}

void SharedGradient::require_total(Answer& gradients) const {
  if (members_.empty()) return;
  const std::set<Place> distinct(members_.begin(), members_.end());

  // Each share is divided out, added to others and stored. Adding the shares up here rounds too.
  const DType dtype = gradients.results[members_.front().result].dtype;
  const auto shares = static_cast<double>(members_.size());
  const bool flushes = current_arithmetic.precision.relaxations.has(Relaxation::flush_subnormals);
  const double per_share = flushes ? format_of(dtype).smallest_normal : format_of(dtype).smallest();
  const double relative =
      format_of(dtype).epsilon + 8 * current_arithmetic.step.relative + shares * 0x1p-52;
  Ball total = total_.mean(1);
  total.radius += relative * magnitude_ + shares * per_share;
  if (!total.is_finite()) return;

  auto check = [members = std::vector(distinct.begin(), distinct.end()), negated = negated_, total,
                dtype](const std::vector<Tensor>& actual, std::vector<Violation>& violations) {
    double sum = 0;
    for (const Place& member : members) {
      const double gradient = actual[member.result].reals[member.position].value;
      sum += negated.contains(member) ? -gradient : gradient;
    }
    if (std::abs(sum - total.value) <= total.radius) return;
    violations.push_back(
        {members.front(),
         fmt::format("is one of {} gradients that add up to {}, want {} ± {:.2g}", members.size(),
                     describe_real(sum, dtype), describe_real(total.value, dtype), total.radius)});
  };
  gradients.rules.push_back({{distinct.begin(), distinct.end()}, std::move(check)});
}

void share_among(const std::vector<Place>& winners, Ball cotangent, Answer& gradients) {
  SharedGradient shared;
  for (const Place& winner : winners) {
    gradients.results[winner.result].reals[winner.position] = share_of(cotangent, winners.size());
    shared.add_member(winner);
  }
  shared.add_cotangent(cotangent);
  if (winners.size() > 1) shared.require_total(gradients);
}

void share_among_tied(const std::vector<Ball>& values, const std::vector<Place>& places,
                      Ball extreme, Ball cotangent, Answer& gradients) {
  std::vector<Place> winners;
  for (const int64_t i : positions_tied_with(values, extreme)) winners.push_back(places[i]);
  share_among(winners, cotangent, gradients);
}

}  // namespace opconform

#include "reports/model.hpp"

#include <algorithm>
#include <tuple>

namespace opconform {

void add_figure(const FigureReport& figure, std::vector<FigureReport>& figures) {
  const auto key = [](const FigureReport& one) {
    return std::tie(one.function, one.unit, one.declared);
  };
  const auto place = std::ranges::lower_bound(figures, key(figure), {}, key);
  if (place == figures.end() || key(*place) != key(figure)) {
    figures.insert(place, figure);
  } else {
    place->measured = std::max(place->measured, figure.measured);
  }
}

int64_t Cell::offered() const { return counts.total() + coverage.not_replaced(); }

double Cell::share_passed() const {
  return static_cast<double>(passed()) / static_cast<double>(std::max<int64_t>(counts.total(), 1));
}

bool Cell::is_verified() const {
  if (coverage.shuts_out_ordinary_sizes) return false;
  if (coverage.nontrivial.offered > 0) return coverage.nontrivial.verified > 0;
  const int64_t verified = passed() + counts[Verdict::known] - coverage.known_unverified;
  return verified > (invalid_calls == counts.total() ? 0 : refused_calls);
}

bool Cell::is_partial() const {
  return share_passed() < 0.5 || (coverage.ordinary.offered > 0 && coverage.ordinary.verified == 0);
}

bool Cell::is_failing() const {
  return counts.failures() > 0 ||
         std::ranges::any_of(known_shares, [](const auto& one) { return one.second.is_exceeded; });
}

Status Cell::status() const {
  if (is_failing()) return Status::failing;
  if (counts[Verdict::error] > 0) return Status::unverified;
  if (!is_verified())
    return counts[Verdict::unsupported] > 0 ? Status::declined : Status::unverified;
  if (is_partial()) return Status::partial;
  if (counts[Verdict::known] > 0) return Status::known;
  return counts[Verdict::relaxed] > 0 || !relaxations.empty() ? Status::relaxed : Status::verified;
}

Counts Report::totals(std::string_view device) const {
  Counts totals;
  for (const Cell& cell : cells) {
    if (device.empty() || cell.device == device) totals += cell.counts;
  }
  return totals;
}

std::string CellKey::text() const {
  return op + " " + dtype + " " + direction + (mode.empty() ? "" : " " + mode);
}

}  // namespace opconform

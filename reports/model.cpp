#include "reports/model.hpp"

namespace opconform {

bool Cell::is_verified() const {
  const int64_t conforming =
      counts[Verdict::pass] + counts[Verdict::relaxed] + counts[Verdict::known];
  return conforming > (invalid_calls == counts.total() ? 0 : refused_calls);
}

Status Cell::status() const {
  if (counts.failures() > 0) return Status::failing;
  if (counts[Verdict::error] > 0) return Status::unverified;
  if (!is_verified())
    return counts[Verdict::unsupported] > 0 ? Status::declined : Status::unverified;
  if (counts[Verdict::known] > 0) return Status::known;
  return counts[Verdict::relaxed] > 0 ? Status::relaxed : Status::verified;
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

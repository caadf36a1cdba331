#include "reports/model.hpp"

#include <numeric>

#include "reports/wording.hpp"

namespace opconform {

Counts& Counts::operator+=(const Counts& more) {
  for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += more.counts_[i];
  return *this;
}

int64_t Counts::total() const {
  return std::accumulate(counts_.begin(), counts_.end(), int64_t{0});
}

int64_t Counts::failures() const {
  return (*this)[Verdict::fail] + (*this)[Verdict::crash] + (*this)[Verdict::timeout];
}

std::string Counts::summary() const {
  std::string text;
  for (size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] != 0)
      text +=
          (text.empty() ? "" : ", ") + grouped(counts_[i]) + " " + std::string(kVerdictNames[i]);
  }
  return text.empty() ? "no cases" : text;
}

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

}  // namespace opconform

#include "harness/modes/run/pace.hpp"

namespace opconform {

Pace::Turn::Turn(Pace& pace, const Device& device) : pace_(pace), device_(device) {
  std::unique_lock lock(pace.mutex_);
  Tickets& tickets = pace.tickets_[&device];
  const uint64_t own = tickets.given++;
  pace.freed_.wait(lock, [&] { return own < tickets.returned + device.description().max_workers; });
}

Pace::Turn::~Turn() {
  const std::lock_guard lock(pace_.mutex_);
  ++pace_.tickets_[&device_].returned;
  pace_.freed_.notify_all();
}

void Pace::note(const ClaimedCell& cell, size_t cases, double seconds) {
  // One quick case, such as a refusal, says little of the next.
  constexpr double kFastestChange = 4;
  const double each = std::max(seconds / static_cast<double>(cases),
                               std::min(seconds_per_case(cell), kSecondsPerSlice) / kFastestChange);
  const std::lock_guard lock(mutex_);
  of_cell_[&cell] = of_device_[{cell.device, cell.mode}] = each;
}

double Pace::seconds_per_case(const ClaimedCell& cell) const {
  const std::lock_guard lock(mutex_);
  if (const auto own = of_cell_.find(&cell); own != of_cell_.end()) return own->second;
  const auto alike = of_device_.find({cell.device, cell.mode});
  return alike == of_device_.end() ? kSecondsPerSlice : alike->second;
}

}  // namespace opconform

#include "harness/worker/leak_watch.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

namespace opconform::worker {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{5};
constexpr int64_t kMostGrowth = int64_t{1} << 30;
constexpr int kLeastRises = 4;

}  // namespace

LeakWatch::LeakWatch() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur <= INT64_MAX)
    cap_ = static_cast<int64_t>(limit.rlim_cur);
}

bool LeakWatch::has_leaked_too_much() {
  // Filling pages takes time, but address space can be used up at once.
  const auto now = std::chrono::steady_clock::now();
  if (cap_ == 0 && now < next_look_) return false;
  next_look_ = now + kBetweenLooks;

  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  const int64_t used = (cap_ != 0 ? mapped_pages : resident_pages) * sysconf(_SC_PAGESIZE);
  if (first_ == 0) first_ = most_ = used;
  if (used <= most_) return false;
  const int64_t rise = used - std::exchange(most_, used);
  if (cap_ != 0 && used + 2 * rise > cap_) return true;
  const int64_t room = cap_ != 0 ? std::min((cap_ - first_) / 2, kMostGrowth) : kMostGrowth;
  return ++rises_ >= kLeastRises && used - first_ > room;
}

}  // namespace opconform::worker

#include "harness/worker/leak_watch.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace opconform::worker {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{5};
constexpr int64_t kMostGrowth = int64_t{1} << 30;
constexpr int kLeastRises = 4;

}  // namespace

bool LeakWatch::has_leaked_too_much() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_) return false;
  next_look_ = now + kBetweenLooks;

  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  rlimit limit{};
  const bool is_capped = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  const int64_t used = (is_capped ? mapped_pages : resident_pages) * sysconf(_SC_PAGESIZE);
  if (first_ == 0) first_ = most_ = used;
  if (used <= most_) return false;
  most_ = used;
  const int64_t room =
      is_capped ? (static_cast<int64_t>(limit.rlim_cur) - first_) / 2 : kMostGrowth;
  return ++rises_ >= kLeastRises && used - first_ > std::min(room, kMostGrowth);
}

}  // namespace opconform::worker

#include "harness/files/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

// tcmalloc's, if it is linked. The C library's allocator gives large blocks back at once.
extern "C" [[gnu::weak]] void MallocExtension_ReleaseFreeMemory();  // NOLINT

namespace opconform {
namespace {

/// The least of the machine's memory and the limits that a container, a batch job or ulimit sets.
double bytes_of_memory() {
  double least =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    least = std::min(least, static_cast<double>(limit.rlim_cur));
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::string folder = "/sys/fs/cgroup";
    for (const std::filesystem::path& step : std::filesystem::path(line.substr(3))) {
      folder += "/" + step.string();
      if (double limit = 0; std::ifstream(folder + "/memory.max") >> limit)
        least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

std::optional<std::string> lacks_memory(double bytes) {
  const double needed = bytes / (1 << 30);
  static const double present = bytes_of_memory() / (1 << 30);
  if (needed <= present) return std::nullopt;
  return fmt::format("it needs {:.1f} GiB of memory, and this run may use {:.1f}", needed, present);
}

void release_freed_memory() {
  if (MallocExtension_ReleaseFreeMemory != nullptr) MallocExtension_ReleaseFreeMemory();
}

}  // namespace opconform

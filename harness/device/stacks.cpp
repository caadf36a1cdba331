#include "harness/device/stacks.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace opconform {
namespace {

/// Turns the type of a stack into that of one copy. False if it is not a stack of `copies`.
bool unstack(wire::Type& type, int64_t copies) {
  if (type.shape.empty() || type.shape[0] % copies != 0) return false;
  type.shape[0] /= copies;
  return true;
}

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

std::optional<std::string> lacks_memory_for(const Job& job) {
  if (copies_of(job) == 1) return std::nullopt;
  // The inputs, a result as large, and as much again for the device's own use.
  const double needed = 4 * static_cast<double>(job.prepared->test.elements()) / (1 << 30);
  const double present = bytes_of_memory() / (1 << 30);
  if (needed <= present) return std::nullopt;
  return fmt::format("it needs {:.0f} GiB of memory, and this run may use {:.0f}", needed, present);
}

void unstack(const Job& job, wire::Reply& reply) {
  const std::vector<Result>& answers = job.prepared->calls.front().answer.results;
  for (auto& type : reply.compiled) {
    if (type) unstack(*type, copies_of(job));
  }
  for (size_t i = 0; i < std::min(reply.results.size(), answers.size()); ++i) {
    if (!reply.results[i]) continue;
    Bytes& data = reply.results[i]->data;
    const Bytes right = encode(answers[i]);
    if (!unstack(reply.results[i]->type, copies_of(job))) data.clear();
    if (data.size() != 2 * right.size()) continue;
    const auto middle = data.begin() + std::ssize(right);
    std::equal(right.begin(), right.end(), data.begin()) ? data.erase(data.begin(), middle)
                                                         : data.erase(middle, data.end());
  }
}

}  // namespace opconform

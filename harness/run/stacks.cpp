#include "harness/run/stacks.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace opconform {
namespace {

/// False if the type is not that of a stack of this many.
bool unstack(wire::Type& type, int64_t copies) {
  if (type.shape.empty() || type.shape[0] % copies != 0) return false;
  type.shape[0] /= copies;
  return true;
}

}  // namespace

std::optional<std::string> lacks_memory_for(const Job& job) {
  // The inputs, a result as large, and as much again for the device's own use.
  const double needed = 4 * static_cast<double>(job.prepared->test.elements()) / (1 << 30);
  const double present = static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                         static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 30);
  if (copies_of(job) == 1 || needed <= present) return std::nullopt;
  return fmt::format("it needs {:.0f} GiB of memory, and this machine has {:.0f}", needed, present);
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

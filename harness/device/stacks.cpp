#include "harness/device/stacks.hpp"

#include "harness/files/memory.hpp"

namespace opconform {
namespace {

/// Turns the type of a stack into that of one copy. False if it is not a stack of `copies`.
bool unstack(wire::Type& type, int64_t copies) {
  if (type.shape.empty() || type.shape[0] % copies != 0) return false;
  type.shape[0] /= copies;
  return true;
}

}  // namespace

std::optional<std::string> lacks_memory_for(const Job& job) {
  if (copies_of(job) == 1) return std::nullopt;
  // The inputs, a result as large, and as much again for the device's own use.
  return lacks_memory(4 * static_cast<double>(job.prepared->test.elements()));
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

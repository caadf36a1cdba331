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
  const Case& test = job.prepared->test;
  const CallCase& call = test.calls.front();
  std::vector<TensorType> stacked = test.subject.spec->op->infer(call.signature());
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (is_stacked(*test.subject.spec, call, i)) stacked.push_back(*call.inputs[i]);
  }
  double largest = 0;
  double total = 0;
  for (const TensorType& type : stacked) {
    const auto elements = static_cast<double>(std::abs(element_count(type.shape)));
    const double bytes = elements * static_cast<double>(bytes_of(type.dtype));
    largest = std::max(largest, bytes);
    // A device may compute on a copy in float32, and transpose that too.
    const bool is_widened = is_float(type.dtype) && !test.subject.spec->op->moves_data;
    total += bytes + (is_widened ? 2 * elements * sizeof(float) : 0);
  }
  // An input, a result as large, and as much again for the device's own use.
  return lacks_memory(static_cast<double>(call.copies) * std::max(4 * largest, total));
}

void unstack(const Job& job, wire::Reply& reply) {
  for (auto& type : reply.compiled) {
    if (type) unstack(*type, copies_of(job));
  }
  for (auto& result : reply.results) {
    if (result && !unstack(result->type, copies_of(job))) result->data.clear();
  }
}

}  // namespace opconform

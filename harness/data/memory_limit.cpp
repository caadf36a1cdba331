#include "harness/data/memory_limit.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace opconform {
namespace {

/// About five minutes of the reference's time.
constexpr int64_t kMostReferenceCost = int64_t{1} << 33;
/// A tensor is held by the harness, its request, the worker and the device.
constexpr double kCopiesInTransit = 5;
/// What the reference holds for each element that it computes with.
constexpr double kReferenceBytes = 80;
constexpr double kReferenceBytesOfGradients = 240;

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

double input_bytes(const CallCase& call) {
  double bytes = 0;
  for (const auto& input : call.inputs)
    bytes += input ? static_cast<double>(element_count(input->shape) * bytes_of(input->dtype)) : 0;
  return bytes;
}

double output_bytes(const Op& op, const CallCase& call) {
  double bytes = 0;
  for (const TensorType& output : op.infer(call.signature()))
    bytes += static_cast<double>(std::abs(element_count(output.shape)) * bytes_of(output.dtype));
  return bytes;
}

}  // namespace

std::optional<std::string> lacks_memory(double bytes) {
  const double needed = bytes / (1 << 30);
  static const double present = bytes_of_memory() / (1 << 30);
  if (needed <= present) return std::nullopt;
  return fmt::format("it needs {:.0f} GiB of memory, and this run may use {:.0f}", needed, present);
}

std::optional<std::string> exceeds_limits(const Case& test, std::span<const CallCase> computed) {
  const Spec& spec = *test.subject.spec;
  const bool is_backward = test.subject.direction == Direction::backward;
  double bytes = 0;
  double work = 0;
  for (const CallCase& call : test.calls)
    bytes += kCopiesInTransit * (is_backward ? 2 : 1) *
             (input_bytes(call) + (test.invalid ? 0 : output_bytes(*spec.op, call)));
  for (const CallCase& call : computed) {
    const double cost =
        test.invalid ? input_bytes(call) : static_cast<double>(bulk_cost_of(spec, call));
    const double of_products =
        !test.invalid && spec.op->work
            ? static_cast<double>(spec.op->work(call.signature()) / kMultiplyAddsPerBulkElement)
            : 0;
    bytes += (cost - of_products) * (is_backward ? kReferenceBytesOfGradients : kReferenceBytes);
    work += cost;
  }
  if (auto reason = lacks_memory(bytes)) return reason;
  if (work > kMostReferenceCost)
    return "the reference would take more than several minutes over it";
  return std::nullopt;
}

}  // namespace opconform

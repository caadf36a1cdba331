#include "harness/data/case_limits.hpp"

#include "harness/files/memory.hpp"

namespace opconform {
namespace {

/// About five minutes of the reference's time.
constexpr int64_t kMostReferenceCost = int64_t{1} << 33;
/// A tensor is held by the harness, its request, the worker and the device.
constexpr double kCopiesInTransit = 5;
/// What the reference holds for each element that it computes with.
constexpr double kReferenceBytes = 80;
constexpr double kReferenceBytesOfGradients = 240;

double bytes_in(const Layout& layout, const TensorType& type) {
  return static_cast<double>(std::max(element_count(type.shape), span_of(layout, type.shape))) *
         static_cast<double>(bytes_of(type.dtype));
}

double input_bytes(const CallCase& call) {
  double bytes = 0;
  for (const auto& input : call.inputs) bytes += input ? bytes_in(input->layout, *input) : 0;
  return bytes;
}

double output_bytes(const Op& op, const CallCase& call) {
  double bytes = 0;
  for (TensorType& output : op.infer(call.signature())) {
    std::ranges::replace(output.shape, kDataDependent, 1);
    bytes +=
        std::max(bytes_in(call.result_layout, output), bytes_in(call.cotangent_layout, output));
  }
  return bytes;
}

}  // namespace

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
    // Multiply-adds take time, but no memory.
    const int64_t products = test.invalid || !spec.op->work ? 0 : spec.op->work(call.signature());
    const double of_products = static_cast<double>(products) / kMultiplyAddsPerBulkElement;
    bytes += (cost - of_products) * (is_backward ? kReferenceBytesOfGradients : kReferenceBytes);
    work += cost;
  }
  if (auto reason = lacks_memory(bytes)) return reason;
  if (work > kMostReferenceCost)
    return "the reference would take more than several minutes over it";
  return std::nullopt;
}

}  // namespace opconform

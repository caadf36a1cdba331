#include "harness/judge/decoded.hpp"

namespace opconform {
namespace {

bool has_right_types(const DecodedCall& call) {
  for (size_t i = 0; i < call.actual.size(); ++i) {
    if (call.prepared.poison[i] &&
        static_cast<const TensorType&>(call.actual[i]) != call.prepared.answer.results[i])
      return false;
  }
  return call.outcome.status == CallStatus::ok;
}

std::vector<Tensor> decoded_forward(const PreparedCall& prepared, const CallOutcome& outcome) {
  if (outcome.forward_results.size() != prepared.stored_outputs.size()) return {};
  std::vector<Tensor> outputs;
  for (const std::optional<ReturnedTensor>& got : outcome.forward_results) {
    const StoredTensor& want = *prepared.stored_outputs[outputs.size()];
    if (!got || got->type.dtype != want.dtype || got->type.shape != want.shape ||
        got->data.size() != want.bytes.size())
      return {};
    outputs.push_back(decode(want, got->data));
  }
  return outputs;
}

}  // namespace

DecodedCall::DecodedCall(const Subject& subject, const PreparedCall& prepared,
                         const CallOutcome& outcome)
    : subject(subject),
      prepared(prepared),
      outcome(outcome),
      actual(prepared.poison.size(), Tensor::placeholder({DType::boolean, {kDataDependent}})),
      forward(decoded_forward(prepared, outcome)) {
  for (size_t i = 0; i < std::min(actual.size(), outcome.results.size()); ++i) {
    if (!prepared.poison[i] || !outcome.results[i] ||
        outcome.results[i]->type.dtype != prepared.poison[i]->dtype)
      continue;
    const TensorType type{prepared.poison[i]->dtype, outcome.results[i]->type.shape};
    double bytes = bytes_of(type.dtype);
    double span = 1;
    for (const int64_t extent : type.shape) {
      bytes *= extent < 0 ? kNaN : static_cast<double>(extent);
      span *= static_cast<double>(std::max<int64_t>(extent, 1));
    }
    // The other extents of an empty tensor must not overflow its strides.
    if (span < 0x1p62 && bytes == static_cast<double>(outcome.results[i]->data.size()))
      actual[i] = decode(type, outcome.results[i]->data);
  }
}

DecodedCase::DecodedCase(const PreparedCase& prepared, const Execution& execution)
    : results_(prepared.calls.size()) {
  for (const PreparedCall& call : prepared.calls) arguments_.push_back(&call.call);
  calls_.reserve(execution.calls.size());
  for (size_t i = 0; i < execution.calls.size(); ++i) {
    DecodedCall& call =
        calls_.emplace_back(prepared.test.subject, prepared.calls[i], execution.calls[i]);
    call.index = i;
    call.case_results = results_;
    call.case_arguments = arguments_;
    if (has_right_types(call)) results_[i] = &call.actual;
  }
}

}  // namespace opconform

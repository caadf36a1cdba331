#include "devices/faulty/sound/operands.hpp"

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/host/engine.hpp"

namespace opconform::faulty {
namespace {

// Drops every step.
class DeclaringEngine final : public kernels::HostEngine {
 public:
  Array place(const kernels::Operand& operand, const Tensor& tensor) override {
    if (operand.role == kernels::Role::kResult) results[operand.index] = array_of(tensor);
    return array_of(tensor);
  }
  Array scratch(oc_dtype dtype, const Shape& shape) override {
    return Array::dense(nullptr, dtype, shape);
  }
  std::optional<int64_t> read(const Array&) override { return std::nullopt; }

  std::map<size_t, Array> results;

 private:
  void submit(kernels::Step) override {}
};

template <class Format>
void round_to_format(std::span<float> values) {
  for (float& value : values) value = Format::decode(Format::encode_float(value));
}

}  // namespace

std::map<size_t, Array> declared_results(const Call& call) {
  DeclaringEngine engine;
  kernels::op_named(call.op()).run(engine, call);
  return std::move(engine.results);
}

void round_to(oc_dtype dtype, std::span<float> values) {
  if (dtype == OC_FLOAT16) round_to_format<kernels::Float16>(values);
  if (dtype == OC_BFLOAT16) round_to_format<kernels::BFloat16>(values);
}

}  // namespace opconform::faulty

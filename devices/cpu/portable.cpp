#include "devices/cpu/portable.hpp"

#include <cstddef>
#include <memory>
#include <utility>

#include "devices/kernels/host/engine.hpp"
#include "devices/kernels/host/processor.hpp"

namespace opconform::cpu {
namespace {

using kernels::Array;
using kernels::Operand;

// Runs each step as it arrives. Owns its scratch arrays.
class EagerEngine final : public kernels::HostEngine {
 public:
  Array place(const Operand& /*operand*/, const Tensor& tensor) override {
    return Array::over(tensor.data(), tensor);
  }

  Array scratch(oc_dtype dtype, const Shape& shape) override {
    Array array = Array::dense(nullptr, dtype, shape);
    scratch_.push_back(std::make_unique_for_overwrite<std::byte[]>(array.bytes()));
    array.memory = scratch_.back().get();
    return array;
  }

  std::optional<int64_t> read(const Array& element) override {
    return *static_cast<const int64_t*>(element.data());
  }

 private:
  void submit(kernels::Step step) override { step(processor_); }

  kernels::Processor processor_;
  std::vector<std::unique_ptr<std::byte[]>> scratch_;
};

// Drops every step, and notes the results that the op declares.
class ShapeEngine final : public kernels::HostEngine {
 public:
  Array place(const Operand& operand, const Tensor& tensor) override {
    if (operand.role == kernels::Role::kResult) results.push_back(operand);
    return Array::over(nullptr, tensor);
  }

  Array scratch(oc_dtype dtype, const Shape& shape) override {
    return Array::dense(nullptr, dtype, shape);
  }

  std::optional<int64_t> read(const Array& /*element*/) override { return std::nullopt; }

  std::vector<Operand> results;

 private:
  void submit(kernels::Step /*step*/) override {}
};

}  // namespace

void run_portable(const kernels::Op& op, const Call& call) {
  call.name_implementation("portable");
  EagerEngine engine;
  op.run(engine, call);
}

std::vector<Operand> infer_results(const kernels::Op& op, const Call& call) {
  ShapeEngine engine;
  op.run(engine, call);
  return std::move(engine.results);
}

}  // namespace opconform::cpu

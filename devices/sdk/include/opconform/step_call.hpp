// One step of a graph as a call, so that the kernel of a single op can run it.
#pragma once

#include <functional>
#include <opconform/graph.hpp>
#include <utility>
#include <vector>

namespace opconform {

// Borrows the graph's call, the step and the tensors. The step's call has no claim.
class StepCall {
 public:
  // Null where one is absent.
  using Tensors = std::vector<const oc_tensor*>;
  // Gives the tensor for a result that the kernel declares, or null to refuse it.
  using Results = std::function<const oc_tensor*(size_t index, oc_dtype, const Shape&)>;

  StepCall(const Call& of_graph, const GraphStep& step, Tensors inputs, Results results)
      : of_graph_(of_graph.raw()), inputs_(std::move(inputs)), results_(std::move(results)) {
    for (const OwnedAttribute& one : step.attributes) attributes_.push_back(&one.raw());
    call_.struct_size = OC_CALL_SIZE;
    call_.op = step.op.c_str();
    call_.direction = OC_FORWARD;
    call_.dtype = step.dtype;
    call_.input_count = inputs_.size();
    call_.inputs = inputs_.data();
    call_.attribute_count = attributes_.size();
    call_.attributes = attributes_.data();
    call_.variadic_count = step.variadic_count;
    call_.host = this;
    call_.result = [](const oc_call* call, size_t index, oc_dtype dtype, int32_t rank,
                      const int64_t* shape) {
      return of(call).results_(index, dtype, Shape(shape, shape + rank));
    };
    call_.scratch = [](const oc_call* call, uint64_t bytes) {
      return of(call).of_graph_.scratch(&of(call).of_graph_, bytes);
    };
    call_.name_implementation = [](const oc_call*, const char*) {};
  }
  StepCall(const StepCall&) = delete;
  StepCall& operator=(const StepCall&) = delete;

  // Makes it the step's backward call. `wanted` has an entry for each input.
  void differentiate(Tensors outputs, Tensors cotangents, std::vector<uint8_t> wanted) {
    outputs_ = std::move(outputs);
    cotangents_ = std::move(cotangents);
    wanted_ = std::move(wanted);
    call_.direction = OC_BACKWARD;
    call_.output_count = outputs_.size();
    call_.outputs = outputs_.data();
    call_.cotangents = cotangents_.data();
    call_.wanted = wanted_.data();
  }

  Call call() const { return Call(call_); }

 private:
  static const StepCall& of(const oc_call* call) {
    return *static_cast<const StepCall*>(call->host);
  }

  const oc_call& of_graph_;
  Tensors inputs_;
  Tensors outputs_;
  Tensors cotangents_;
  std::vector<uint8_t> wanted_;
  std::vector<const oc_attribute*> attributes_;
  Results results_;
  oc_call call_{};
};

}  // namespace opconform

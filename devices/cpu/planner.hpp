// What a recipe uses to turn a call into a Plan.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <opconform/call.hpp>
#include <optional>
#include <vector>

#include "devices/cpu/plan.hpp"
#include "devices/kernels/array.hpp"

namespace opconform::cpu {

// Thrown when oneDNN cannot express the call, which then goes to the portable kernel.
struct NoPrimitive : std::exception {};

// One of the call's tensors, or a rearrangement of it.
struct Value {
  kernels::Operand operand;
  kernels::Array array;

  Value with(const kernels::Array& view) const { return {operand, view}; }
  Value padded_to(int rank) const { return with(array.padded_to(rank)); }
};

// Steps that a primitive applies to its result before it stores it.
struct PostOps {
  dnnl::post_ops chain;
  Arguments operands;

  void append(dnnl::algorithm binary, const Buffer& operand);
  // The primitive's own arguments, and these.
  Arguments with(Arguments arguments) const;
};

// The strides that oneDNN is told when it gets the array without a copy.
Shape strides_in_onednn(const kernels::Array& array);
api::Layout dense_layout(oc_dtype dtype, const Shape& shape);
// Without gaps: channels-last if the model, which has the value's rank, is, and else row-major.
api::Layout dense_layout_like(const Value& value, const Value& model);
// A layout for the primitive to choose.
api::Layout any_layout(const Value& value);

class Planner;
using Recipe = std::function<void(Planner&)>;

// The call must be valid, with `results` as its results. Tries the tensors' own strides, then dense
// copies; gives nothing if oneDNN takes neither.
std::optional<Plan> make_plan(const Runtime& runtime, const Recipe& recipe, const Call& call,
                              const std::vector<kernels::Operand>& results);

// Borrows its arguments for as long as a recipe runs.
class Planner {
 public:
  Planner(const Runtime& runtime, const Call& call, const std::vector<kernels::Operand>& results,
          bool dense_only)
      : call(call),
        describe(runtime.engine),
        results_(results),
        dense_only_(dense_only),
        plan_{runtime, {}, {}} {}

  const Call& call;
  const api::Primitives describe;
  // In a graph: the steps that a forward matmul or convolution is to apply to its result.
  PostOps epilogue;

  Value input(size_t index) const;
  Value output() const;
  Value cotangent(size_t index = 0) const;
  // The first input, or in a backward call the cotangent.
  Value source() const { return call.is_backward() ? cotangent() : input(0); }
  // In a backward call, the gradient of that input.
  Value result(size_t index = 0) const;

  // The layout to ask a primitive for.
  api::Layout layout_for(const Value& value) const;
  // The value in its own memory and layout, without a copy.
  Buffer in_place(const Value& value) const;
  Buffer temporary(const api::Layout& layout) const;

  // These reorder through a temporary if the value has another layout. For a write, that happens
  // after all other stages.
  Buffer read(const Value& value, const api::Layout& layout);
  Buffer write(const Value& value, const api::Layout& layout);
  Buffer read(const Value& value) { return read(value, layout_for(value)); }
  Buffer write(const Value& value) { return write(value, layout_for(value)); }
  // Likewise, for a layout of another shape whose elements are in the same row-major order.
  Buffer read_reshaped(const Value& value, const Shape& shape, const api::Layout& layout);
  Buffer write_reshaped(const Value& value, const Shape& shape, const api::Layout& layout);
  // write_reshaped for an input's gradient, or a temporary if that is not wanted.
  Buffer write_gradient(size_t input, const Shape& shape, const api::Layout& layout);
  // The function of the source, in a temporary.
  Buffer computed(api::Eltwise function, const Buffer& source);

  // The last primitive that is added names the plan's implementation.
  void add(const api::Primitive& primitive, Arguments arguments);
  void add_reorder(const Buffer& source, const Buffer& target);

  // Whether a planner for dense copies would have asked for other layouts so far.
  bool has_offered_strides() const { return has_offered_strides_; }
  Plan finish();

 private:
  // Creating a primitive generates its code, so that waits until all stages have been described.
  struct Stage {
    api::Primitive description;
    Arguments arguments;
  };

  Stage reorder(const Buffer& source, const Buffer& target) const;
  Buffer converted_from(const Buffer& source, const api::Layout& layout);
  Buffer converted_to(const Buffer& target, const api::Layout& layout);

  const std::vector<kernels::Operand>& results_;
  bool dense_only_;
  mutable bool has_offered_strides_ = false;
  Plan plan_;
  std::vector<Stage> stages_;
  std::vector<Stage> write_backs_;  // The last to run comes first.
};

}  // namespace opconform::cpu

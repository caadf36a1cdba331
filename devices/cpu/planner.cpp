#include "devices/cpu/planner.hpp"

#include <oneapi/dnnl/dnnl_debug.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <opconform/errors.hpp>
#include <stdexcept>
#include <string>
#include <utility>

namespace opconform::cpu {
namespace {

using kernels::Array;
using kernels::Operand;
using kernels::Role;

dnnl::memory::data_type data_type(oc_dtype dtype) {
  using Type = dnnl::memory::data_type;
  if (dtype == OC_FLOAT32) return Type::f32;
  if (dtype == OC_BFLOAT16) return Type::bf16;
  if (dtype == OC_FLOAT16) return Type::f16;
  if (dtype == OC_INT32) return Type::s32;
  if (dtype == OC_INT8) return Type::s8;
  if (dtype == OC_UINT8 || dtype == OC_BOOL) return Type::u8;
  throw NoPrimitive();
}

// The axes from innermost to outermost: those of channels-last if the array is dense in that order
// alone, and otherwise those of row-major order.
kernels::Axes usual_order(const Array& array) {
  kernels::Axes order(array.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  if (array.rank() > 2 && !array.is_dense() && array.with_last({1}).is_dense()) {
    std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  }
  return order;
}

Value value_of(Role role, size_t index, const Tensor& tensor) {
  return {{role, index, tensor.dtype(), tensor.shape()}, Array::over(nullptr, tensor)};
}

api::Layout strided_layout(const Array& array) {
  return {array.shape, data_type(array.dtype), strides_in_onednn(array)};
}

}  // namespace

// oneDNN has no 0-D tensors, does nothing for empty ones, and takes positive strides only.
Shape strides_in_onednn(const Array& array) {
  if (array.rank() == 0 || array.size() == 0) throw NoPrimitive();
  Shape strides = array.strides;
  int64_t inner_span = 1;
  for (const int axis : usual_order(array)) {
    // Any stride is right for an extent of 1, but oneDNN recognises formats by the usual one.
    if (array.shape[axis] == 1) strides[axis] = inner_span;
    if (strides[axis] <= 0) throw NoPrimitive();
    inner_span = strides[axis] * array.shape[axis];
  }
  return strides;
}

api::Layout dense_layout(oc_dtype dtype, const Shape& shape) {
  return strided_layout(Array::dense(nullptr, dtype, shape));
}

api::Layout dense_layout_like(const Value& value, const Value& model) {
  const Array& array = value.array;
  if (array.size() == 0) throw NoPrimitive();
  Shape strides(array.rank());
  int64_t inner_span = 1;
  for (const int axis : usual_order(model.array)) {
    strides[axis] = inner_span;
    inner_span *= array.shape[axis];
  }
  return {array.shape, data_type(array.dtype), strides};
}

api::Layout any_layout(const Value& value) {
  if (value.array.size() == 0) throw NoPrimitive();
  return {value.array.shape, data_type(value.array.dtype), dnnl::memory::format_tag::any};
}

void PostOps::append(dnnl::algorithm binary, const Buffer& operand) {
  operands.emplace_back(DNNL_ARG_ATTR_MULTIPLE_POST_OP(chain.len()) | DNNL_ARG_SRC_1, operand);
  chain.append_binary(binary, operand.layout);
}

Arguments PostOps::with(Arguments arguments) const {
  arguments.insert(arguments.end(), operands.begin(), operands.end());
  return arguments;
}

std::optional<Plan> make_plan(const Runtime& runtime, const Recipe& recipe, const Call& call,
                              const std::vector<Operand>& results) {
  for (const bool dense_only : {false, true}) {
    Planner planner(runtime, call, results, dense_only);
    try {
      recipe(planner);
      return planner.finish();
    } catch (const NoPrimitive&) {
      break;
    } catch (const dnnl::error& error) {
      if (error.status == dnnl_out_of_memory) throw Unsupported("oneDNN has too little memory");
      // oneDNN reports some valid calls that it does not cover as invalid arguments.
      if (error.status != dnnl_unimplemented && error.status != dnnl_invalid_arguments) throw;
      if (!planner.has_offered_strides()) break;
    }
  }
  return std::nullopt;
}

Value Planner::input(size_t index) const {
  return value_of(Role::kInput, index, call.input(index));
}
Value Planner::output() const { return value_of(Role::kOutput, 0, call.output()); }
Value Planner::cotangent(size_t index) const {
  return value_of(Role::kCotangent, index, call.cotangent(index));
}

Value Planner::result(size_t index) const {
  for (const Operand& result : results_) {
    if (result.index == index) return value_of(Role::kResult, index, result.in(call));
  }
  throw std::logic_error("result " + std::to_string(index) + " was not declared");
}

api::Layout Planner::layout_for(const Value& value) const {
  const Array& array = value.array;
  if (dense_only_) return dense_layout(array.dtype, array.shape);
  has_offered_strides_ = has_offered_strides_ || !array.is_dense();
  return strided_layout(array);
}

Buffer Planner::in_place(const Value& value) const {
  const Array& array = value.array;
  return {strided_layout(array), value.operand, array.offset * OC_DTYPE_BYTES(array.dtype), {}};
}

Buffer Planner::temporary(const api::Layout& layout) const {
  return {layout, std::nullopt, 0, dnnl::memory(layout, plan_.runtime.engine)};
}

Planner::Stage Planner::reorder(const Buffer& source, const Buffer& target) const {
  return {describe.reorder(source.layout, target.layout),
          {{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, target}}};
}

Buffer Planner::converted_from(const Buffer& source, const api::Layout& layout) {
  if (source.layout == layout) return source.as(layout);
  Buffer converted = temporary(layout);
  stages_.push_back(reorder(source, converted));
  return converted;
}

Buffer Planner::converted_to(const Buffer& target, const api::Layout& layout) {
  if (target.layout == layout) return target.as(layout);
  Buffer converted = temporary(layout);
  write_backs_.push_back(reorder(converted, target));
  return converted;
}

Buffer Planner::read(const Value& value, const api::Layout& layout) {
  return converted_from(in_place(value), layout);
}

Buffer Planner::write(const Value& value, const api::Layout& layout) {
  return converted_to(in_place(value), layout);
}

Buffer Planner::read_reshaped(const Value& value, const Shape& shape, const api::Layout& layout) {
  if (value.array.shape == shape) return read(value, layout);
  const Value source = value.padded_to(1);
  const Buffer dense = read(source, dense_layout(source.array.dtype, source.array.shape));
  return converted_from(dense.as(dense_layout(value.array.dtype, shape)), layout);
}

Buffer Planner::write_reshaped(const Value& value, const Shape& shape, const api::Layout& layout) {
  if (value.array.shape == shape) return write(value, layout);
  const Value target = value.padded_to(1);
  const Buffer dense = write(target, dense_layout(target.array.dtype, target.array.shape));
  return converted_to(dense.as(dense_layout(value.array.dtype, shape)), layout);
}

Buffer Planner::write_gradient(size_t input, const Shape& shape, const api::Layout& layout) {
  return call.wanted(input) ? write_reshaped(result(input), shape, layout) : temporary(layout);
}

Buffer Planner::computed(api::Eltwise function, const Buffer& source) {
  Buffer target = temporary(source.layout);
  add(describe.eltwise(function, source.layout), {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, target}});
  return target;
}

void Planner::add(const api::Primitive& primitive, Arguments arguments) {
  stages_.push_back({primitive, std::move(arguments)});
  const auto kind = static_cast<dnnl_primitive_kind_t>(primitive.get_kind());
  plan_.implementation =
      std::string("onednn:") + dnnl_prim_kind2str(kind) + ":" + primitive.impl_info_str();
}

void Planner::add_reorder(const Buffer& source, const Buffer& target) {
  add(describe.reorder(source.layout, target.layout),
      {{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, target}});
}

Plan Planner::finish() {
  if (stages_.empty()) throw NoPrimitive();
  std::move(write_backs_.rbegin(), write_backs_.rend(), std::back_inserter(stages_));
  for (Stage& stage : stages_) {
    plan_.stages.push_back({dnnl::primitive(stage.description.get()), std::move(stage.arguments)});
  }
  return std::move(plan_);
}

}  // namespace opconform::cpu

#include "devices/kernels/job.hpp"

#include <string_view>

#include "devices/kernels/complex.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/packing.hpp"

namespace opconform::kernels {

Tensor Operand::in(const Call& call) const {
  if (role == Role::kInput) return call.input(index);
  if (role == Role::kOutput) return call.output(index);
  if (role == Role::kCotangent) return call.cotangent(index);
  return call.result(index, dtype, shape);
}

Array Job::place(Role role, size_t index, const Tensor& tensor) const {
  const Operand operand{role, index, tensor.dtype(), tensor.shape()};
  if (OC_DTYPE_BITS(operand.dtype) >= 8) return plane_of(engine.place(operand, tensor), plane_);
  const int64_t count = oc_dense_bytes(&tensor.raw());
  const int64_t stride = 1;
  const oc_tensor raw{OC_TENSOR_SIZE, tensor.memory(), tensor.byte_offset(), OC_UINT8, 1,
                      &count,         &stride};
  const Array bytes = engine.place(operand, Tensor(raw));
  Array elements = engine.scratch(operand.dtype, operand.shape);
  if (role == Role::kResult) {
    unpacked_results_.push_back({bytes, elements});
  } else {
    unpack(engine, elements, bytes);
  }
  return elements;
}

void Job::finish() const {
  for (const auto& [bytes, elements] : unpacked_results_) pack(engine, bytes, elements);
}

Array Job::input(size_t index) const {
  require(call.has_input(index), "input ", index, " is missing");
  return place(Role::kInput, index, call.input(index));
}

Array Job::data_input(size_t index) const {
  Array array = input(index);
  const oc_dtype dtype = call.input(index).dtype();
  require(dtype == call.dtype(), "input ", index, " is ", dtype_name(dtype), ", not ",
          dtype_name(call.dtype()));
  return array;
}

Array Job::index_input(size_t index) const {
  Array array = input(index);
  require(array.dtype == OC_INT32 || array.dtype == OC_INT64, "indices are ",
          dtype_name(array.dtype), ", not int32 or int64");
  return array;
}

Array Job::output(size_t index) const { return place(Role::kOutput, index, call.output(index)); }

Array Job::cotangent(size_t index) const {
  return place(Role::kCotangent, index, call.cotangent(index));
}

oc_dtype Job::result_dtype() const {
  const oc_claim* claim = call.raw().claim;
  const bool wide = claim != nullptr && claim->operand_dtypes != nullptr &&
                    std::string_view(claim->operand_dtypes).starts_with("out=int32");
  return wide ? oc_dtype{OC_INT32} : call.dtype();
}

Array Job::result(size_t index, oc_dtype dtype, const Shape& shape) const {
  require(shape.size() <= OC_MAX_RANK, "a result of shape ", shape, " has too many axes");
  return place(Role::kResult, index, call.result(index, dtype, shape));
}

Array Job::result(const Shape& shape) const { return result(0, result_dtype(), shape); }

Array Job::gradient(size_t index) const {
  return place(Role::kResult, index, call.gradient(index));
}

Attribute Job::attribute(const char* name) const { return call.attribute(name); }

}  // namespace opconform::kernels

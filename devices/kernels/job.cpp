#include "devices/kernels/job.hpp"

#include <string_view>

#include "devices/kernels/require.hpp"

namespace opconform::kernels {

Tensor Operand::in(const Call& call) const {
  if (role == Role::kInput) return call.input(index);
  if (role == Role::kOutput) return call.output(index);
  if (role == Role::kCotangent) return call.cotangent(index);
  return call.result(index, dtype, shape);
}

Array Job::place(Role role, size_t index, const Tensor& tensor) const {
  return engine.place({role, index, tensor.dtype(), tensor.shape()}, tensor);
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

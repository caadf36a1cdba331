#include "devices/ipu_sim/program.hpp"

#include <opconform/errors.hpp>
#include <utility>

#include "devices/ipu_sim/streams.hpp"

namespace opconform::ipu {
namespace {

using kernels::Array;
using kernels::Role;

}  // namespace

Program::Program(const Target& target, const kernels::Op& op, const Call& call)
    : target_(target), memory_(target.tiles) {
  op.run(*this, call);
}

void Program::execute(const Call& call) const {
  const auto on_host = [&](const kernels::Operand& operand) {
    const Tensor tensor = operand.in(call);
    Array array = Array::over(tensor.data(), tensor);
    if (array.dtype != operand.dtype || array.shape != operand.shape || !array.is_dense()) {
      throw Invalid("the program was compiled for a dense " + to_string(operand.shape) + " of " +
                    dtype_name(operand.dtype));
    }
    return array;
  };
  for (const auto& [operand, variable] : streams_) {
    if (operand.role != Role::kResult) stream(variable, on_host(operand));
  }
  TileArray tiles(target_);
  for (const kernels::Step& step : steps_) step(tiles);
  for (const auto& [operand, variable] : streams_) {
    if (operand.role == Role::kResult) stream(on_host(operand), variable);
  }
}

Array Program::place(const kernels::Operand& operand, const Tensor& /*tensor*/) {
  for (const Stream& known : streams_) {
    if (known.operand.is(operand.role, operand.index)) return known.variable;
  }
  streams_.push_back({operand, memory_.allocate(dtype_on_tiles(operand.dtype), operand.shape)});
  return streams_.back().variable;
}

Array Program::scratch(oc_dtype dtype, const Shape& shape) {
  return memory_.allocate(dtype, shape);
}

Array Program::uncounted_scratch(oc_dtype dtype, const Shape& shape) {
  Array array = Array::dense(nullptr, dtype, shape);
  array.memory = uncounted_.emplace_back(array.bytes()).data();
  return array;
}

std::optional<int64_t> Program::read(const Array& /*element*/) {
  throw Unsupported("shapes are static, so they cannot depend on data");
}

void Program::submit(kernels::Step step) { steps_.push_back(std::move(step)); }

}  // namespace opconform::ipu

#include "devices/cpu/plan.hpp"

#include <algorithm>
#include <cstddef>
#include <unordered_map>

namespace opconform::cpu {
namespace {

void* address_of(const Buffer& buffer, const Call& call) {
  if (!buffer.operand) return buffer.temporary.get_data_handle();
  return static_cast<std::byte*>(buffer.operand->in(call).data()) + buffer.byte_offset;
}

// Of the primitives behind elementwise ops, only these work in place, and only on the first source.
bool may_overwrite(const dnnl::primitive& primitive, int argument) {
  using Kind = dnnl::primitive::kind;
  const Kind kind = primitive.get_kind();
  return argument == DNNL_ARG_SRC_0 && (kind == Kind::eltwise || kind == Kind::binary);
}

}  // namespace

bool Plan::suits(const Call& call) const {
  for (const Stage& stage : stages) {
    const auto result =
        std::ranges::find(stage.arguments, DNNL_ARG_DST, &Arguments::value_type::first);
    if (result == stage.arguments.end()) continue;
    const void* written = address_of(result->second, call);
    for (const auto& [argument, buffer] : stage.arguments) {
      if (argument == DNNL_ARG_DST || may_overwrite(stage.primitive, argument)) continue;
      if (buffer.operand && address_of(buffer, call) == written) return false;
    }
  }
  return true;
}

void Plan::execute(const Call& call) {
  call.name_implementation(implementation);
  for (const Stage& stage : stages) {
    std::unordered_map<int, dnnl::memory> memories;
    for (const auto& [argument, buffer] : stage.arguments) {
      memories[argument] = dnnl::memory(buffer.layout, runtime.engine, address_of(buffer, call));
    }
    stage.primitive.execute(runtime.stream, memories);
    runtime.stream.wait();
  }
}

}  // namespace opconform::cpu

#include "devices/cpu/plan.hpp"

#include <cstddef>
#include <unordered_map>

namespace opconform::cpu {
namespace {

void* address_of(const Buffer& buffer, const Call& call) {
  if (!buffer.operand) return buffer.temporary.get_data_handle();
  return static_cast<std::byte*>(buffer.operand->in(call).data()) + buffer.byte_offset;
}

}  // namespace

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

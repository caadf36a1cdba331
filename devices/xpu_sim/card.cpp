#include "devices/xpu_sim/card.hpp"

#include <bit>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "devices/kernels/host/engine.hpp"

namespace opconform::xpu {
namespace {

using kernels::Array;

Address address_of(void* handle, uint64_t offset) {
  return std::bit_cast<Address>(handle) + offset;
}

}  // namespace

// Owns the allocations that a launch makes for itself.
class Workspace {
 public:
  explicit Workspace(AddressSpace& memory) : memory_(memory) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    for (const Address address : addresses_) memory_.free(address);
  }

  Address allocate(uint64_t bytes) { return addresses_.emplace_back(memory_.allocate(bytes)); }

 private:
  AddressSpace& memory_;
  std::vector<Address> addresses_;
};

// Collects an op's steps, so that a call that is refused half-way queues nothing.
class Card::Launch final : public kernels::HostEngine {
 public:
  explicit Launch(Card& card)
      : card_(card), workspace_(std::make_shared<Workspace>(card.memory_)) {}

  Array place(const kernels::Operand& /*operand*/, const Tensor& tensor) override {
    const Address address = address_of(tensor.memory(), tensor.byte_offset());
    if (tensor.size() > 0 &&
        (address % AddressSpace::kAlignment != 0 || !Array::over(nullptr, tensor).is_dense())) {
      throw Unsupported("tensors must be dense and aligned to 64 bytes");
    }
    return array_at(address, tensor.dtype(), tensor.shape());
  }

  Array scratch(oc_dtype dtype, const Shape& shape) override {
    const int64_t bytes = kernels::element_count(shape) * OC_DTYPE_BYTES(dtype);
    return array_at(workspace_->allocate(bytes), dtype, shape);
  }

  std::optional<int64_t> read(const Array& element) override {
    enqueue();
    card_.synchronize();
    return *static_cast<const int64_t*>(element.data());
  }

  // The command shares the workspace, which so lives until the command has run.
  void enqueue() {
    card_.queue_.push(
        [steps = std::exchange(steps_, {}), workspace = workspace_, &cluster = card_.cluster_] {
          for (const kernels::Step& step : steps) step(cluster);
        });
  }

 private:
  void submit(kernels::Step step) override { steps_.push_back(std::move(step)); }

  Array array_at(Address address, oc_dtype dtype, const Shape& shape) const {
    Array array = Array::dense(nullptr, dtype, shape);
    if (array.size() > 0) array.memory = card_.memory_.translate(address, array.bytes());
    array.flushes_subnormals = true;
    return array;
  }

  Card& card_;
  std::shared_ptr<Workspace> workspace_;
  std::vector<kernels::Step> steps_;
};

void* Card::allocate(uint64_t bytes) { return std::bit_cast<void*>(memory_.allocate(bytes)); }

void Card::free(void* handle) noexcept {
  queue_.drain();
  memory_.free(address_of(handle, 0));
}

void Card::upload(void* handle, uint64_t offset, const void* source, uint64_t bytes) {
  synchronize();
  std::memcpy(memory_.translate(address_of(handle, offset), bytes), source, bytes);
}

void Card::download(void* handle, uint64_t offset, void* target, uint64_t bytes) {
  synchronize();
  std::memcpy(target, memory_.translate(address_of(handle, offset), bytes), bytes);
}

void Card::launch(const kernels::Op& op, const Call& call) {
  Launch launch(*this);
  op.run(launch, call);
  launch.enqueue();
}

}  // namespace opconform::xpu

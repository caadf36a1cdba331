// A device whose ops are each right alone. The option `flaw` makes one of them spoil the next.
#include <algorithm>
#include <functional>
#include <memory>
#include <opconform/device.hpp>
#include <vector>

namespace {

using opconform::Call;
using opconform::Tensor;

constexpr size_t kTile = 8;

// Holds whole tiles, padded with zeros.
class TiledMemory : public opconform::TensorMemory {
 public:
  void* upload(const Tensor& like, const void* source) override {
    auto* tiles = new std::vector<float>((like.size() / kTile + 1) * kTile);
    std::copy_n(static_cast<const float*>(source), like.size(), tiles->begin());
    return tiles;
  }
  void download(const Tensor& tensor, void* target) override {
    std::copy_n(of(tensor).begin(), tensor.size(), static_cast<float*>(target));
  }
  void free(void* handle) noexcept override { delete static_cast<std::vector<float>*>(handle); }

  static std::vector<float>& of(const Tensor& tensor) {
    return *static_cast<std::vector<float>*>(tensor.memory());
  }
};

std::shared_ptr<opconform::TensorMemory> set_up(opconform::Device& device) {
  const std::string flaw = device.options.choice("flaw", {"none", "dirty_padding", "out_of_order"});
  const auto queue = std::make_shared<std::vector<std::function<void()>>>();
  device.synchronize = [queue, flaw] {
    if (flaw == "out_of_order") std::reverse(queue->begin(), queue->end());
    for (const auto& work : *queue) work();
    queue->clear();
  };
  device.forward("neg", "float32", [queue, flaw](const Call& call) {
    const Tensor x = call.input(0);
    queue->push_back([&from = TiledMemory::of(x),
                      &to = TiledMemory::of(call.result(0, OC_FLOAT32, x.shape())), size = x.size(),
                      is_dirty = flaw == "dirty_padding"] {
      std::transform(from.begin(), from.begin() + size, to.begin(), std::negate());
      if (is_dirty) to.back() = 1;
    });
  });
  device
      .forward("sum", "float32",
               [queue](const Call& call) {
                 const opconform::Shape shape(
                     call.attribute("keepdims").flag() ? call.input(0).rank() : 0, 1);
                 queue->push_back([&from = TiledMemory::of(call.input(0)),
                                   &to = TiledMemory::of(call.result(0, OC_FLOAT32, shape))] {
                   double total = 0;
                   for (const float term : from) total += term;
                   to[0] = static_cast<float>(total);
                 });
               })
      .attribute_values = "axes=null";
  return std::make_shared<TiledMemory>();
}

}  // namespace

OPCONFORM_PLUGIN("queued", set_up)

// A device that keeps tensors in a layout of its own, backwards, and so moves them whole.
#include <algorithm>
#include <cmath>
#include <opconform/device.hpp>

namespace {

using Storage = std::vector<float>;

class BackwardsMemory : public opconform::TensorMemory {
 public:
  void* upload(const opconform::Tensor& like, const void* source) override {
    const auto* first = static_cast<const float*>(source);
    return new Storage(std::make_reverse_iterator(first + like.size()),
                       std::make_reverse_iterator(first));
  }

  void download(const opconform::Tensor& tensor, void* target) override {
    std::ranges::reverse_copy(*static_cast<Storage*>(tensor.memory()), static_cast<float*>(target));
  }

  void free(void* handle) noexcept override { delete static_cast<Storage*>(handle); }
};

std::shared_ptr<opconform::TensorMemory> set_up(opconform::Device& device) {
  device.forward("atan", "float32",
                 [skipped = device.options.integer("skip", 0, 0, 9)](const opconform::Call& call) {
                   const Storage& x = *static_cast<Storage*>(call.input(0).memory());
                   Storage& y = *static_cast<Storage*>(
                       call.result(0, OC_FLOAT32, call.input(0).shape()).memory());
                   for (size_t i = skipped; i < x.size(); ++i) y[i] = std::atan(x[i]);
                 });
  return std::make_shared<BackwardsMemory>();
}

}  // namespace

OPCONFORM_PLUGIN("blocked", set_up)

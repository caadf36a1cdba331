// The engine of every device that computes on the host's CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "devices/kernels/engine.hpp"

namespace opconform::kernels {

class Processor;

// One step, ready to run. It borrows the memory of its arrays.
using Step = std::function<void(Processor&)>;

// Turns each step into a Step. A device says where arrays live, and when and on which Processor
// Steps run.
class HostEngine : public Engine {
 public:
  // Writes what `value_at` gives for `count` positions, from `first` on, to `block`.
  template <class T>
  using Produce = void (*)(const void* value_at, int64_t first, int64_t count, T* block);

  // T is a compute type or Bits. The step keeps a copy of the bytes of `value_at`. This is not a
  // std::function, because one for each of the ops' kernels is slow to compile.
  template <class T>
  void map(const Array& result, Produce<T> produce, const void* value_at, size_t bytes);

  void reduce(Fold fold, const Array& result, const Array& terms, int64_t length) override;
  void scan(Fold fold, const Array& result, const Array& terms, int64_t length) override;
  void sort(const Array& order, const Array& keys, int64_t length) override;
  void multiply(const Array& result, const Array& left, const Array& right) override;

 protected:
  virtual void submit(Step step) = 0;
};

}  // namespace opconform::kernels

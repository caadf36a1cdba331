// The engine of every device that computes on the host's CPU.
#pragma once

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
  // T is a compute type or Bits. `values` is a Producer<T>.
  template <class T>
  void map(const Array& result, std::function<void(int64_t, int64_t, T*)> values);

  void reduce(Fold fold, const Array& result, const Array& terms, int64_t length) override;
  void scan(Fold fold, const Array& result, const Array& terms, int64_t length) override;
  void sort(const Array& order, const Array& keys, int64_t length) override;
  void multiply(const Array& result, const Array& left, const Array& right) override;

 protected:
  virtual void submit(Step step) = 0;
};

}  // namespace opconform::kernels

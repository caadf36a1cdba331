// Runs the nodes of a graph one by one, on tensors in host memory.
#pragma once

#include <list>
#include <opconform/registration.hpp>
#include <opconform/step_call.hpp>

#include "devices/compiler/dataflow.hpp"

namespace opconform::compiler {

// Borrows its arguments. A result gets the type that its kernel declares, whatever the graph says.
// In a call without data, as during compilation, only types pass from node to node.
class Interpreter {
 public:
  Interpreter(const Dataflow& dataflow, const Call& call, bool has_data = true);

  // Calls the kernel as it would be called for the node's op alone.
  void run(const Node& node, const Kernel& kernel);
  // Declares the call's results, and copies the values to them.
  void finish() const;

  // Null until the value is computed.
  const oc_tensor*& tensor_of(int value) { return tensors_[value]; }
  // Dense and zeroed. It lives as long as the interpreter.
  const oc_tensor* allocate(oc_dtype dtype, const Shape& shape);

 private:
  struct Storage {
    Shape shape;
    Shape strides;
    std::vector<std::byte> bytes;
    oc_tensor tensor;
  };

  StepCall::Tensors tensors_of(const std::vector<int>& values) const;

  const Dataflow& dataflow_;
  const Call& call_;
  bool has_data_;
  std::vector<const oc_tensor*> tensors_;
  std::list<Storage> storage_;
};

}  // namespace opconform::compiler

// A call as portable ops see it: its tensors placed in an engine's memory.
#pragma once

#include <cstddef>
#include <opconform/call.hpp>
#include <vector>

#include "devices/kernels/array.hpp"
#include "devices/kernels/engine.hpp"

namespace opconform::kernels {

// Borrows the engine and the call.
class Job {
 public:
  // Of a complex tensor, the op is given this plane: see complex.hpp.
  Job(Engine& engine, const Call& call, int plane = 0)
      : engine(engine), call(call), plane_(plane) {}

  Engine& engine;
  const Call& call;

  Array input(size_t index) const;
  // An input that must have the dtype of the op's first data input.
  Array data_input(size_t index) const;
  // An input that must be int32 or int64.
  Array index_input(size_t index) const;
  Array output(size_t index = 0) const;
  Array cotangent(size_t index = 0) const;

  Array result(size_t index, oc_dtype dtype, const Shape& shape) const;
  // The dtype of the op's first data input, or int32 under a claim with `out=int32`.
  oc_dtype result_dtype() const;
  // The first result.
  Array result(const Shape& shape) const;
  Array gradient(size_t index) const;

  Attribute attribute(const char* name) const;

  template <class T>
  Array scratch(const Shape& shape) const {
    return engine.scratch(dtype_of<T>(), shape);
  }

  // Packs the results whose elements share bytes. Until then, and in inputs, each has a byte.
  void finish() const;

 private:
  Array place(Role role, size_t index, const Tensor& tensor) const;

  int plane_;

  struct UnpackedResult {
    Array bytes;
    Array elements;
  };
  mutable std::vector<UnpackedResult> unpacked_results_;
};

}  // namespace opconform::kernels

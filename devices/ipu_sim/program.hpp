// An op, compiled for one set of shapes and attributes.
#pragma once

#include <cstddef>
#include <opconform/call.hpp>
#include <vector>

#include "devices/ipu_sim/tile_array.hpp"
#include "devices/ipu_sim/tile_memory.hpp"
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/host/engine.hpp"

namespace opconform::ipu {

// Compilation maps every operand and intermediate to the tiles and fixes the list of steps.
// Execution streams the operands in, replays the steps and streams the results out. The program
// owns its tile memory and keeps nothing of the call that it was compiled from.
class Program final : private kernels::HostEngine {
 public:
  // Throws Invalid or Unsupported.
  Program(const Target& target, const kernels::Op& op, const Call& call);

  void execute(const Call& call) const;

 private:
  struct Stream {
    kernels::Operand operand;
    kernels::Array variable;
  };

  kernels::Array place(const kernels::Operand& operand, const Tensor& tensor) override;
  kernels::Array scratch(oc_dtype dtype, const Shape& shape) override;
  kernels::Array uncounted_scratch(oc_dtype dtype, const Shape& shape) override;
  std::optional<int64_t> read(const kernels::Array& element) override;
  void submit(kernels::Step step) override;

  Target target_;
  TileMemory memory_;
  std::vector<std::vector<std::byte>> uncounted_;  // Host memory; tiles would recompute these.
  std::vector<Stream> streams_;
  std::vector<kernels::Step> steps_;
};

}  // namespace opconform::ipu

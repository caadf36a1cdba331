// A graph, compiled for one set of shapes.
#pragma once

#include <functional>
#include <map>

#include "devices/compiler/interpreter.hpp"
#include "devices/ipu_sim/tile_array.hpp"
#include "devices/ipu_sim/tile_memory.hpp"
#include "devices/kernels/host/engine.hpp"

namespace opconform::ipu {

// Elementwise nodes that follow one another are fused into one loop, whose inner values stay in
// float32 registers. The memory of a variable is used again once its last reader has run.
class GraphProgram final : private kernels::HostEngine {
 public:
  // Gives the target as it is for one node, whose first result has this dtype.
  using TargetOfNode = std::function<Target(const compiler::Node&, oc_dtype written)>;

  // Throws Invalid or Unsupported.
  GraphProgram(const Target& target, const TargetOfNode& target_of, const Call& call);

  void execute(const Call& call) const;
  bool has_fused() const { return has_fused_; }

 private:
  // What the tiles do for one node, or for one fused loop.
  struct Stage {
    Target target;
    std::vector<kernels::Step> steps;
  };

  size_t fusable_from(size_t first) const;
  void compile_node(const compiler::Node& node, compiler::Interpreter& types);
  void compile_loop(size_t first, size_t end, const Call& call, compiler::Interpreter& types);
  kernels::Array acquire(oc_dtype dtype, const Shape& shape);
  void release(const kernels::Array& variable);
  const kernels::Array& variable_for(int value);

  kernels::Array place(const kernels::Operand& operand, const Tensor& tensor) override;
  kernels::Array scratch(oc_dtype dtype, const Shape& shape) override;
  std::optional<int64_t> read(const kernels::Array& element) override;
  void submit(kernels::Step step) override;

  compiler::Dataflow dataflow_;
  TileMemory memory_;
  std::map<void*, int64_t> capacities_;
  std::multimap<int64_t, void*> free_;
  std::map<int, kernels::Array> variables_;
  std::vector<Stage> stages_;
  bool has_fused_ = false;

  // During compilation: the node whose steps are being submitted, and its memory.
  const compiler::Node* node_ = nullptr;
  std::map<int, kernels::Array> registers_;
  std::vector<kernels::Array> scratch_;
};

}  // namespace opconform::ipu

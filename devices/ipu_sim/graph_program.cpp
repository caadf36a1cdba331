#include "devices/ipu_sim/graph_program.hpp"

#include <algorithm>
#include <array>
#include <opconform/errors.hpp>
#include <utility>

#include "devices/ipu_sim/streams.hpp"
#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/elements.hpp"

namespace opconform::ipu {
namespace {

using compiler::Node;
using kernels::Array;
using kernels::Elements;

// A fused loop works on this many elements at a time.
constexpr int64_t kRegisterLength = 48;

constexpr auto kFusable = std::to_array<std::string_view>(
    {"abs",         "add",       "div",        "elu",  "erf",     "exp",     "gelu",
     "hardsigmoid", "hardswish", "leaky_relu", "log",  "maximum", "minimum", "mul",
     "neg",         "pow",       "reciprocal", "relu", "rsqrt",   "sigmoid", "silu",
     "softplus",    "sqrt",      "square",     "sub",  "tanh"});

struct Transfer {
  Elements<float> variable;
  float* registers;
};

}  // namespace

GraphProgram::GraphProgram(const Target& target, const TargetOfNode& target_of, const Call& call)
    : dataflow_(Graph(call), call), memory_(target.tiles) {
  compiler::Interpreter types(dataflow_, call, false);
  // What is streamed in is there from the start.
  for (int value = 0; value < std::ssize(dataflow_.values); ++value) {
    if (types.tensor_of(value) != nullptr) variable_for(value);
  }
  for (size_t first = 0, end = 0; first < dataflow_.nodes.size(); first = end) {
    const Node& node = dataflow_.nodes[first];
    end = std::max(fusable_from(first), first + 1);
    stages_.push_back(
        {target_of(node, node.is_backward() ? node.dtype : dataflow_.values[node.outputs[0]].dtype),
         {}});
    if (end == first + 1) {
      compile_node(node, types);
    } else {
      compile_loop(first, end, call, types);
    }
    for (const Array& one : std::exchange(scratch_, {})) release(one);
    for (const auto& [value, variable] : variables_) {
      const int last = dataflow_.last_use(value);
      if (last >= static_cast<int>(first) && last < static_cast<int>(end)) release(variable);
    }
  }
  types.finish();
}

size_t GraphProgram::fusable_from(size_t first) const {
  const auto shape_of = [&](const Node& node) { return dataflow_.values[node.outputs[0]].shape; };
  const auto stays_out = [&](const Node& node) {
    return node.is_backward() || (node.dtype != OC_FLOAT16 && node.dtype != OC_FLOAT32) ||
           std::ranges::count(kFusable, node.op) == 0 ||
           shape_of(node) != shape_of(dataflow_.nodes[first]);
  };
  return std::find_if(dataflow_.nodes.begin() + first, dataflow_.nodes.end(), stays_out) -
         dataflow_.nodes.begin();
}

void GraphProgram::compile_node(const Node& node, compiler::Interpreter& types) {
  node_ = &node;
  types.run(node, [&](const Call& step) { kernels::op_named(node.op).run(*this, step); });
}

void GraphProgram::compile_loop(size_t first, size_t end, const Call& call,
                                compiler::Interpreter& types) {
  has_fused_ = true;
  const Shape shape = dataflow_.values[dataflow_.nodes[first].outputs[0]].shape;
  compiler::Interpreter in_registers(dataflow_, call, false);
  const auto add_register = [&](int value) {
    in_registers.tensor_of(value) = in_registers.allocate(OC_FLOAT32, {kRegisterLength});
    return static_cast<float*>((registers_[value] = scratch(OC_FLOAT32, {kRegisterLength})).data());
  };
  std::vector<Transfer> loads;
  std::vector<Transfer> stores;
  for (size_t i = first; i < end; ++i) {
    Node node = dataflow_.nodes[i];
    const int result = node.outputs[0];
    for (const int input : node.inputs) {
      if (!registers_.contains(input))
        loads.push_back(
            {Elements<float>(variable_for(input).broadcast_to(shape)), add_register(input)});
    }
    float* const registers = add_register(result);
    types.tensor_of(result) = types.allocate(node.dtype, shape);
    if (dataflow_.last_use(result) >= static_cast<int>(end))
      stores.push_back({Elements<float>(variable_for(result)), registers});
    node.dtype = OC_FLOAT32;
    compile_node(node, in_registers);
  }
  registers_.clear();
  submit([loads, stores, count = kernels::element_count(shape),
          body = std::exchange(stages_.back().steps, {})](kernels::Processor& tiles) {
    for (int64_t start = 0; start < count; start += kRegisterLength) {
      const int64_t length = std::min(kRegisterLength, count - start);
      for (const Transfer& load : loads) {
        for (int64_t i = 0; i < length; ++i) load.registers[i] = load.variable[start + i];
      }
      for (const kernels::Step& step : body) step(tiles);
      for (const Transfer& store : stores) {
        tiles.before_store(store.variable.dtype(), {store.registers, static_cast<size_t>(length)});
        for (int64_t i = 0; i < length; ++i) store.variable.store(start + i, store.registers[i]);
      }
    }
  });
}

Array GraphProgram::acquire(oc_dtype dtype, const Shape& shape) {
  Array array = Array::dense(nullptr, dtype, shape);
  if (const auto fitting = free_.lower_bound(array.bytes()); fitting != free_.end()) {
    array.memory = free_.extract(fitting).mapped();
    return array;
  }
  array = memory_.allocate(dtype, shape);
  capacities_[array.memory] = array.bytes();
  return array;
}

void GraphProgram::release(const Array& variable) {
  free_.emplace(capacities_.at(variable.memory), variable.memory);
}

const Array& GraphProgram::variable_for(int value) {
  const GraphValue& type = dataflow_.values[value];
  if (!variables_.contains(value))
    variables_[value] = acquire(dtype_on_tiles(type.dtype), type.shape);
  return variables_[value];
}

Array GraphProgram::place(const kernels::Operand& operand, const Tensor& /*tensor*/) {
  const std::array roles{&node_->inputs, &node_->outputs, &node_->cotangents, &node_->writes()};
  const int value = (*roles[static_cast<size_t>(operand.role)])[operand.index];
  if (const auto held = registers_.find(value); held != registers_.end()) return held->second;
  if (operand.dtype != dataflow_.values[value].dtype ||
      operand.shape != dataflow_.values[value].shape)
    throw Invalid("the graph does not give a result the type that its op does");
  return variable_for(value);
}

Array GraphProgram::scratch(oc_dtype dtype, const Shape& shape) {
  return scratch_.emplace_back(acquire(dtype, shape));
}

std::optional<int64_t> GraphProgram::read(const Array& /*element*/) {
  throw Unsupported("shapes are static, so they cannot depend on data");
}

void GraphProgram::submit(kernels::Step step) { stages_.back().steps.push_back(std::move(step)); }

void GraphProgram::execute(const Call& call) const {
  const auto on_host = [](const Tensor& tensor) { return Array::over(tensor.data(), tensor); };
  for (const auto& [value, variable] : variables_) {
    const auto cotangent = std::ranges::find(dataflow_.cotangents, value);
    if (value < static_cast<int>(dataflow_.input_count)) {
      stream(variable, on_host(call.input(value)));
    } else if (cotangent != dataflow_.cotangents.end()) {
      stream(variable, on_host(call.cotangent(cotangent - dataflow_.cotangents.begin())));
    } else if (const auto& constant = dataflow_.values[value].constant) {
      std::ranges::copy(*constant, static_cast<std::byte*>(variable.data()));
    }
  }
  for (const Stage& stage : stages_) {
    TileArray tiles(stage.target);
    for (const kernels::Step& step : stage.steps) step(tiles);
  }
  for (size_t i = 0; i < dataflow_.results.size(); ++i) {
    const int value = dataflow_.results[i];
    if (value == OC_ABSENT) continue;
    const GraphValue& type = dataflow_.values[value];
    stream(on_host(call.result(i, type.dtype, type.shape)), variables_.at(value));
  }
}

}  // namespace opconform::ipu

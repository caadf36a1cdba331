// What a set-up function fills in: the device's description, and its claims with their kernels.
#pragma once

#include <opconform/plugin.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <opconform/call.hpp>
#include <opconform/options.hpp>
#include <string>
#include <utility>

namespace opconform {

// Declares a call's results and computes them.
using Kernel = std::function<void(const Call&)>;

// Graph mode. Declares the results of a call that has no data, and returns the kernel to execute.
// That kernel outlives the call, so it must not capture the Call or its tensors.
using Compiler = std::function<Kernel(const Call&)>;

// A promise to run an op; it owns its text and functions. The fields mean what oc_claim's do.
// It holds for eager mode if it has `run`, and for graph mode if it has `compile`.
struct Claim {
  std::string op;
  std::string dtypes;
  uint32_t directions = OC_FORWARD;
  Kernel run;
  Compiler compile;

  std::string operand_dtypes;
  std::string attribute_values;
  std::string relaxations;
  uint32_t features = 0;
  int32_t min_rank = 0;
  int32_t max_rank = 0;
  int64_t min_extent = 0;
  int64_t max_extent = 0;
  int64_t last_extent_multiple = 0;
  std::string ulp = {};
  std::string absolute_error = {};
  std::string graph_ops = {};
};

// Owns its claims, and so whatever their kernels capture, until the host destroys the device. The
// references that it returns stay valid that long, but changes after set-up are not allowed.
class Device {
 public:
  explicit Device(Options given) : options(std::move(given)) {}

  Options options;

  // These mean what oc_description's fields do.
  std::string version;
  std::string libraries;
  std::string instruction_set;
  std::string relaxations;
  uint32_t layouts = 0;
  uint32_t features = 0;
  uint32_t alignment = 0;
  uint32_t max_workers = 0;
  std::string ulp;
  std::string absolute_error;

  // For an asynchronous device: waits for queued work and throws its errors.
  std::function<void()> synchronize;

  Claim& add(Claim claim) { return claims_.emplace_back(std::move(claim)); }

  // `dtypes` is a list such as "float16 float32".
  Claim& forward(std::string op, std::string dtypes, Kernel run) {
    return add({std::move(op), std::move(dtypes), OC_FORWARD, std::move(run), {}, {}, {}, {}});
  }
  Claim& backward(std::string op, std::string dtypes, Kernel run) {
    return add({std::move(op), std::move(dtypes), OC_BACKWARD, std::move(run), {}, {}, {}, {}});
  }
  Claim& compile_forward(std::string op, std::string dtypes, Compiler compile) {
    return add({std::move(op), std::move(dtypes), OC_FORWARD, {}, std::move(compile), {}, {}, {}});
  }
  Claim& compile_backward(std::string op, std::string dtypes, Compiler compile) {
    return add({std::move(op), std::move(dtypes), OC_BACKWARD, {}, std::move(compile), {}, {}, {}});
  }

  // Claims whole graphs of these ops: see graph.hpp. Add OC_BACKWARD to the claim's directions to
  // get their gradients too.
  Claim& compile_graph(std::string ops, std::string dtypes, Compiler compile) {
    Claim& claim = compile_forward("graph", std::move(dtypes), std::move(compile));
    claim.graph_ops = std::move(ops);
    return claim;
  }

  std::deque<Claim>& claims() { return claims_; }

 private:
  std::deque<Claim> claims_;
};

}  // namespace opconform

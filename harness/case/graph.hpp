#pragma once

#include "harness/case/case.hpp"

namespace opconform {

inline constexpr size_t kMostSteps = 64;

struct GraphInput : Operand {
  std::string name;
  /// It has the same data in every run, and a compiler may read that.
  bool is_constant = false;
  /// Bit i is set if extent i takes each of the graph's `sizes`.
  uint32_t dynamic_axes = 0;
};

struct GraphStep {
  const Spec* spec = nullptr;
  /// An empty name stands for an optional input that is left out.
  std::vector<std::string> inputs;
  /// With the defaults filled in.
  Attributes attributes;
  std::vector<std::string> outputs;
};

/// Ops that feed one another, and the tensors that they start from. Values go by name.
struct Graph {
  /// Its spec is the one that stands for all graphs.
  Subject subject;
  std::vector<GraphInput> inputs;
  std::vector<GraphStep> steps;
  std::vector<std::string> outputs;
  /// The dynamic extent in each run. Without any, the graph runs twice with the same shapes.
  Shape sizes;

  /// Drops the steps and inputs that no output depends on.
  void drop_unused();
};

/// Whether an op can be a step: it has one result for given inputs, and changes none of them.
bool can_be_step(const Spec& spec);

/// The types of a step's results. Throws InvalidCall.
OutputTypes result_types(const Spec& spec, const CallCase& call);

/// The case of one op with this call.
Case case_of_step(const Spec& spec, CallCase call, Direction direction);

}  // namespace opconform

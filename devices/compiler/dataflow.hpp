// A graph as the calls that compute its results: its steps, and for a gradient theirs in reverse.
#pragma once

#include <opconform/graph.hpp>
#include <vector>

namespace opconform::compiler {

struct Node : GraphStep {
  // Both are empty in a forward node. A backward one has an entry for each output and each input.
  std::vector<int> cotangents = {};
  std::vector<int> gradients = {};

  bool is_backward() const { return !gradients.empty(); }
  // Without the absent ones.
  std::vector<int> reads() const;
  // By the index of the result.
  const std::vector<int>& writes() const { return is_backward() ? gradients : outputs; }
};

struct Dataflow {
  std::vector<GraphValue> values;
  size_t input_count;
  std::vector<Node> nodes;
  // The value of each of the call's cotangents, and of each of its results.
  std::vector<int> cotangents;
  std::vector<int> results;

  // `call` says which gradients are wanted, if any.
  Dataflow(const Graph& graph, const Call& call);

  // The index of the last node that reads a value, or the number of nodes for a result. -1 if
  // nothing reads it.
  int last_use(int value) const;
  int64_t readers(int value) const;

 private:
  void differentiate(const Graph& graph, const Call& call);
  int define_like(int value);
  int total(int value, const std::vector<int>& terms);
};

}  // namespace opconform::compiler

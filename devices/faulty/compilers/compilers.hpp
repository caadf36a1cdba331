// Compilers of whole graphs: each has one wrong rewrite, or only sound ones.
#pragma once

#include <initializer_list>
#include <map>
#include <opconform/registration.hpp>
#include <string>

#include "devices/faulty/compilers/editing.hpp"

namespace opconform::faulty {

struct NamedCompiler {
  const char* name;
  Compiler compile;
  // The relaxation that a sound one declares.
  const char* relaxation = "";
};

// Those whose names the option `compiler` takes.
std::map<std::string, NamedCompiler>& named_compilers();

// Define a static object of this type to add compilers.
struct NamedCompilers {
  NamedCompilers(std::initializer_list<NamedCompiler> compilers);
};

// Is given a copy of one step, and may change the graph with the functions of editing.hpp. To
// change the step itself, it adds another, and replaces the step's result with that one's.
using Rewrite = void (*)(Graph& graph, const GraphStep& step);

// Applies the rewrite to each of the graph's steps in order.
Graph rewritten(Graph graph, Rewrite rewrite);

// Runs a graph, or its gradient, on the portable kernels.
void interpret(const Graph& graph, const Call& with_data);

// The compiler that has this one rewrite.
Compiler rewriting(Rewrite rewrite);

}  // namespace opconform::faulty

#include "devices/faulty/compilers/compilers.hpp"

#include "devices/compiler/interpreter.hpp"
#include "devices/faulty/engine.hpp"

namespace opconform::faulty {

std::map<std::string, NamedCompiler>& named_compilers() {
  static std::map<std::string, NamedCompiler> compilers;
  return compilers;
}

NamedCompilers::NamedCompilers(std::initializer_list<NamedCompiler> compilers) {
  for (const NamedCompiler& compiler : compilers)
    named_compilers().emplace(compiler.name, compiler);
}

Graph rewritten(Graph graph, Rewrite rewrite) {
  for (const GraphStep& original : std::vector(graph.steps)) {
    // An earlier rewrite may have changed what it reads, or made it unnecessary.
    const GraphStep* step = graph.producer(original.outputs.front());
    if (step == nullptr) continue;
    rewrite(graph, GraphStep(*step));
    tidy_up(graph);
  }
  return graph;
}

void interpret(const Graph& graph, const Call& with_data) {
  const compiler::Dataflow dataflow(graph, with_data);
  compiler::Interpreter interpreter(dataflow, with_data);
  for (const compiler::Node& node : dataflow.nodes)
    interpreter.run(node, [](const Call& step) { run(step); });
  interpreter.finish();
}

Compiler rewriting(Rewrite rewrite) {
  return [rewrite](const Call& call) -> Kernel {
    Graph(call).declare_results(call);
    // The graph of each execution has that execution's dynamic extents.
    return [rewrite](const Call& with_data) {
      interpret(rewritten(Graph(with_data), rewrite), with_data);
    };
  };
}

}  // namespace opconform::faulty

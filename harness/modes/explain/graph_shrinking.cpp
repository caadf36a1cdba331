#include "harness/modes/explain/graph_shrinking.hpp"

#include "harness/case/graph_case.hpp"
#include "harness/data/graph_data.hpp"
#include "harness/data/values.hpp"

namespace opconform {
namespace {

constexpr int64_t kMostValuesInId = 16;

/// Random values in about the range that a tensor had.
Values values_like(const Tensor& tensor) {
  double low = kInfinity;
  double high = -kInfinity;
  std::optional<double> special;
  for (int64_t i = 0; i < tensor.count(); ++i) {
    const double x = tensor.number(i);
    if (!std::isfinite(x)) {
      special = x;
      continue;
    }
    low = std::min(low, x);
    high = std::max(high, x);
  }
  if (special) return {"spot", {0.5, *special}};
  if (low > high || tensor.dtype == DType::boolean) return {};
  // Ends in eighths keep the id short. A positive tensor stays positive.
  const double first = low > 0 ? std::ceil(8 * low) / 8 : std::floor(8 * low) / 8;
  return {"range", {first, std::max(first, std::ceil(8 * high) / 8)}};
}

void rename_value(Graph& graph, const std::string& from, const std::string& to) {
  for (GraphStep& step : graph.steps) std::ranges::replace(step.inputs, from, to);
  if (std::ranges::count(graph.outputs, to) != 0) std::erase(graph.outputs, from);
  std::ranges::replace(graph.outputs, from, to);
}

class GraphShrinker {
 public:
  GraphShrinker(Case failing, Prober& prober) : best(std::move(failing)), prober_(prober) {}

  /// The smallest graph so far that still fails.
  Case best;

  void run() {
    for (std::string before; std::exchange(before, best.id) != best.id;) {
      while (drop_outputs() || drop_a_step()) {
      }
      drop_traits();
      shorten_extents();
    }
  }

 private:
  template <class Change>
  bool edit(Change change) {
    Graph graph = *best.graph;
    change(graph);
    graph.drop_unused();
    Case candidate;
    try {
      candidate = graph_case(std::move(graph));
    } catch (const InvalidCall&) {
      return false;
    }
    if (!tried_.insert(candidate.id).second || candidate.id == best.id || !prober_.fails(candidate))
      return false;
    best = std::move(candidate);
    return true;
  }

  /// The first value that is wrong by itself needs none of the steps after it.
  bool drop_outputs() {
    const Graph graph = *best.graph;
    for (const GraphStep& step : graph.steps) {
      for (const std::string& name : step.outputs) {
        if (edit([&](Graph& g) { g.outputs = {name}; })) return true;
      }
    }
    return std::ranges::any_of(graph.outputs, [&](const std::string& name) {
      return edit([&](Graph& g) { std::erase(g.outputs, name); });
    });
  }

  bool drop_a_step() {
    const std::shared_ptr<const CheckedGraph> graph = best.graph;
    const PreparedCase prepared = prepare(best, prober_.seed());
    if (prepared.calls.empty()) return false;
    const std::vector<Tensor> values = values_in_run(prepared, 0);
    // From the end, since an input in place of a late step also drops those before it.
    for (auto step = std::ssize(graph->steps); step-- > 0;) {
      if (replace_by_inputs(*graph, step, values) || bypass(graph->steps[step], step)) return true;
    }
    return false;
  }

  bool replace_by_inputs(const CheckedGraph& graph, int64_t step,
                         const std::vector<Tensor>& values) {
    const std::vector<ValueIndex>& results = graph.in_run(0).calls[step].results;
    if (results.back() >= std::ssize(values)) return false;
    for (const auto& [is_constant, is_literal] :
         {std::pair(false, false), {true, false}, {false, true}}) {
      if (is_literal && values[results.front()].count() > kMostValuesInId) continue;
      const auto replace = [&, is_constant = is_constant, is_literal = is_literal](Graph& g) {
        g.steps.erase(g.steps.begin() + step);
        for (const ValueIndex id : results) {
          const Tensor& value = values[id];
          g.inputs.push_back({{value, is_literal ? spelt_out(value) : values_like(value), {}, true},
                              graph.in_run(0).values[id].name,
                              is_constant && value.count() > 0,
                              graph.dynamic_axes(id)});
        }
      };
      if (edit(replace)) return true;
    }
    return false;
  }

  /// Lets the step's readers read one of its inputs instead.
  bool bypass(const GraphStep& skipped, int64_t step) {
    return std::ranges::any_of(skipped.inputs, [&](const std::string& input) {
      return !input.empty() && edit([&](Graph& g) {
        g.steps.erase(g.steps.begin() + step);
        for (const std::string& output : skipped.outputs) rename_value(g, output, input);
      });
    });
  }

  void drop_traits() {
    edit([](Graph& g) {
      for (GraphInput& input : g.inputs) input.dynamic_axes = 0;
    });
    const Graph graph = *best.graph;
    for (const GraphInput& one : graph.inputs) {
      const auto edit_input = [&](auto change) {
        edit([&](Graph& g) {
          for (GraphInput& input : g.inputs) {
            if (input.name == one.name) change(input);
          }
        });
      };
      edit_input([](GraphInput& input) { input.layout = {}; });
      edit_input([](GraphInput& input) { input.is_constant = false; });
      edit_input([](GraphInput& input) { input.wanted = false; });
      if (one.values.pattern == "spot") edit_input([](GraphInput& input) { input.values = {}; });
    }
    for (size_t s = 0; s < best.graph->steps.size(); ++s) {
      const GraphStep step = best.graph->steps[s];
      for (const AttributeSpec& attribute : step.spec->attributes) {
        if (attribute.default_value)
          edit([&](Graph& g) {
            g.steps[s].attributes.set(attribute.name, *attribute.default_value);
          });
      }
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        // Steps before this one may go with the input.
        if (step.spec->input_at(i).optional &&
            edit([&](Graph& g) { g.steps[s].inputs[i].clear(); }))
          return;
      }
    }
  }

  /// Equal extents are likely to be tied, so they are tried together first.
  void shorten_extents() {
    std::set<int64_t, std::greater<>> extents;
    for (const GraphInput& input : best.graph->inputs)
      extents.insert(input.shape.begin(), input.shape.end());
    for (const int64_t extent : extents) {
      const auto shorten = [&](int64_t to, auto chosen) {
        return to < extent && edit([&](Graph& g) {
                 for (GraphInput& input : g.inputs) {
                   for (size_t axis = 0; axis < input.shape.size(); ++axis) {
                     if (input.shape[axis] == extent && input.values.pattern != "data" &&
                         chosen(input, axis))
                       input.shape[axis] = to;
                   }
                 }
               });
      };
      for (const int64_t to : {int64_t{1}, int64_t{2}, extent / 2}) {
        if (to > 0 && (shorten(to, [](const GraphInput&, size_t) { return true; }) ||
                       shorten(to, [](const GraphInput&, size_t axis) { return axis == 0; }) ||
                       shorten(to, [](const GraphInput& x, size_t axis) {
                         return axis + 1 == x.shape.size();
                       })))
          break;
      }
    }
  }

  Prober& prober_;
  std::set<std::string> tried_;
};

}  // namespace

Case shrink_graph(const Case& failing, Prober& prober) {
  GraphShrinker shrinker(failing, prober);
  try {
    shrinker.run();
  } catch (const OutOfTime&) {
    // The best so far still fails.
  }
  return shrinker.best;
}

}  // namespace opconform

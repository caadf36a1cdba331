#include "harness/generate/graphs/graphs.hpp"

#include <unordered_set>

#include "harness/case/graph_case.hpp"
#include "harness/generate/graphs/patterns.hpp"

namespace opconform {
namespace {

constexpr size_t kMostGeneratedSteps = 12;
constexpr int64_t kTriesPerGraph = 48;
/// After so many tries, every other one has coarse extents.
constexpr int64_t kTriesWithAnyExtents = 12;
/// Generation ends after so many graphs in a row could not be made.
constexpr int64_t kMostMisses = 8;
constexpr int64_t kLargestCostOfModelCall = 1 << 22;
constexpr size_t kGraphsPerModelCall = 2;

struct WeightedPattern {
  std::string_view name;
  patterns::Pattern build;
  int64_t weight;
};

constexpr auto kPatternTable = std::to_array<WeightedPattern>({
    {"random", patterns::random_steps, 20},
    {"epilogue", patterns::product_with_epilogue, 12},
    {"convolution", patterns::convolution_with_norm, 12},
    {"residual", patterns::residual_block, 4},
    {"norm_epilogue", patterns::norm_with_epilogue, 5},
    {"attention", patterns::attention, 6},
    {"norm", patterns::norm, 6},
    {"softmax", patterns::softmax, 2},
    {"activation", patterns::smooth_activation, 4},
    {"quantized", patterns::quantized, 6},
    {"views", patterns::views, 10},
    {"pool", patterns::pool_into_reduction, 5},
    {"algebra", patterns::algebra, 12},
    {"special_values", patterns::identity_on_special_values, 1},
    {"updates", patterns::updates, 4},
    {"siblings", patterns::siblings, 6},
    {"any_op", patterns::around_any_op, 8},
    {"fused_spec", patterns::steps_of_fused_op, 8},
});

const WeightedPattern& any_pattern(RandomKey key) {
  int64_t total = 0;
  for (const WeightedPattern& pattern : kPatternTable) total += pattern.weight;
  int64_t left = key.below(total);
  return *std::ranges::find_if(kPatternTable,
                               [&](const auto& one) { return (left -= one.weight) < 0; });
}

/// The outputs are what nothing reads, and now and then a value that is read too. That forbids a
/// compiler to fuse it away or to overwrite it.
void choose_outputs(GraphBuilder& b, const Node& last) {
  Graph& graph = b.graph;
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(graph.outputs, name) == 0) graph.outputs.push_back(name);
  };
  add(last.name);
  std::set<std::string> read;
  for (const GraphStep& step : graph.steps) read.insert(step.inputs.begin(), step.inputs.end());
  for (const GraphStep& step : graph.steps) {
    for (const std::string& name : step.outputs) {
      if (!read.contains(name) && b.chance(0.9)) add(name);
    }
  }
  if (b.chance(0.3)) {
    const std::string& tapped = b.draw().pick(b.nodes).name;
    if (read.contains(tapped)) add(tapped);
  }
  if (b.chance(0.3)) std::ranges::reverse(graph.outputs);
  graph.drop_unused();
}

/// Lets the first extent of the first input vary, with those of other inputs that must equal it.
std::optional<Case> with_dynamic_extent(const Graph& fixed, GraphBuilder& b) {
  const auto first = std::ranges::find(fixed.inputs, false, &GraphInput::is_constant);
  if (first == fixed.inputs.end() || first->shape.empty()) return std::nullopt;
  // Indices that are in range at one size need not be at another.
  const auto has_indices = [](const GraphStep& step) {
    return std::ranges::count(step.spec->inputs, Role::index, &InputSpec::role) != 0;
  };
  if (std::ranges::any_of(fixed.steps, has_indices)) return std::nullopt;
  const size_t axis = b.chance(0.7) ? 0 : b.between(0, std::ssize(first->shape) - 1);
  const int64_t extent = first->shape[axis];
  const Shape sizes{extent, extent + b.between(1, 4), b.between(1, 2)};
  for (const bool in_every_axis : {false, true}) {
    Graph graph = fixed;
    graph.sizes = sizes;
    for (GraphInput& input : graph.inputs) {
      input.layout = {};
      for (size_t i = 0; i < input.shape.size() && !input.is_constant; ++i) {
        const bool lines_up = input.shape.size() - i == first->shape.size() - axis;
        if (input.shape[i] == extent && (lines_up || in_every_axis)) input.dynamic_axes |= 1U << i;
      }
    }
    try {
      return graph_case(std::move(graph));
    } catch (const InvalidCall&) {
      // Some step fixes that extent.
    }
  }
  return std::nullopt;
}

class GraphGenerator {
 public:
  GraphGenerator(const Catalogue& catalogue, const Subject& subject, const Vocabulary& vocabulary,
                 const std::vector<Case>& model_calls)
      : ops_(catalogue, subject, vocabulary),
        key_(RandomKey().with(name_of(subject.dtype)).with(name_of(subject.direction))) {
    std::ranges::copy_if(model_calls, std::back_inserter(model_calls_),
                         [&](const Case& call) { return call.subject.dtype == subject.dtype; });
  }

  [[nodiscard]] size_t most_graphs() const {
    return model_calls_.empty() ? SIZE_MAX : kGraphsPerModelCall * model_calls_.size();
  }

  std::optional<Case> graph(size_t index) {
    for (int64_t tries = 0; tries < kTriesPerGraph; ++tries) {
      GraphBuilder builder(ops_, key_.with(index).with(tries),
                           tries > kTriesWithAnyExtents && tries % 2 == 0);
      try {
        Case made = build(builder, index);
        if (ops_.vocabulary.takes(made) && ids_.insert(made.id).second) return made;
      } catch (const Unsuitable&) {
        // The next try has other choices.
      } catch (const InvalidCall&) {
        // Nor may every graph have a gradient.
      }
    }
    return std::nullopt;
  }

 private:
  Case build(GraphBuilder& b, size_t index) const {
    const WeightedPattern& pattern = any_pattern(b.draw());
    const bool is_of_model = !model_calls_.empty();
    choose_outputs(b, is_of_model
                          ? patterns::model_calls(
                                b, std::span(model_calls_).subspan(index % model_calls_.size()))
                          : pattern.build(b));
    const size_t steps = b.graph.steps.size();
    if (steps < 2 || (steps > kMostGeneratedSteps && pattern.build != patterns::steps_of_fused_op))
      throw Unsuitable();
    std::optional<Case> made;
    if (ops_.vocabulary.has_dynamic_extents && b.chance(0.2))
      made = with_dynamic_extent(b.graph, b);
    if (!made) made = graph_case(std::move(b.graph));
    made->generator = is_of_model ? "workload" : pattern.name;
    return std::move(*made);
  }

  OpPool ops_;
  RandomKey key_;
  std::vector<Case> model_calls_;
  std::unordered_set<std::string> ids_;
};

}  // namespace

size_t graphs_in_tier(const Subject& subject, Tier tier) {
  // Rewrites are mostly the same in every dtype, and float32 shows the smallest errors.
  const bool is_main = subject.dtype == DType::float32;
  const bool is_forward = subject.direction == Direction::forward;
  if (tier == Tier::smoke) return (is_main ? 24 : 6) * (is_forward ? 2 : 1);
  const size_t standard = (is_forward ? 1200 : 200) * (is_main ? 10 : 1);
  return tier == Tier::deep ? 10 * standard : standard;
}

bool can_start_graph(const Case& call) {
  return call.subject.direction == Direction::forward && can_be_step(*call.subject.spec) &&
         bulk_cost_of(*call.subject.spec, call.calls.front()) <= kLargestCostOfModelCall;
}

std::vector<CompactCase> generate_graphs(const Catalogue& catalogue, const Subject& subject,
                                         const Vocabulary& vocabulary, size_t count,
                                         const std::vector<Case>& model_calls) {
  GraphGenerator generator(catalogue, subject, vocabulary, model_calls);
  std::vector<CompactCase> graphs;
  int64_t misses = 0;
  for (size_t index = 0; graphs.size() < count && index < generator.most_graphs(); ++index) {
    std::optional<Case> graph = generator.graph(index);
    misses = graph ? 0 : misses + 1;
    if (graph) graphs.emplace_back(std::move(*graph), catalogue);
    if (misses == kMostMisses && model_calls.empty()) break;
  }
  return graphs;
}

}  // namespace opconform

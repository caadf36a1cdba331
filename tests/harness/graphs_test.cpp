#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/case/graph_text.hpp"
#include "harness/data/graph_data.hpp"
#include "harness/generate/graphs/graphs.hpp"
#include "reference/numeric_gradient.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Case> graphs_in(DType dtype, Direction direction, size_t count,
                            const Vocabulary& vocabulary = {}) {
  return expanded(generate_graphs(builtin_specs(), {builtin_specs().graphs(), dtype, direction},
                                  vocabulary, count));
}

Ball first_output(const std::string& id, Relaxations relaxations = {}) {
  const PreparedCase prepared = prepare(case_of(id), 0);
  return answer_for(prepared.test.subject, prepared.calls[0].call, {}, relaxations)
      .results[0]
      .reals[0];
}

TEST(Graphs, AnIdGivesItsGraphBack) {
  for (const Direction direction : {Direction::forward, Direction::backward}) {
    std::vector<Case> as_built;
    const auto keep = [&](const Case& graph) {
      as_built.push_back(graph);
      return true;
    };
    ASSERT_EQ(
        graphs_in(DType::float16, direction, 300, {.takes = keep, .has_dynamic_extents = true})
            .size(),
        300);
    for (const Case& graph : as_built) {
      const Case again = case_of(graph.id);
      ASSERT_EQ(again.id, graph.id);
      ASSERT_TRUE(again.calls == graph.calls) << graph.id;
    }
  }
}

TEST(Graphs, WaitForTheirTurnAsIds) {
  Case graph = graphs_in(DType::float32, Direction::backward, 1).front();
  const Case described{.calls = graph.calls, .id = graph.id, .generator = graph.generator};
  const int64_t elements = graph.elements();
  const std::weak_ptr<const CheckedGraph> steps = graph.graph;
  const CompactCase waiting(std::move(graph), builtin_specs());
  EXPECT_TRUE(steps.expired());
  EXPECT_EQ(waiting.elements(), elements);

  const Case again = waiting.expanded();
  EXPECT_EQ(again.id, described.id);
  EXPECT_FALSE(again.generator.empty());
  EXPECT_TRUE(again.calls == described.calls);
  EXPECT_EQ(prepare(again, 0).error, "");
}

TEST(Graphs, HaveTwoToTwelveStepsAndNearlyAllConstrain) {
  const std::vector<Case> graphs = graphs_in(DType::bfloat16, Direction::forward, 200);
  ASSERT_EQ(graphs.size(), 200);
  int unconstrained = 0;
  for (const Case& graph : graphs) {
    EXPECT_THAT(graph.graph->steps.size(), testing::AllOf(testing::Ge(2), testing::Le(12)));
    const PreparedCase prepared = prepare(graph, 0);
    ASSERT_EQ(prepared.error, "") << graph.id;
    unconstrained += prepared.calls[0].constrains ? 0 : 1;
  }
  EXPECT_LE(unconstrained, 10);
}

TEST(Graphs, UseOnlyTheOpsOfTheVocabulary) {
  const std::set<std::string> ops{"add", "relu", "matmul"};
  std::set<std::string> used;
  const std::vector<Case> graphs =
      graphs_in(DType::float32, Direction::forward, 50,
                {.has_op = [&](const Spec& spec) { return ops.contains(spec.name); }});
  for (const Case& graph : graphs) {
    for (const GraphStep& step : graph.graph->steps) used.insert(step.spec->name);
  }
  EXPECT_EQ(graphs.size(), 50);
  EXPECT_EQ(used, ops);
}

TEST(Graphs, HaveEmptyBatchesButNoEmptyChannels) {
  const std::set<std::string> ops{"relu", "conv2d", "conv_transpose2d", "max_pool2d"};
  int empty_batches = 0;
  for (const Case& graph :
       graphs_in(DType::float32, Direction::forward, 3000,
                 {.has_op = [&](const Spec& spec) { return ops.contains(spec.name); }})) {
    for (const StepCall& step : graph.graph->in_run(0).calls) {
      if (step.test.subject.spec->name == "relu") continue;
      const Shape& image = step.test.calls.front().inputs[0]->shape;
      EXPECT_NE(image[1], 0) << graph.id;
      empty_batches += image[0] == 0 ? 1 : 0;
    }
  }
  EXPECT_GT(empty_batches, 0);
}

TEST(Graphs, AStepAloneKeepsTheLayoutsOfTheInputs) {
  const std::vector<Case> steps = steps_alone(
      prepare(case_of("graph/float32/forward/x=2x3:permuted/t=relu:x/y=add:t,x"), 0), 0);
  EXPECT_EQ(steps.at(1).calls[0].inputs[0]->layout.kind, Layout::dense);
  EXPECT_EQ(steps.at(1).calls[0].inputs[1]->layout.kind, Layout::permuted);
}

TEST(Graphs, EachRunHasOtherDataButTheSameConstants) {
  const PreparedCase prepared =
      prepare(case_of("graph/float32/forward/x=4/c=4:const/t=add:x,c"), 0);
  EXPECT_NE(prepared.calls[0].stored_inputs[0]->bytes, prepared.calls[1].stored_inputs[0]->bytes);
  EXPECT_EQ(prepared.calls[0].stored_inputs[1]->bytes, prepared.calls[1].stored_inputs[1]->bytes);
}

TEST(Graphs, BadIdsAreRefusedWithTheirCause) {
  const auto refusal = [](const std::string& rest) {
    return complaint([&] { case_of("graph/float32/" + rest); });
  };
  EXPECT_THAT(refusal("forward/x=2/t=add:x,y"), HasSubstr(R"("y" is no input)"));
  EXPECT_THAT(refusal("forward/x=2/y=3/t=add:x,y"), HasSubstr("t=add: "));
  EXPECT_THAT(refusal("forward/x=2/x=relu:x"), HasSubstr("defined twice"));
  EXPECT_THAT(refusal("forward/x=2/t=add:x"), HasSubstr("an input is missing"));
  EXPECT_THAT(refusal("forward/x=2/t=relu:x,x"), HasSubstr("too many inputs"));
  EXPECT_THAT(refusal("forward/x=2/t=rellu:x"), HasSubstr("relu"));
  EXPECT_THAT(refusal("forward/x=Nx2/t=relu:x"), HasSubstr("go together"));
  EXPECT_THAT(refusal("forward/x=2/t=dropout:x:seed=1"), HasSubstr("cannot be a step"));
  EXPECT_THAT(refusal("backward/x=2/t=greater:x,x"), HasSubstr("no input has a gradient"));
}

TEST(Graphs, AreWrittenOutLineByLine) {
  EXPECT_THAT(
      graph_lines(*case_of("graph/float32/forward/x=Nx3/w=3:const/t=mul:x,w/y=softmax:t:axis=0/"
                           "outputs=y,x/N=2,5")
                       .graph),
      ElementsAre("x: float32 [N, 3]", "w: float32 [3], constant", "t: float32 [?, 3] = mul(x, w)",
                  "y: float32 [?, 3] = softmax(t, axis=0)", "return y, x", "for N in 2, 5"));
}

TEST(Graphs, TheirGradientsAgreeWithNumericOnes) {
  int64_t compared = 0;
  for (const Case& graph : graphs_in(DType::float64, Direction::backward, 40)) {
    PreparedCall call = prepare(graph, 0).calls.at(0);
    const Spec& spec = *graph.subject.spec;
    // A step through a narrower dtype is a staircase.
    if (graph.id.find("cast") != std::string::npos) continue;
    for (size_t input = 0; input < call.poison.size(); ++input) {
      if (!call.poison[input]) continue;
      const Reconciliation found = reconcile(
          call.answer.results[input].reals,
          numeric_gradient(*spec.op, call.call, call.cotangents, input, spec.figures, 4000));
      EXPECT_EQ(found.disagreement, std::nullopt) << graph.id;
      compared += found.compared;
    }
  }
  EXPECT_GT(compared, 200);
}

TEST(Graphs, AScaleMayBeFoldedIntoWeightsThatCancel) {
  const std::string product =
      "graph/float16/forward/x=2:data=1,-1/w=2x2:data=1001,0,1000,0/s=scalar:data=0.7/t=matmul:x,w";
  const auto half = [](double x) { return as_stored(x, DType::float16); };
  const double folded = half(1001 * half(0.7)) - half(1000 * half(0.7));
  const Ball bound = first_output(product + "/y=mul:t,s");
  EXPECT_GT(std::abs(folded - bound.value), 0.1);
  EXPECT_LE(std::abs(folded - bound.value), bound.radius);
  EXPECT_LT(first_output(product + "/y=relu:t").radius, 0.01);
}

TEST(Graphs, RegroupingASumNeedsARelaxation) {
  const std::string id =
      "graph/float32/forward/x=1:data=1e6/a=1:data=-1e6/b=1:data=0.01/t=add:x,a/y=add:t,b";
  const float regrouped = 1e6F + (-1e6F + 0.01F);
  const Ball strict = first_output(id);
  const Ball relaxed = first_output(id, Relaxations().with(Relaxation::reassociate));
  EXPECT_GT(std::abs(regrouped - strict.value), strict.radius);
  EXPECT_LE(std::abs(regrouped - relaxed.value), relaxed.radius);
}

TEST(Graphs, AStepAloneGetsTheDataThatItMeets) {
  std::vector<std::string> ids;
  for (const Case& step :
       steps_alone(prepare(case_of("graph/float32/forward/x=2:data=-1,3/t=neg:x/y=relu:t"), 0), 0))
    ids.push_back(step.id);
  EXPECT_THAT(
      ids, ElementsAre("neg/float32/forward/x=2:data=-1,3", "relu/float32/forward/x=2:data=1,-3"));
}

}  // namespace
}  // namespace opconform::test

#include <gmock/gmock.h>

#include <atomic>
#include <numeric>

#include "harness/modes/run/schedule.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Pipeline, RunsEachTargetsOwnCasesInOrderOnTheSameData) {
  const std::vector<Case> cases{case_of("exp/float32/forward/x=1"),
                                case_of("exp/float32/forward/x=2"),
                                case_of("exp/float32/forward/x=3")};
  std::array<ScriptedTarget, 2> targets;
  targets[0].filter = [](const Case& test) { return test.elements() >= 2; };
  targets[1].filter = [](const Case& test) { return test.elements() == 3; };
  std::vector<std::pair<size_t, int64_t>> observed;
  std::set<const PreparedCase*> prepared;
  run_chunk(cases, 0, pointers_to(targets), [&](const CaseRun& run) {
    observed.emplace_back(run.target_index, run.prepared.test.elements());
    prepared.insert(&run.prepared);
  });
  EXPECT_THAT(observed, ElementsAre(Pair(0, 2), Pair(0, 3), Pair(1, 3)));
  EXPECT_EQ(prepared.size(), 2U);
  EXPECT_FALSE(run_one(prepare(cases[0], 0), targets[0]));
}

TEST(Pipeline, OneTargetsPassDoesNotCoverAnothersFailure) {
  std::array<ScriptedTarget, 4> targets;
  targets[1].spoil_execution = [](Execution& execution) {
    execution.calls[0].results[0]->data[3] ^= 1;
  };
  targets[2].spoil_execution = [](Execution& execution) { execution.calls[0].damage = {{}}; };
  std::vector<Verdict> verdicts;
  run_chunk({case_of("exp/float32/forward/x=2")}, 0, pointers_to(targets),
            [&](const CaseRun& run) { verdicts.push_back(run.judgement().verdict); });
  EXPECT_THAT(verdicts, ElementsAre(Verdict::pass, Verdict::fail, Verdict::fail, Verdict::pass));
}

TEST(Chunks, KeepTheOrderAndAreShorterWhereCasesAreLarge) {
  std::vector<Case> cases(70, case_of("exp/float32/forward/x=2"));
  cases.insert(cases.end(), 2, case_of("exp/float32/forward/x=150000"));
  std::vector<size_t> sizes;
  for (const Chunk& chunk : cut_into_chunks(cases)) sizes.push_back(chunk.size());
  EXPECT_THAT(sizes, ElementsAre(64, 7, 1));
}

std::vector<std::pair<size_t, bool>> chunks_run(Share share, const std::set<size_t>& finished) {
  std::vector<std::pair<size_t, bool>> ran;
  TaskQueue queue;
  start_chunks(
      share, [&](size_t index) { return finished.contains(index); },
      [&](size_t index, bool is_due) { ran.emplace_back(index, is_due); }, queue);
  EXPECT_EQ(ran.size(), 1U) << "the first chunk ends before any other can start";
  queue.run(1);
  return ran;
}

TEST(Scheduling, TheFirstChunkAlwaysRunsButCountsOnlyWhereItIsDue) {
  EXPECT_THAT(chunks_run({0, 3}, {}), ElementsAre(Pair(0, true), Pair(1, true), Pair(2, true)));
  EXPECT_THAT(chunks_run({2, 4}, {}), ElementsAre(Pair(0, false), Pair(2, true), Pair(3, true)));
  EXPECT_THAT(chunks_run({0, 4}, {0, 2}),
              ElementsAre(Pair(0, false), Pair(1, true), Pair(3, true)));
}

TEST(Scheduling, TasksThatTasksAddAreRunAndAnErrorStopsTheRest) {
  TaskQueue queue;
  std::atomic<int> done = 0;
  queue.push_back([&] {
    for (int i = 0; i < 50; ++i) queue.push_front([&] { ++done; });
  });
  queue.run(4);
  EXPECT_EQ(done, 50);

  queue.push_back([] { throw std::range_error("stop"); });
  queue.push_back([&] { ++done; });
  EXPECT_THROW(queue.run(1), std::range_error);
  EXPECT_EQ(done, 50);
}

std::vector<ChunkCosts> uneven_subjects() {
  std::vector<ChunkCosts> subjects;
  for (int64_t i = 0; i < 30; ++i)
    subjects.push_back(
        {"op" + std::to_string(i), std::vector<int64_t>(1 + i % 7, 1 + i * 37 % 100)});
  return subjects;
}

TEST(Sharding, GivesEachChunkToOneShardAndEachShardALikeCost) {
  const std::vector<ChunkCosts> subjects = uneven_subjects();
  for (const int64_t count : {1, 3, 8, 500}) {
    std::vector<ChunkCosts> taken = subjects;
    for (ChunkCosts& subject : taken) std::ranges::fill(subject.costs, 0);
    std::vector<int64_t> loads(count);
    for (int64_t shard = 0; shard < count; ++shard) {
      const Division division = divide(subjects, {shard, count});
      for (size_t i = 0; i < subjects.size(); ++i) {
        const Share share = division.shares[i].value_or(Share{0, 0});
        for (size_t chunk = share.first; chunk < share.end; ++chunk) {
          ++taken[i].costs.at(chunk);
          loads[shard] += subjects[i].costs[chunk];
        }
      }
    }
    for (const ChunkCosts& subject : taken) EXPECT_THAT(subject.costs, testing::Each(1)) << count;
    const int64_t mean = std::reduce(loads.begin(), loads.end()) / count;
    EXPECT_LE(std::ranges::max(loads), mean + 100) << "no chunk costs more than 100";
  }
}

TEST(Sharding, ShardsAgreeOnThePlanUnlessTheirWorkDiffers) {
  std::vector<ChunkCosts> subjects = uneven_subjects();
  const std::string plan = divide(subjects, {0, 3}).digest;
  EXPECT_EQ(divide(subjects, {2, 3}).digest, plan);
  ++subjects[5].costs[0];
  EXPECT_NE(divide(subjects, {0, 3}).digest, plan);
}

}  // namespace
}  // namespace opconform::test

#include <gtest/gtest.h>

#include <algorithm>
#include <opconform/errors.hpp>
#include <vector>

#include "devices/ipu_sim/program.hpp"
#include "staged_call.hpp"

namespace opconform::ipu {
namespace {

TEST(IpuTiles, TensorsAreSpreadEvenlyAndSmallOnesTakeTurns) {
  TileMemory memory(4);
  memory.allocate(OC_FLOAT32, {4, 1000});
  memory.allocate(OC_FLOAT16, {3});
  memory.allocate(OC_BOOL, {5});
  EXPECT_EQ(memory.bytes_on(0), 4006);
  EXPECT_EQ(memory.bytes_on(1), 4005);
  EXPECT_EQ(memory.bytes_on(3), 4000);
}

TEST(IpuTiles, AProgramThatDoesNotFitIsDeclinedAtCompileTime) {
  StagedCall staged("abs", OC_FLOAT32);
  staged.add_input(OC_FLOAT32, {TileMemory::kBytesPerTile / 4});
  EXPECT_NO_THROW(Program({.tiles = 2}, kernels::op_named("abs"), staged.call()));
  EXPECT_THROW(Program({.tiles = 1}, kernels::op_named("abs"), staged.call()), Unsupported);
}

TEST(IpuTiles, HalfPartialsStopGrowing) {
  const auto ones = [](int64_t, int64_t count, float* local) { std::fill_n(local, count, 1); };
  const int64_t length = TileArray::kWorkersPerTile * 3000;
  EXPECT_EQ(TileArray({.tiles = 1}).sum(length, ones), length);
  EXPECT_EQ(TileArray({.tiles = 1, .half_partials = true}).sum(length, ones),
            TileArray::kWorkersPerTile * 2048);
}

TEST(IpuTiles, StochasticRoundingPicksANeighbourWithoutBias) {
  const float above = 1 + 0x1p-10F;
  std::vector<float> values(10000, 1 + 0x1p-12F);
  TileArray({.stochastic_rounding = true}).before_store(OC_FLOAT16, values);
  const auto raised = std::ranges::count(values, above);
  EXPECT_EQ(raised + std::ranges::count(values, 1), 10000);
  EXPECT_NEAR(raised, 2500, 200);
}

TEST(IpuProgram, RunsOnNewDataAndNarrowsInt64) {
  StagedCall shapes("abs", OC_INT64);
  shapes.add_input(OC_INT64, {2}).data = nullptr;
  const Program program({}, kernels::op_named("abs"), shapes.call());

  StagedCall fitting("abs", OC_INT64);
  fitting.add_input<int64_t>({2}, {-3, (int64_t{1} << 32) + 5});
  program.execute(fitting.call());
  EXPECT_EQ(fitting.last_result<int64_t>(), (std::vector<int64_t>{3, 5}));

  StagedCall longer("abs", OC_INT64);
  longer.add_input<int64_t>({3}, {1, 2, 3});
  EXPECT_THROW(program.execute(longer.call()), Invalid);
}

}  // namespace
}  // namespace opconform::ipu

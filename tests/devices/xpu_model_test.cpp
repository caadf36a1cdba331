#include <gtest/gtest.h>

#include <cfloat>
#include <opconform/errors.hpp>
#include <stdexcept>
#include <vector>

#include "devices/xpu_sim/card.hpp"
#include "staged_call.hpp"

namespace opconform::xpu {
namespace {

TEST(XpuQueue, RunsInOrderAndOnlyWhenWaitedFor) {
  CommandQueue queue;
  std::vector<int> ran;
  queue.push([&] { ran.push_back(1); });
  queue.push([&] { ran.push_back(2); });
  EXPECT_TRUE(ran.empty());
  queue.synchronize();
  EXPECT_EQ(ran, (std::vector<int>{1, 2}));
}

TEST(XpuQueue, ReportsAnErrorOnceAndDropsWhatFollowedIt) {
  CommandQueue queue;
  bool ran = false;
  queue.push([] { throw std::runtime_error("fault"); });
  queue.push([&] { ran = true; });
  queue.drain();
  EXPECT_THROW(queue.synchronize(), std::runtime_error);
  EXPECT_NO_THROW(queue.synchronize());
  EXPECT_FALSE(ran);
}

TEST(XpuMemory, FaultsOutsideLiveAllocationsAndDeclinesWhenFull) {
  AddressSpace memory(100);
  const Address address = memory.allocate(60);
  EXPECT_EQ(memory.translate(address + 59, 1), memory.translate(address, 60) + 59);
  EXPECT_THROW(memory.translate(address + 59, 2), std::out_of_range);
  EXPECT_THROW(memory.translate(address - 1, 1), std::out_of_range);
  EXPECT_THROW(memory.allocate(41), Unsupported);
  memory.free(address);
  EXPECT_EQ(memory.allocate(100) % AddressSpace::kAlignment, 0U);
  EXPECT_THROW(memory.translate(address, 1), std::out_of_range);
}

TEST(XpuCluster, SumsEachCoresChunksBeforeCombiningCores) {
  // Taken in order, the 1 would be absorbed before the large terms cancel.
  std::vector<float> terms(Cluster::kCores * Cluster::kChunk + 1);
  terms.front() = 0x1p30F;
  terms[Cluster::kChunk] = 1;
  terms.back() = -0x1p30F;
  const auto fetch = [&](int64_t first, int64_t count, float* local) {
    EXPECT_LE(count, Cluster::kChunk);
    std::copy_n(terms.begin() + first, count, local);
  };
  EXPECT_EQ(Cluster(Gemm::kFp32).sum(static_cast<int64_t>(terms.size()), fetch), 1);
}

TEST(XpuCluster, ConvertsFactorsAsTheOptionSays) {
  std::vector<float> factor{1 + 0x1.8p-10F};
  EXPECT_EQ(Cluster(Gemm::kTf32).load_factor(factor), 1);
  EXPECT_EQ(factor[0], 1 + 0x1p-10F);

  factor = {-65534, 3.1F, 0.9F, INFINITY};
  EXPECT_EQ(Cluster(Gemm::kInt16).load_factor(factor), 2);
  EXPECT_EQ(factor, (std::vector<float>{-32767, 2, 0, INFINITY}));
}

TEST(XpuCard, FlushesSubnormalsAndNeedsAlignedTensors) {
  Card card(Gemm::kFp32);
  StagedCall staged("abs", OC_FLOAT32);
  staged.allocate = [&](uint64_t bytes) { return card.allocate(bytes); };
  oc_tensor& x = staged.add_input(OC_FLOAT32, {2});
  std::vector<float> values{-FLT_MIN, -FLT_MIN / 2};
  card.upload(x.data, 0, values.data(), 2 * sizeof(float));
  card.launch(kernels::op_named("abs"), staged.call());
  card.download(staged.results.back()->data, 0, values.data(), 2 * sizeof(float));
  EXPECT_EQ(values, (std::vector<float>{FLT_MIN, 0}));

  x.byte_offset = sizeof(float);
  EXPECT_THROW(card.launch(kernels::op_named("abs"), staged.call()), Unsupported);
}

}  // namespace
}  // namespace opconform::xpu

// How the interpreter's threads meet, and the faults that it finds in them.
#include <gmock/gmock.h>

#include "ptx_kernel.hpp"

namespace opconform::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string fault_in(const std::string& body, uint32_t threads = 1, uint32_t blocks = 1) {
  return PtxKernel{body, threads, blocks}.stops_with<Fault>();
}

// Each thread leaves its number in shared memory, and takes that of thread `number ^ partner`.
std::string swap_through_tile(const std::string& between, int partner) {
  return "mad.lo.u32 %a, %t, 4, tile; st.shared.u32 [%a], %t;" + between + "xor.b32 %a, %a, " +
         std::to_string(4 * partner) + "; ld.shared.u32 %b, [%a]; st.global.u32 [%own], %b;";
}

TEST(PtxThreads, ShufflesStayWithinTheirSegments) {
  const auto shuffled = [](const std::string& shuffle) {
    return PtxKernel{shuffle + ", -1; st.global.u32 [%own], %a;", 8}.run();
  };
  // Segments of four lanes.
  EXPECT_THAT(shuffled("shfl.sync.down.b32 %a, %t, 1, 0x1c1f"),
              ElementsAre(1, 2, 3, 3, 5, 6, 7, 7));
  EXPECT_THAT(shuffled("shfl.sync.up.b32 %a, %t, 2, 0x1c00"), ElementsAre(0, 1, 0, 1, 4, 5, 4, 5));
  EXPECT_THAT(shuffled("shfl.sync.bfly.b32 %a, %t, 1, 31"), ElementsAre(1, 0, 3, 2, 5, 4, 7, 6));
  EXPECT_THAT(shuffled("shfl.sync.idx.b32 %a, %t, 2, 0x1c1f"), ElementsAre(2, 2, 2, 2, 6, 6, 6, 6));
  EXPECT_THAT(shuffled("shfl.sync.up.b32 %b|%a, %t, 2, 0"), ElementsAre(0, 0, 1, 1, 1, 1, 1, 1));
}

TEST(PtxThreads, OnlyABarrierThatBothThreadsPassOrdersThem) {
  EXPECT_EQ((PtxKernel{swap_through_tile("bar.sync 0;", 32), 64, 2}.run()[65]), 33);
  EXPECT_EQ((PtxKernel{swap_through_tile("bar.warp.sync -1;", 1), 64}.run()[33]), 32);
  EXPECT_THAT(fault_in(swap_through_tile("", 1), 2), HasSubstr("a race: thread 0 read"));
  EXPECT_THAT(fault_in(swap_through_tile("bar.warp.sync -1;", 32), 64),
              HasSubstr("a race: thread 32 wrote"));
  EXPECT_THAT(fault_in(swap_through_tile("shfl.sync.up.b32 %c, %t, 1, 0, -1;", 1), 2),
              HasSubstr("a race: thread 1 wrote"));
}

TEST(PtxThreads, RacesInGlobalMemoryAreFoundByTheByte) {
  const std::string first = "ld.param.u64 %a, [result];";
  EXPECT_EQ(fault_in(first + "ld.global.u64 %b, [%a];", 4, 4), "");
  EXPECT_EQ(fault_in(first + "add.u64 %a, %a, %t; st.global.u8 [%a], 1;", 8), "");
  EXPECT_THAT(fault_in(first + "bar.sync 0; st.global.u8 [%a], 1; bar.sync 0;", 1, 2),
              HasSubstr("a race: another block wrote"));
  // The last to read is the one that writes.
  EXPECT_THAT(fault_in(first + "ld.u8 %b, [%a]; setp.eq.u32 %p, %t, 1; @%p st.u8 [%a], 1;", 2),
              HasSubstr("a race: thread 0 read"));
}

TEST(PtxThreads, BarriersThatCannotBePassedAreFaults) {
  const std::string split = "setp.eq.u32 %p, %t, 0;";
  EXPECT_EQ(fault_in(split + "@%p ret; bar.sync 0;", 3), "");
  EXPECT_THAT(fault_in(split + "@%p bar.sync 0; @!%p bar.sync 0;", 2),
              HasSubstr("another barrier"));
  EXPECT_THAT(fault_in(split + "@%p bar.sync 0; @!%p bar.warp.sync 3;", 2), HasSubstr("deadlock"));
  EXPECT_THAT(fault_in("bar.warp.sync 1;", 2), HasSubstr("its mask leaves it out"));
}

TEST(PtxThreads, EveryKindOfMemoryHasBounds) {
  EXPECT_THAT(fault_in("ld.global.u8 %a, [%own+8];", 2),
              HasSubstr("1 bytes at offset 16 of an allocation of 16 (ld.global.u8 in thread 1"));
  EXPECT_THAT(fault_in("st.u8 [%own+-1], 0;"), HasSubstr("offset -1"));
  EXPECT_THAT(fault_in("ld.shared.u8 %a, [tile+256];"), HasSubstr("256 bytes of shared memory"));
  EXPECT_THAT(fault_in(".local .b8 own[4]; ld.local.u8 %a, [own+4];"), HasSubstr("local memory"));
  EXPECT_THAT(fault_in("ld.param.u8 %a, [result+8];"), HasSubstr("8 bytes of parameters"));
  EXPECT_THAT(fault_in("st.param.u8 [result], 0;"), HasSubstr("a write to the kernel's"));
  EXPECT_THAT(fault_in("ld.shared.v2.u32 {%a, %b}, [tile+4];"), HasSubstr("not aligned to 8"));
  EXPECT_THAT(fault_in("ld.global.u8 %a, [0];"), HasSubstr("a null pointer"));
  EXPECT_THAT(fault_in("cvta.shared.u64 %a, tile; ld.global.u8 %a, [%a];"),
              HasSubstr("another state space"));
}

TEST(PtxThreads, ReversingTheOrderChangesWhichThreadComesFirst) {
  PtxKernel kernel{"trap;", 3, 2};
  EXPECT_THAT(kernel.stops_with<Fault>(), HasSubstr("thread 0 of block 0"));
  kernel.freedoms.reverses_order = true;
  EXPECT_THAT(kernel.stops_with<Fault>(), HasSubstr("thread 2 of block 1"));
}

TEST(PtxThreads, ALaunchThatWouldPassTheBudgetIsDeclinedAfterOneBlock) {
  PtxKernel kernel{"setp.eq.u32 %p, %ctaid.x, 1; @%p trap;", 32, 100};
  EXPECT_THAT(kernel.stops_with<Fault>(), HasSubstr("a trap"));
  kernel.budget = 1'000;
  EXPECT_THAT(kernel.stops_with<Declined>(), HasSubstr("too long"));
}

TEST(PtxThreads, LaunchesHaveAGpusLimits) {
  const Program program{.shared_bytes = 1024, .most_threads = 512};
  EXPECT_TRUE(is_within_limits(program, {{INT32_MAX, 65535, 1}, {8, 1, 64}}, 47 << 10));
  EXPECT_FALSE(is_within_limits(program, {{1, 1, 1}, {1, 1, 1}}, (47 << 10) + 1));
  for (const Launch& launch : {Launch{{0, 1, 1}}, Launch{{1, 65536, 1}},
                               Launch{.block = {513, 1, 1}}, Launch{.block = {1, 1, 65}}})
    EXPECT_FALSE(is_within_limits(program, launch, 0));
}

TEST(PtxMemory, FreedMemoryStaysInvalid) {
  GlobalMemory memory;
  const uint64_t first = memory.allocate(16);
  EXPECT_EQ(first % 512, 256);
  EXPECT_THROW(memory.allocate(GlobalMemory::kCapacity), std::bad_alloc);
  EXPECT_THROW(memory.free(first + 8), Fault);
  memory.free(first);
  EXPECT_NE(memory.allocate(16), first);
  EXPECT_THROW(memory.locate(first, 1), Fault);
  EXPECT_THROW(memory.free(first), Fault);
}

}  // namespace
}  // namespace opconform::ptx

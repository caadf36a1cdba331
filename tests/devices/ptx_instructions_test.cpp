// The cases in which PTX differs from what C++ on the host would do. The expected values follow
// from NVIDIA's PTX ISA.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <set>

#include "ptx_kernel.hpp"

namespace opconform::ptx {
namespace {

using testing::HasSubstr;

struct Example {
  const char* code;  // Leaves its result in %a.
  uint64_t result;
};

void expect_results(const std::string& type, std::initializer_list<Example> examples) {
  for (const auto& [code, result] : examples) {
    const PtxKernel kernel{code + ("; st.global." + type + " [%own], %a;")};
    EXPECT_EQ(kernel.run()[0], result) << code;
  }
}

TEST(PtxInstructions, IntegersWrapAndNeverTrap) {
  expect_results("b32", {{"add.s32 %a, 0x7fffffff, 1", 0x80000000},
                         {"div.s32 %a, 0x80000000, -1", 0x80000000},
                         {"div.s32 %a, -7, 2", 0xfffffffd},
                         {"rem.s32 %a, -7, 2", 0xffffffff},
                         {"div.u32 %a, 7, 0", 0xffffffff},
                         {"abs.s32 %a, -5", 5},
                         {"min.u32 %a, -1, 3", 3},
                         {"min.s32 %a, -1, 3", 0xffffffff},
                         {"mul.hi.s32 %a, -2, 3", 0xffffffff},
                         {"mul.hi.u32 %a, -2, 3", 2}});
  expect_results("b64", {{"mul.wide.s32 %a, -2, 3", 0xfffffffffffffffa},
                         {"mad.wide.u32 %a, -1, 2, 3", 0x200000001},
                         {"mul.hi.u64 %a, -1, -1", 0xfffffffffffffffe},
                         {"add.u32 %b, -1, 2; cvt.u64.u32 %a, %b", 1},
                         {"cvt.s64.s8 %a, 0x180", 0xffffffffffffff80}});
}

TEST(PtxInstructions, CarriesGoFromOneInstructionToTheNext) {
  expect_results("b32", {{"add.cc.u32 %b, -1, 1; addc.u32 %a, 5, 0", 6},
                         {"add.cc.u32 %b, -1, 1; addc.cc.u32 %b, -1, 0; addc.u32 %a, 5, 0", 6},
                         {"add.cc.u32 %b, -2, 1; addc.u32 %a, 5, 0", 5},
                         {"sub.cc.u32 %b, 0, 1; subc.u32 %a, 5, 0", 4},
                         {"mad.lo.cc.u32 %b, -1, 2, 2; madc.hi.u32 %a, -1, 2, 10", 12}});
}

TEST(PtxInstructions, ShiftsAndFieldsMayPassTheWidth) {
  expect_results("b32", {{"shl.b32 %a, 1, 32", 0},
                         {"shl.b32 %a, 1, 64", 0},
                         {"shr.u32 %a, -1, 33", 0},
                         {"shf.l.wrap.b32 %a, 0x80000000, 1, 33", 3},
                         {"shf.l.clamp.b32 %a, 5, 7, 33", 5},
                         {"shf.r.wrap.b32 %a, 2, 1, 33", 0x80000001},
                         {"shf.r.clamp.b32 %a, 5, 7, 33", 7},
                         {"shr.s32 %a, -8, 200", 0xffffffff},
                         {"shl.b32 %b, -1, 4; shr.u32 %a, %b, 8", 0x00ffffff},
                         {"clz.b32 %a, 0", 32},
                         {"clz.b64 %a, 1", 63},
                         {"popc.b32 %a, -1", 32},
                         {"bfe.u32 %a, 0xabcd, 4, 8", 0xbc},
                         {"bfe.s32 %a, 0xabcd, 4, 8", 0xffffffbc},
                         {"bfi.b32 %a, 0x1f, 0xaaaa, 4, 4", 0xaafa},
                         {"mov.pred %p, -1; not.pred %p, %p; selp.u32 %a, 1, 2, %p", 2}});
  expect_results("b64", {{"mov.b64 {%b, %c}, 0x100000002; mov.b64 %a, {%c, %b}", 0x200000001}});
}

TEST(PtxInstructions, FloatsRoundAsTheirModifiersSay) {
  // 1 plus or minus 2^-30, and then the same with the usual mode back in force.
  expect_results("b32", {{"add.rp.f32 %a, 0f3F800000, 0f30800000", 0x3f800001},
                         {"sub.rz.f32 %a, 0f3F800000, 0f30800000", 0x3f7fffff},
                         {"fma.rm.f32 %a, 0fBF800000, 0f3F800000, 0fB0800000", 0xbf800001},
                         {"sub.rn.f32 %a, 0f3F800000, 0f30800000", 0x3f800000},
                         {"cvt.rz.f32.s32 %a, 0x7fffffff", 0x4effffff},
                         {"cvt.rni.f32.f32 %a, 0f40200000", 0x40000000},
                         {"cvt.rmi.f32.f32 %a, 0fBF000000", 0xbf800000},
                         {"cvt.rpi.s32.f32 %a, 0f40200000", 3},
                         {"cvt.sat.f32.f32 %a, 0f7FC00000", 0},
                         {"cvt.sat.f32.f32 %a, 0f40200000", 0x3f800000},
                         {"add.f32 %a, 0f80000001, 0f80000001", 0x80000002},
                         {"add.ftz.f32 %a, 0f80000001, 0f80000001", 0x80000000}});
}

TEST(PtxInstructions, NanAndOverflowAreAsOnAGpu) {
  expect_results("b32", {{"add.f32 %a, 0fFFC00001, 0f3F800000", 0x7fffffff},
                         {"min.f32 %a, 0f7FC00000, 0f3F800000", 0x3f800000},
                         {"max.f32 %a, 0f80000000, 0f00000000", 0},
                         {"copysign.f32 %a, 0fBF800000, 0f40000000", 0xc0000000},
                         {"cvt.rzi.s32.f32 %a, 0f7FC00000", 0},
                         {"cvt.rzi.s32.f64 %a, 0d7FF8000000000000", 0x80000000},
                         {"cvt.rzi.s32.f32 %a, 0f4F000000", 0x7fffffff},
                         {"cvt.rzi.u32.f32 %a, 0fBF800000", 0},
                         {"setp.ne.f32 %p, 0f7FC00000, 0f00000000; selp.u32 %a, 1, 0, %p", 0},
                         {"setp.neu.f32 %p, 0f7FC00000, 0f00000000; selp.u32 %a, 1, 0, %p", 1},
                         {"div.approx.f32 %a, 0f7F000000, 0f7F000000", 0}});
  expect_results("b64", {{"rcp.approx.ftz.f64 %a, 0d4008000000000001", 0x3fd5555500000000}});
}

TEST(PtxInstructions, PerturbedApproximationsVaryWithinTheirStatedError) {
  PtxKernel kernel{R"(cvt.rn.f32.u32 %a, %t; mul.f32 %a, %a, 0f3C800000;
                      ex2.approx.f32 %a, %a; st.global.f32 [%own], %a;)",
                   64};
  const std::vector<uint64_t> nearest = kernel.run();
  kernel.freedoms.perturbs_approximations = true;
  const std::vector<uint64_t> perturbed = kernel.run();
  std::set<int64_t> steps;
  for (size_t i = 0; i < nearest.size(); ++i) {
    const auto value = [](uint64_t bits) {
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    };
    EXPECT_NEAR(value(nearest[i]), std::exp2(i / 64.0), 0x1p-24);
    EXPECT_NEAR(value(perturbed[i]), std::exp2(i / 64.0), 0x1p-22);
    steps.insert(perturbed[i] - nearest[i]);
  }
  EXPECT_THAT(steps, testing::IsSupersetOf({-1, 0, 1}));
  EXPECT_EQ(perturbed[0], 0x3f800000);
  EXPECT_EQ(kernel.run(), perturbed);
}

TEST(PtxInstructions, FunctionsTakeArgumentsAndReadGlobals) {
  const PtxKernel kernel{.body = R"({ .param .b64 index; .param .b64 found;
                                      st.param.b64 [index+0], %t;
                                      call.uni (found), look_up, (index);
                                      ld.param.s8 %a, [found+0]; }
                                    st.global.b64 [%own], %a;)",
                         .threads = 3,
                         .before = R"(.global .align 1 .b8 table[3] = {7, 255};
                                      .func (.param .b64 out) look_up(.param .b64 in) {
                                        .reg .b64 %x<2>;
                                        ld.param.b64 %x0, [in]; add.s64 %x0, %x0, table;
                                        ld.global.nc.u8 %x1, [%x0]; st.param.b64 [out], %x1; ret;
                                      })"};
  EXPECT_THAT(kernel.run(), testing::ElementsAre(7, UINT64_MAX, 0));
}

TEST(PtxInstructions, WhatIsUnknownIsRefusedEvenIfNeverReached) {
  for (const std::string code :
       {"atom.global.add.u32 %a, [%own], 1", "add.f16 %a, %a, %a", "add.sat.s32 %a, %a, 1",
        "ld.acquire.gpu.u32 %a, [%own]", "tanh.approx.f32 %a, %a", "bar.sync 0, 32",
        "setp.lt.and.s32 %p, %a, %b, %p", "min.NaN.f32 %a, %a, %b"}) {
    EXPECT_THAT(PtxKernel{"ret; " + code + ";"}.stops_with<Declined>(),
                HasSubstr("does not know the instruction " + code.substr(0, code.find(' '))));
  }
  EXPECT_THAT(PtxKernel{"mov.u32 %a, %smid;"}.stops_with<Declined>(), HasSubstr("%smid"));
  const PtxKernel recursive{.body = "call again;", .before = ".func again { call again; }"};
  EXPECT_THAT(recursive.stops_with<Declined>(), HasSubstr("recursion"));
}

}  // namespace
}  // namespace opconform::ptx

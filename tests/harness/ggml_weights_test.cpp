#include <gmock/gmock.h>

#include "harness/case/case_id.hpp"
#include "harness/data/inputs.hpp"
#include "harness/modes/explain/shrinking.hpp"
#include "reference/families/ggml_blocks.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

Tensor ggml_weights_of(const GgmlFormat& format, int64_t blocks, const std::string& traits = "") {
  const Case test =
      case_of("ggml_dequantize/uint8/forward/weight=" + std::to_string(blocks * format.bytes) +
              traits + "/format=" + std::string(format.name));
  return make_call(test.subject, test.calls[0], 0).input(0);
}

TEST(GgmlWeights, HaveEveryCodeAtEveryPlaceAndScalesThatDiffer) {
  constexpr int64_t kBlocks = 4096;
  for (const GgmlFormat* format : {&kQ8_0, &kQ4_0, &kQ4_K}) {
    const Tensor weights = ggml_weights_of(*format, kBlocks);
    std::vector<std::set<int64_t>> bytes(format->bytes);
    std::set<int64_t> scales;
    for (int64_t i = 0; i < weights.count(); ++i) {
      bytes[i % format->bytes].insert(weights.integers[i].value);
      if (i % format->bytes == 0)
        scales.insert(weights.integers[i].value + 256 * weights.integers[i + 1].value);
    }
    for (int64_t place = 2 * format->scales; place < format->bytes; ++place)
      EXPECT_EQ(bytes[place].size(), 256U) << format->name << " byte " << place;
    EXPECT_GT(std::ssize(scales), kBlocks / 2) << format->name;
    for (const GgmlValue value : decode_ggml_blocks(weights, *format))
      ASSERT_LT(std::max(std::abs(value.scaled), std::abs(value.minimum)), 2.01) << format->name;
  }
}

TEST(GgmlWeights, AreFiniteInEveryPattern) {
  for (const char* pattern : {":wide", ":special", ":bits", ":few", ":whole", ":spot=0,255"}) {
    for (const GgmlValue value : decode_ggml_blocks(ggml_weights_of(kQ4_K, 200, pattern), kQ4_K))
      ASSERT_TRUE(std::isfinite(value.scaled - value.minimum)) << pattern;
  }
}

TEST(GgmlWeights, ShrinkByWholeBlocksTogetherWithTheActivations) {
  ScriptedTarget target;
  target.spoil_results = [](const CallCase&, const PreparedCall& call,
                            std::vector<Tensor>& results) {
    if (call.call.input(0).shape.back() > 512) results[0].reals[0].value += 1000;
  };
  const Case failing = case_of("ggml_matmul/float32/forward/x=7x4096/weight=16x2304/format=Q4_K");
  Prober prober(builtin_specs(), 0, target, failing, Kind::value, 1, Deadline::max());
  EXPECT_EQ(case_id(shrink(failing, prober).smallest),
            "ggml_matmul/float32/forward/x=1x768/weight=1x432/format=Q4_K");
}

}  // namespace
}  // namespace opconform::test

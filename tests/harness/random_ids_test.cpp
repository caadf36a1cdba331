#include <gtest/gtest.h>

#include <bit>

#include "harness/case/case_id.hpp"
#include "harness/case/random.hpp"
#include "harness/generate/from_id.hpp"
#include "support/builtin_specs.hpp"

namespace opconform::test {
namespace {

/// Any bit pattern, as the shrinker may spell it out.
Literal random_element(DType dtype, RandomKey key) {
  if (dtype == DType::int64) return std::bit_cast<int64_t>(key.bits()) >> key.with(0).below(64);
  if (dtype == DType::float32) return std::bit_cast<float>(static_cast<uint32_t>(key.bits()));
  return std::bit_cast<double>(key.bits());
}

TEST(CaseIds, RandomDataSurvivesBitForBit) {
  constexpr std::array kDTypes{DType::float32, DType::float64, DType::int64};
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    const RandomKey key(seed);
    Case test{.subject = {&builtin_specs().at("neg"), key.pick(kDTypes)}};
    Operand operand = plain_operand(test.subject, 0, {key.with("rows").between(1, 3), 2});
    operand.values.pattern = "data";
    for (int64_t i = 0; i < element_count(operand.shape); ++i)
      operand.values.arguments.push_back(random_element(operand.dtype, key.with(i)));
    test.calls = {{.inputs = {operand}}};
    const std::string id = case_id(test);
    ASSERT_TRUE(parse_case_id(builtin_specs(), id).calls == test.calls) << id;
  }
}

}  // namespace
}  // namespace opconform::test

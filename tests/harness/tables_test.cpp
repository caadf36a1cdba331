#include <gmock/gmock.h>

#include <opconform/dtype.hpp>

#include "harness/device/request.hpp"
#include "harness/generate/generators.hpp"
#include "harness/generate/suite.hpp"
#include "harness/spec/dtype_names.hpp"
#include "harness/spec/names.hpp"
#include "reports/extensions.hpp"
#include "support/builtin_specs.hpp"
#include "text/strings.hpp"

namespace opconform::test {
namespace {

std::vector<std::string> enum_in(const std::string& schema, const std::vector<std::string>& path) {
  JsonNode node = JsonNode::read(SOURCE_DIR "/" + schema);
  for (const std::string& key : path) node = node.at(key);
  std::vector<std::string> names;
  for (const JsonNode& name : node.items_of("enum")) names.push_back(name.text());
  return names;
}

TEST(DTypeTable, TheSchemasListItsRows) {
  EXPECT_EQ(enum_in("op_specs/schema.json", {"$defs", "dtype"}), dtype_names());
  EXPECT_EQ(enum_in("reports/schema.json", {"$defs", "dtype"}), dtype_names());
}

TEST(DTypeTable, TheSdkHasTheSameNamesAndCodes) {
  EXPECT_EQ(std::size(kDTypes), kDTypeTable.size());
  for (const DTypeRow& row : kDTypeTable) EXPECT_EQ(dtype_name(abi_dtype(row.dtype)), row.name);
}

TEST(DTypeTable, ReportsKnowTheCommonOnes) {
  for (const DTypeRow& row : kDTypeTable)
    EXPECT_EQ(names_common_dtype(row.name), is_common(row.dtype));
}

TEST(DTypeTable, EachSpellingMeansItsOwnRow) {
  for (const DTypeRow& row : kDTypeTable) {
    for (const std::string& spelling : split(row.spellings, ' '))
      EXPECT_EQ(parse_dtype(spelling), row.dtype) << spelling;
  }
}

template <class Int>
void expect_row_to_act_like() {
  const DTypeRow row{
      .kind = std::is_signed_v<Int> ? NumberKind::signed_integer : NumberKind::unsigned_integer,
      .bits = 8 * sizeof(Int)};
  EXPECT_EQ(row.lowest(), std::numeric_limits<Int>::min());
  EXPECT_EQ(row.highest(), std::numeric_limits<Int>::max());
  for (const int64_t value : {-1L, 255L, 256L, 40'000L, 70'000L, -3'000'000'000L, INT64_MIN})
    EXPECT_EQ(row.wrap(value), static_cast<Int>(value)) << value;
}

TEST(DTypeTable, AnIntegerRowOfAnyWidthHasItsOwnRange) {
  expect_row_to_act_like<uint8_t>();
  expect_row_to_act_like<uint16_t>();
  expect_row_to_act_like<uint32_t>();
  expect_row_to_act_like<int8_t>();
  expect_row_to_act_like<int16_t>();
  expect_row_to_act_like<int64_t>();
}

TEST(GeneratorTable, TheSchemaListsItsRows) {
  EXPECT_EQ(enum_in("op_specs/schema.json", {"properties", "generators", "items"}),
            names_of(kGenerators));
}

TEST(GeneratorTable, ACaseNamesTheGeneratorThatMadeIt) {
  Spec spec = builtin_specs().at("exp");
  spec.generators = std::vector<std::string>{"layouts", "bit_patterns"};
  spec.literal_cases.clear();
  std::set<std::string_view> seen;
  for (const Case& test : generate_cases({&spec, DType::float16}, Tier::standard)) {
    EXPECT_EQ(test.generator == "bit_patterns", test.id.ends_with(":bits")) << test.id;
    seen.insert(test.generator);
  }
  EXPECT_THAT(seen, testing::ElementsAre("bit_patterns", "layouts"));
}

TEST(GeneratorTable, AMisspeltNameGetsASuggestion) {
  Spec spec = builtin_specs().at("exp");
  spec.generators = std::vector<std::string>{"shapes", "layots"};
  EXPECT_THAT(
      complaint([&] { check_generates_cases(spec); }),
      testing::HasSubstr(R"(/generators/1: unknown generator "layots"; did you mean "layouts"?)"));
}

}  // namespace
}  // namespace opconform::test

#include <gmock/gmock.h>

#include "harness/generate/suite.hpp"
#include "support/scripted_target.hpp"

namespace opconform::test {
namespace {

std::vector<CallCase> standard_calls(const char* op, DType dtype,
                                     Direction direction = Direction::forward) {
  std::vector<CallCase> calls;
  for (const Case& test :
       generate_cases({&builtin_specs().at(op), dtype, direction}, Tier::standard)) {
    if (!test.invalid) calls.push_back(test.calls.front());
  }
  return calls;
}

bool is_plain(const CallCase& call) {
  return std::ranges::all_of(call.inputs, [](const auto& input) {
    return !input || (input->layout == Layout{} && input->values == Values{});
  });
}

std::vector<std::string> traits_of_extent(int64_t extent) {
  std::vector<std::string> traits{extent < 2     ? "one"
                                  : extent < 16  ? "small"
                                  : extent < 64  ? "tile"
                                  : extent < 512 ? "tiles"
                                                 : "long"};
  if (extent % 128 == 0) traits.emplace_back("aligned");
  if (extent > 1 && (extent % 128 == 1 || extent % 128 == 127)) traits.emplace_back("off by one");
  if (extent % 16 == 0 && extent % 128 != 0) traits.emplace_back("16");
  if (extent % 16 == 8) traits.emplace_back("8");
  return traits;
}

TEST(Sizes, EveryTripleOfClassesAndResiduesOfAProductOccursDenseOnOrdinaryData) {
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32, DType::int8}) {
    std::set<std::array<std::string, 3>> triples;
    for (const CallCase& call : standard_calls("matmul", dtype)) {
      const Shape& x = call.inputs[0]->shape;
      const Shape& y = call.inputs[1]->shape;
      if (!is_plain(call) || x.size() != 2 || y.size() != 2 || element_count(x) * y[1] == 0 ||
          call.attributes.flag("transpose_x") || call.attributes.flag("transpose_y"))
        continue;
      for (const std::string& m : traits_of_extent(x[0])) {
        for (const std::string& k : traits_of_extent(x[1])) {
          for (const std::string& n : traits_of_extent(y[1])) triples.insert({m, k, n});
        }
      }
    }
    EXPECT_EQ(triples.size(), 9U * 9 * 9) << name_of(dtype);
  }
}

TEST(Sizes, EveryExtentOfModelsOccursBesideOtherLargeOnes) {
  const std::vector<CallCase> calls = standard_calls("matmul", DType::bfloat16);
  for (const int64_t depth : builtin_specs().at("matmul").models.extents.at("k")) {
    EXPECT_TRUE(std::ranges::any_of(calls, [&](const CallCase& call) {
      return is_plain(call) && std::ranges::all_of(call.inputs, [&](const auto& input) {
               return std::ranges::count(input->shape, depth) == 1 &&
                      element_count(input->shape) >= 16 * depth;
             });
    })) << depth;
  }
}

TEST(Sizes, EveryLayoutAndMaskMeetsALongAxis) {
  for (const Direction direction : {Direction::forward, Direction::backward}) {
    std::set<std::string> met;
    for (const CallCase& call : standard_calls("attention", DType::float16, direction)) {
      if (call.inputs[1]->shape[2] < 512) continue;
      met.insert(kLayoutNames[call.inputs[1]->layout.kind]);
      if (call.inputs[3]) met.insert(call.inputs[3]->values.pattern);
    }
    EXPECT_THAT(met, testing::IsSupersetOf({"padded", "swapped", "reversed", "stepped", "leading",
                                            "trailing", "band"}));
  }
}

TEST(Sizes, TheLayoutsOfModelsAreNotDenseAfterAllInGradients) {
  std::set<std::string> met;
  for (const CallCase& call : standard_calls("batch_norm", DType::float16, Direction::backward)) {
    const Shape& x = call.inputs[0]->shape;
    if (call.inputs[0]->layout.kind != Layout::channels_last || x.size() != 4 || x[1] < 2 ||
        x[2] * x[3] < 2 || !call.inputs[3] || call.inputs[3]->dtype != DType::float32)
      continue;
    for (const std::string& trait : traits_of_extent(x[1])) met.insert(trait);
  }
  EXPECT_THAT(met, testing::IsSupersetOf({"small", "tile", "tiles", "long", "aligned", "8"}));
}

TEST(Sizes, ListedCasesAreInTheirOwnTierAndSubjectOnly) {
  const auto stacked_calls = [](DType dtype, Tier tier) {
    return std::ranges::count_if(
        generate_cases({&builtin_specs().at("gather"), dtype, Direction::forward}, tier),
        [](const Case& test) { return test.calls.front().copies > 1; });
  };
  EXPECT_EQ(stacked_calls(DType::float16, Tier::deep), 2);
  EXPECT_EQ(stacked_calls(DType::float16, Tier::standard), 0);
  EXPECT_EQ(stacked_calls(DType::bfloat16, Tier::deep), 0);
}

TEST(Layouts, PaddedRowsAndSwappedAxesHaveTheStridesOfTheirViews) {
  EXPECT_EQ(place(*parse_layout("padded28"), {20, 36}).strides, (Shape{64, 1}));
  EXPECT_EQ(place(*parse_layout("padded3"), {2, 4, 5}).strides, (Shape{32, 8, 1}));
  EXPECT_EQ(place(*parse_layout("swapped1"), {2, 3, 5, 7}).strides, (Shape{105, 7, 21, 1}));
  EXPECT_EQ(place(*parse_layout("swapped1"), {2, 3}).strides, (Shape{3, 1}));
}

TEST(Layouts, GivenStridesAreKeptUnlessElementsWouldOverlap) {
  const Layout given = *parse_layout("strides=2,0,11+3");
  EXPECT_EQ(place(given, {3, 5, 4}), (Placement{{2, 0, 11}, 3}));
  EXPECT_EQ(place(given, {9, 5, 4}).strides, (Shape{2, 0, 17}));
  EXPECT_EQ(place(given, {2, 3, 5, 4}).strides, (Shape{38, 2, 0, 11}));
  EXPECT_EQ(place(*parse_layout("strides=1,1"), {4, 3}).strides, (Shape{3, 1}));
  for (const char* bad : {"strides=-1", "strides=1,,2", "strides=1+", "strides=99999999999"})
    EXPECT_FALSE(parse_layout(bad)) << bad;
}

TEST(Layouts, APlacementGetsTheSimplestName) {
  const auto name = [](const Shape& shape, const Shape& strides, int64_t offset = 0) {
    return layout_text(layout_of({strides, offset}, shape));
  };
  EXPECT_EQ(name({1, 4, 1}, {99, 1, 7}), "dense");
  EXPECT_EQ(name({4}, {}, 2), "offset2");
  EXPECT_EQ(name({2, 3, 5, 7}, {105, 7, 21, 1}), "swapped1");
  EXPECT_EQ(name({2, 3, 5, 7}, {105, 1, 21, 3}), "channels_last");
  EXPECT_EQ(name({20, 36}, {64, 1}), "padded28");
  EXPECT_EQ(name({20, 36}, {64, 1}, 4), "strides=64,1+4");
  EXPECT_EQ(name({2, 3}, {0, 0}), "strides=0,0");
}

}  // namespace
}  // namespace opconform::test

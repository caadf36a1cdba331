#include <gmock/gmock.h>

#include "harness/data/inputs.hpp"
#include "harness/data/prepared.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/generate/suite.hpp"
#include "reference/admission.hpp"
#include "support/builtin_specs.hpp"
#include "text/shell_word.hpp"

namespace opconform::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;

template <class Body>
void for_each_subject(Body&& body) {
  for (const Spec& spec : builtin_specs().specs()) {
    for (const DType dtype : spec.dtypes) {
      for (const Direction direction : {Direction::forward, Direction::backward}) {
        if (spec.has_cell(dtype, direction)) body(Subject{&spec, dtype, direction});
      }
    }
  }
}

std::vector<std::string> ids_of(const char* op, DType dtype,
                                Direction direction = Direction::forward,
                                Tier tier = Tier::standard) {
  std::vector<std::string> ids;
  for (const Case& test : generate_cases({&builtin_specs().at(op), dtype, direction}, tier))
    ids.push_back(test.id);
  return ids;
}

Bytes data_of(const std::string& id, uint64_t seed = 0) {
  const Case test = parse_case_id(builtin_specs(), id);
  return encode(make_call(test.subject, test.calls[0], seed).input(0));
}

TEST(CaseIds, EveryGeneratedIdNeedsNoQuotingAndRebuildsItsCase) {
  int64_t count = 0;
  for_each_subject([&](const Subject& subject) {
    const bool is_float32 = subject.dtype == DType::float32;
    for (const Case& test : generate_cases(subject, is_float32 ? Tier::standard : Tier::smoke)) {
      const Case rebuilt = parse_case_id(builtin_specs(), test.id);

      ASSERT_TRUE(rebuilt.calls == test.calls && rebuilt.invalid == test.invalid &&
                  rebuilt.id == test.id)
          << test.id;
      ASSERT_EQ(shell_word(test.id), test.id);
      ++count;
    }
  });
  EXPECT_GT(count, 100'000);
}

TEST(CaseIds, ABadOneIsExplained) {
  const auto parsed = [](const char* id) {
    return complaint([&] { parse_case_id(builtin_specs(), id); });
  };
  EXPECT_THAT(parsed("atan"), HasSubstr("expected OP/DTYPE/DIRECTION"));
  EXPECT_THAT(parsed("atna/float32/forward/x=3"), HasSubstr(R"(did you mean "atan"?)"));
  EXPECT_THAT(parsed("atan/int8/forward/x=3"), HasSubstr("no forward cases in int8"));
  EXPECT_THAT(parsed("atan/float32/forward/x=3xx4"), HasSubstr("is not a shape"));
  EXPECT_THAT(parsed("atan/float32/forward/x=3:wdie"), HasSubstr(R"(did you mean "wide"?)"));
  EXPECT_THAT(parsed("atan/float32/forward/x=3:data=1,2"),
              HasSubstr("2 values do not fill shape [3]"));
  EXPECT_THAT(parsed("add/float32/forward/x=3"), HasSubstr(R"("y" is missing)"));
  EXPECT_THAT(parsed("add/float32/forward/x=3/y=4"), HasSubstr("do not broadcast"));
  EXPECT_THAT(parsed("add/float32/forward/x=3/y=1/out=in_place1"), HasSubstr("cannot overwrite"));
  EXPECT_THAT(
      parsed("interpolate/float32/forward/x=1x2x4x4/size=9223372036854775807,1/mode=bilinear"),
      HasSubstr("above the limit"));
}

TEST(CaseData, DependsOnIdAndSeedOnly) {
  EXPECT_EQ(data_of("atan/float32/forward/x=5x3"), data_of("atan/float32/forward/x=5x3:stepped"));
  EXPECT_NE(data_of("atan/float32/forward/x=5x3"), data_of("atan/float32/forward/x=5x3", 1));
  EXPECT_NE(data_of("atan/float32/forward/x=5x3"), data_of("atan/float32/forward/x=5x3:draw1"));
  // Ids in stored reports must keep naming the same data, on every platform.
  EXPECT_EQ(data_of("abs/int8/forward/x=4"), (Bytes{252, 206, 254, 246}));
  EXPECT_EQ(data_of("atan/float16/forward/x=2:wide", 7), (Bytes{171, 90, 52, 232}));
}

TEST(CaseData, OfAGradientStaysWithinThirtyBinadesOfOne) {
  for (const Spec& spec : builtin_specs().specs()) {
    if (!spec.has_cell(DType::float64, Direction::backward)) continue;
    const Subject subject{&spec, DType::float64, Direction::backward};
    for (const Case& test :
         generate_cases(subject, spec.op->elementwise ? Tier::standard : Tier::smoke)) {
      if (test.elements() > 2000) continue;
      const auto is_extreme = [](Ball x) {
        const double magnitude = std::abs(x.value);
        return std::isfinite(magnitude) && magnitude != 0 &&
               (magnitude < 0x1p-30 || magnitude > 0x1p30);
      };
      for (const auto& input : make_call(subject, test.calls[0], 0).inputs)
        EXPECT_FALSE(input && std::ranges::any_of(input->reals, is_extreme)) << test.id;
    }
  }
}

TEST(Generators, CoverEachKindOfCase) {
  const std::vector<std::string> add = ids_of("add", DType::float32);
  for (const char* kind :
       {"x=scalar/y=scalar", "x=0x", "x=1x[2-9]/y=[2-9]x1", ":special/y=.*:special", ":hard",
        ":offset", ":stepped", ":permuted", ":reversed", ":expanded", "out=in_place1", "/again",
        "/then/.*draw1", "/invalid/", "spot=1,nan"}) {
    EXPECT_THAT(add, Contains(ContainsRegex(kind)));
  }
  EXPECT_THAT(ids_of("atan", DType::bfloat16), Contains("atan/bfloat16/forward/x=65536:bits"));
  EXPECT_THAT(ids_of("conv2d", DType::float32, Direction::backward),
              Contains(ContainsRegex("x=[0-9x]*:unwanted/weight=[0-9x]*/bias")));
  EXPECT_THAT(ids_of("gather", DType::float32), Contains(ContainsRegex("indices=[0-9x]*:int32")));
  EXPECT_THAT(ids_of("layer_norm", DType::float16),
              Contains(ContainsRegex("weight=[0-9x]*:float32/bias=[0-9x]*:float32")));
}

TEST(Generators, LeaveOutAGradientAtEachPositionOfTheAxis) {
  const std::vector<std::string> ids = ids_of("layer_norm", DType::float32, Direction::backward);
  for (const char* call : {"x=[2-9]x[2-9]/weight=[2-9]:unwanted/bias=[2-9]$",
                           "x=[2-9]x[2-9]/weight=[2-9]x[2-9]:unwanted/.*axis=0$"})
    EXPECT_THAT(ids, Contains(ContainsRegex(call)));
}

TEST(Generators, TryEveryRowLengthAndGrowEachAxisToTheLongest) {
  std::set<int64_t> rows;
  std::set<std::pair<size_t, size_t>> longest;
  for (const Case& test :
       generate_cases({&builtin_specs().at("softmax"), DType::bfloat16}, Tier::standard)) {
    const Shape& shape = test.calls[0].inputs[0]->shape;
    const int64_t axis = test.calls[0].attributes.integer("axis");
    if (!shape.empty() && (axis == -1 || axis + 1 == std::ssize(shape))) rows.insert(shape.back());
    if (std::ranges::count(shape, 131'073) != 0)
      longest.emplace(shape[0] > 2, resolve_axis(axis, 2));
  }
  for (int64_t length = 1; length <= 130; ++length) EXPECT_TRUE(rows.contains(length)) << length;
  EXPECT_TRUE(rows.contains(7 * 512));
  EXPECT_EQ(longest.size(), 4U);
}

TEST(Generators, PairEachLayoutWithEachAttributeValue) {
  std::set<std::pair<Layout::Kind, std::string>> pairs;
  for (const Case& test :
       generate_cases({&builtin_specs().at("put_along_axis"), DType::int16}, Tier::standard))
    pairs.emplace(test.calls[0].inputs[1]->layout.kind, test.calls[0].attributes.text("reduce"));
  EXPECT_EQ(pairs.size(), 7U * 5);
}

TEST(Generators, TheDeepTierPassesThirtyTwoBits) {
  std::vector<int64_t> sizes;
  for (const Case& test : generate_cases({&builtin_specs().at("cumsum"), DType::int8}, Tier::deep))
    sizes.push_back(test.elements());
  const int64_t signed_limit = int64_t{1} << 31;
  EXPECT_THAT(sizes,
              Contains(testing::AllOf(testing::Gt(signed_limit), testing::Lt(2 * signed_limit))));
  EXPECT_THAT(sizes, Contains(testing::Gt(2 * signed_limit)));
}

TEST(CaseData, CancellingValuesHaveLargePartialSumsAndASmallTotal) {
  int64_t total = 0;
  int64_t largest = 0;
  for (const uint8_t byte : data_of("sum/int8/forward/x=5000:cancelling"))
    largest = std::max(largest, total += static_cast<int8_t>(byte));
  EXPECT_EQ(total, 1);
  EXPECT_GT(largest, 2048);
}

TEST(Generators, EveryBitPatternReallyOccurs) {
  const Case test = parse_case_id(builtin_specs(), "atan/float16/forward/x=65536:bits");
  const Call call = make_call(test.subject, test.calls[0], 0);
  std::set<uint64_t> patterns;
  for (const Ball& x : call.input(0).reals) {
    if (!std::isnan(x.value)) patterns.insert(format_of(DType::float16).encode(x.value));
  }
  EXPECT_EQ(patterns.size(), 65536U - 2046);
}

TEST(Generators, EachTierHoldsTheOneBelow) {
  for (const char* op : {"atan", "softmax"}) {
    const std::vector<std::string> smoke =
        ids_of(op, DType::float32, Direction::forward, Tier::smoke);
    const std::vector<std::string> standard = ids_of(op, DType::float32);
    const std::vector<std::string> deep =
        ids_of(op, DType::float32, Direction::forward, Tier::deep);
    for (const std::string& id : smoke) EXPECT_THAT(standard, Contains(id));
    const std::set<std::string> in_deep(deep.begin(), deep.end());
    for (const std::string& id : standard) EXPECT_TRUE(in_deep.contains(id)) << id;
    EXPECT_TRUE(smoke.size() < standard.size() && standard.size() < deep.size());
  }
}

TEST(PreparedCases, EveryBackwardCellHasNumericGradientsAndPoisonIsNeverRight) {
  for_each_subject([](const Subject& subject) {
    int numeric = 0;
    for (const Case& test : generate_cases(subject, Tier::smoke)) {
      const PreparedCase prepared = prepare(test, 0);
      ASSERT_EQ(prepared.error, "") << test.id;
      const PreparedCall& call = prepared.calls[0];
      numeric += call.has_numeric_gradient ? 1 : 0;
      for (size_t index = 0; index < call.poison.size(); ++index) {
        if (!call.poison[index] || call.answer.results[index].judged_by_check) continue;
        const Result& result = call.answer.results[index];
        const Tensor poison = decode(result, call.poison[index]->bytes);
        const Admission admission(result, false, {});
        for (size_t i = 0; i < poison.reals.size(); ++i)
          ASSERT_TRUE(result.reals[i].is_unconstrained() || !admission.admits(i, poison.reals[i]))
              << test.id;
        for (size_t i = 0; i < poison.integers.size(); ++i)
          ASSERT_TRUE(result.free_integers.contains(i) || !admission.admits(i, poison.integers[i]))
              << test.id;
      }
    }
    EXPECT_EQ(numeric > 0, subject.direction == Direction::backward)
        << subject.spec->name << " " << name_of(subject.dtype);
  });
}

TEST(PreparedCases, BoundsThatAcceptZerosForANonzeroAnswerDoNotConstrain) {
  const auto constrains = [](const char* id) {
    return prepare(parse_case_id(builtin_specs(), id), 0).calls[0].constrains;
  };
  EXPECT_FALSE(constrains("sum/float32/forward/x=3:data=1e+8,0.5,-1e+8/axes=0"));
  EXPECT_FALSE(constrains("atan/float32/backward/x=1:data=nan"));
  EXPECT_TRUE(constrains("relu/float32/forward/x=2:data=-1,-2"));
}

TEST(Layouts, PlaceElementsAsNamed) {
  const Shape shape{2, 3, 4};
  EXPECT_EQ(place({Layout::offset, 5}, shape), (Placement{{12, 4, 1}, 5}));
  EXPECT_EQ(place({Layout::permuted}, shape), (Placement{{1, 2, 6}}));
  EXPECT_EQ(place({Layout::channels_last}, shape), (Placement{{12, 1, 3}}));
  EXPECT_EQ(place({Layout::stepped}, shape), (Placement{{28, 9, 2}}));
  EXPECT_EQ(place({Layout::reversed}, shape), (Placement{{-12, -4, -1}, 23}));
  EXPECT_EQ(place({Layout::expanded, 1}, shape), (Placement{{4, 0, 1}}));
}

}  // namespace
}  // namespace opconform::test

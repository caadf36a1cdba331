// Runs and sweeps go through the same cases, since they share one policy.

#include "reports/merge.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "reports/formats.hpp"
#include "reports/reader.hpp"

namespace opconform::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// What a test may vary in a part.
struct Part {
  std::optional<int64_t> shard;
  uint64_t seed = 0;
  std::string specs = "5bec";
  std::string known = "0bad";
  std::string build = "b1d0";
  std::vector<std::string> devices{"acme"};
  bool complete = true;
  int64_t failures = 0;

  template <class Value>
  [[nodiscard]] Part with(Value Part::*member, const std::type_identity_t<Value>& value) const {
    Part part = *this;
    part.*member = value;
    return part;
  }

  [[nodiscard]] RunReport run() const {
    RunReport run{.seed = seed, .complete = complete, .seconds = 1, .specs = specs, .known = known};
    if (shard) run.shards = {3, {*shard}};
    return run;
  }

  /// Shards 0, 1 and 2 pass 1, 10 and 100, so that a sum shows which were counted.
  template <class Result>
  [[nodiscard]] Result result_on(const std::string& device) const {
    Result result{{device, "atan", "float32", "forward", "eager"}};
    result.counts[Verdict::pass] = shard ? std::array{1, 10, 100}.at(*shard) : 111;
    result.counts[Verdict::fail] = failures;
    result.worst_ulp = static_cast<double>(shard.value_or(2));
    return result;
  }
};

Part whole() { return {}; }
Part shard(int64_t index) { return {index}; }

struct Runs {
  static Report report_of(const Part& part) {
    Report report{.run = part.run(), .catalogue = {{"atan"}}};
    for (const std::string& device : part.devices) {
      report.devices.push_back({.name = device, .available = true, .build = part.build});
      report.cells.push_back(part.result_on<Cell>(device));
    }
    return report;
  }
  static const auto& results_of(const Report& report) { return report.cells; }
  static Report read(const JsonNode& root) { return read_report(root); }
};

struct Sweeps {
  static SweepReport report_of(const Part& part) {
    SweepReport report{part.run()};
    for (const std::string& device : part.devices)
      report.sweeps.emplace_back(part.result_on<Sweep>(device)).build = part.build;
    return report;
  }
  static const auto& results_of(const SweepReport& report) { return report.sweeps; }
  static SweepReport read(const JsonNode& root) { return read_sweep_report(root); }
};

template <class Reports>
class Merging : public testing::Test {
 protected:
  using AnyReport = decltype(Reports::report_of(whole()));

  /// The parts are named a, b, c and so on, and go through their files.
  AnyReport merged_reports(const std::vector<AnyReport>& reports) {
    parts.clear();
    for (const AnyReport& report : reports) {
      parts.push_back({std::string(1, static_cast<char>('a' + parts.size())),
                       Reports::read(JsonNode::parse(to_json(report), "part"))});
    }
    return merge_reports(parts);
  }

  AnyReport merged(const std::vector<Part>& descriptions) {
    std::vector<AnyReport> reports(descriptions.size());
    std::ranges::transform(descriptions, reports.begin(), Reports::report_of);
    return merged_reports(reports);
  }

  static int64_t passed(const AnyReport& report) {
    int64_t sum = 0;
    for (const auto& result : Reports::results_of(report)) sum += result.counts[Verdict::pass];
    return sum;
  }

  /// The problem is the only one, and merging again does not lose it.
  void expect_problem(const AnyReport& sum, const std::string& problem) {
    for (const AnyReport& report : {sum, merged_reports({sum})}) {
      EXPECT_THAT(report.run.problems, ElementsAre(problem));
      EXPECT_EQ(conclude(report).code, kNoVerdict);
    }
  }

  /// What the last merge counted.
  std::vector<Named<AnyReport>> parts;
};

using RunsAndSweeps = testing::Types<Runs, Sweeps>;
TYPED_TEST_SUITE(Merging, RunsAndSweeps);

TYPED_TEST(Merging, ShardsInAnyOrderGiveTheWhole) {
  auto unsharded = TypeParam::report_of(whole());
  unsharded.run.seconds = 3;
  std::array order{0, 1, 2};
  do {
    const auto sum = this->merged({shard(order[0]), shard(order[1]), shard(order[2])});
    EXPECT_EQ(to_json(sum), to_json(unsharded));
    EXPECT_EQ(conclude(sum).code, kConforms);
  } while (std::ranges::next_permutation(order).found);
}

TYPED_TEST(Merging, MissingShardsAreNamed) {
  this->expect_problem(this->merged({shard(0), shard(2)}), "shard 1/3 is missing");
  this->expect_problem(this->merged({shard(1)}), "shards 0/3, 2/3 are missing");
}

TYPED_TEST(Merging, AMissingShardMayComeLater) {
  const auto sum =
      this->merged_reports({this->merged({shard(0), shard(2)}), TypeParam::report_of(shard(1))});
  EXPECT_EQ(to_json(sum), to_json(this->merged({shard(0), shard(1), shard(2)})));
}

TYPED_TEST(Merging, ARepeatedShardIsNamedAndLeftOut) {
  const auto sum = this->merged({shard(0), shard(1), shard(1), shard(2)});
  EXPECT_EQ(this->passed(sum), 111);
  ASSERT_EQ(this->parts.size(), 3);
  EXPECT_EQ(this->parts[2].name, "d");
  this->expect_problem(sum, "shard 1/3 is duplicated: c repeats b, and was left out");
}

TYPED_TEST(Merging, ARepeatedCellIsNamedAndLeftOut) {
  for (const Part& second : {whole(), shard(1)}) {
    const auto sum = this->merged({whole(), second});
    EXPECT_EQ(this->passed(sum), 111);
    this->expect_problem(sum,
                         "b duplicates atan float32 forward eager of acme in a, and was left out; "
                         "label= tells devices apart");
  }
}

TYPED_TEST(Merging, AMismatchedShardIsNamedAndCounted) {
  for (const auto& [part, difference] : std::vector<std::pair<Part, std::string>>{
           {shard(1).with(&Part::seed, 1), "seed 1, not 0"},
           {shard(1).with(&Part::specs, "other"), "a different spec set"},
           {shard(1).with(&Part::specs, ""), "a different spec set"},
           {shard(1).with(&Part::known, "other"), "different known failures"},
           {shard(1).with(&Part::build, "other"), "a different plugin build of acme"}}) {
    const auto sum = this->merged({shard(0), part, shard(2)});
    EXPECT_EQ(this->passed(sum), 111);
    this->expect_problem(sum, "b does not fit a: " + difference);
  }
}

TYPED_TEST(Merging, AMismatchDoesNotHideAFailure) {
  EXPECT_EQ(conclude(this->merged({shard(0), shard(1).with(&Part::seed, 1).with(&Part::failures, 1),
                                   shard(2)}))
                .code,
            kFailed);
}

TYPED_TEST(Merging, AShardWithOtherDevicesIsNamed) {
  const auto sum =
      this->merged({shard(0), shard(1).with(&Part::devices, {"acme", "zeta"}), shard(2)});
  EXPECT_THAT(sum.run.problems, ElementsAre("b does not fit a: devices acme zeta, not acme",
                                            HasSubstr("was left out"), "shard 1/3 is missing"));
}

TYPED_TEST(Merging, AnIncompleteShardGivesNoVerdict) {
  const Conclusion conclusion =
      conclude(this->merged({shard(0), shard(1).with(&Part::complete, false), shard(2)}));
  EXPECT_EQ(conclusion.code, kNoVerdict);
  EXPECT_THAT(conclusion.reasons, ElementsAre(HasSubstr("was cut short")));
}

TYPED_TEST(Merging, MachinesWithOtherDevicesMakeOneReport) {
  const auto sum =
      this->merged({shard(0), whole().with(&Part::devices, {"zeta"}), shard(1), shard(2)});
  EXPECT_THAT(sum.run.problems, IsEmpty());
  EXPECT_EQ(TypeParam::results_of(sum).size(), 2);
  EXPECT_EQ(this->passed(sum), 222);

  EXPECT_THAT(
      this->merged({shard(0), whole().with(&Part::devices, {"zeta"}), shard(1)}).run.problems,
      ElementsAre("shard 2/3 is missing from the run of a"));
  this->expect_problem(
      this->merged({whole(), whole().with(&Part::seed, 1).with(&Part::devices, {"zeta"})}),
      "b does not fit a: seed 1, not 0");
}

using MergingSweeps = Merging<Sweeps>;

TEST_F(MergingSweeps, AShardWithOtherAttributesFillsNoGap) {
  SweepReport other = Sweeps::report_of(shard(1));
  other.sweeps[0].attributes = "approximate=tanh";
  const SweepReport sum =
      merged_reports({Sweeps::report_of(shard(0)), other, Sweeps::report_of(shard(2))});
  EXPECT_THAT(sum.run.problems, ElementsAre("shard 1/3 is missing from the run of a",
                                            "shards 0/3, 2/3 are missing from the run of b"));
  EXPECT_THAT(to_json(sum), testing::Not(HasSubstr(R"("exhaustive":true)")));
}

}  // namespace
}  // namespace opconform::test

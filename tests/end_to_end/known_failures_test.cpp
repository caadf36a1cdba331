#include "end_to_end/program.hpp"

namespace {

class KnownFailures : public Program {
 protected:
  void write_entry(const std::string& fields, const std::string& file = "known.json") {
    folder.write(
        file,
        R"({"format": "opconform-known", "version": 1, "entries": [{"op": "atan", "reason": "erratum 7", )" +
            fields + "}]}");
  }

  /// The plugin is wrong at 3 and at 5.
  int run_with(const std::string& fields) {
    write_entry(R"("max_error": {"absolute": 1}, )" + fields);
    return run("flawed:bug=value_above_two",
               "--mode eager --case atan/float32/forward/x=3:data=1,3,5 --known known.json");
  }
};

TEST_F(KnownFailures, MatchPerElement) {
  EXPECT_EQ(run_with(R"("kind": "value", "where": {"x": [2, "inf"]})"), 0) << output;
  EXPECT_THAT(outcomes(), ElementsAre("known value"));
  EXPECT_EQ(report()["findings"][0]["diagnosis"], "known: erratum 7");
  EXPECT_EQ(run_with(R"("kind": "value", "where": {"x": ["nan", 5, [2, 4]]})"), 0) << output;
  EXPECT_EQ(run_with(R"("kind": "value", "where": {"x": [2, 4]})"), 1);
  EXPECT_THAT(cases()[0].value("message", ""), HasSubstr("out[2] got 0.5"));
}

TEST_F(KnownFailures, SayWhereTheBehaviourIsDocumented) {
  const std::string page = "https://acme.example/errata#7";
  const std::string explanation = "erratum 7 (documented at " + page + ")";
  EXPECT_EQ(run_with(R"("kind": "value", "documented": ")" + page + '"'), 0) << output;
  EXPECT_EQ(report()["known_failures"][0]["documented"], page);
  EXPECT_EQ(report()["findings"][0]["diagnosis"], "known: " + explanation);
  opconform("explain atan/float32/forward/x=3:data=1,3,5 --known known.json --device '" PLUGIN_DIR
            "/flawed.so:bug=value_above_two'");
  EXPECT_THAT(output, HasSubstr(explanation));
}

TEST_F(KnownFailures, NarrowByEveryField) {
  EXPECT_EQ(
      run_with(
          R"("kind": "value", "device": "flawed", "dtype": "fp32", "direction": "forward", "mode": ["eager"], "library": "flawed=1.*", "case": "*x=3:*", "expires": "2999-01-01")"),
      0)
      << output;
  EXPECT_EQ(run_with(R"("kind": "special_value")"), 1);
  for (const char* field :
       {R"("device": "other")", R"("dtype": "float16")", R"("direction": "backward")",
        R"("mode": "graph")", R"("implementation": "fast*")", R"("library": "flawed=2.*")",
        R"("instruction_set": "avx2")", R"("case": "*x=4*")", R"("expires": "2020-01-01")"}) {
    EXPECT_EQ(run_with(std::string(R"("kind": "value", )") + field), 1) << field;
  }
  EXPECT_EQ(report()["known_failures"][0]["status"], "expired");
}

TEST_F(KnownFailures, BesideAPluginLoadUnlessNoKnownIsGiven) {
  ASSERT_EQ(shell("cp '" PLUGIN_DIR "/flawed.so' acme.so"), 0);
  write_entry(R"("kind": "crash")", "acme.known.json");
  EXPECT_EQ(opconform("run --device acme.so:bug=crash,at=7 " + atan_cases({6, 7})), 0) << output;
  EXPECT_EQ(opconform("run --device acme.so:bug=crash,at=7 --no-known " + atan_cases({6, 7})), 1);
}

TEST_F(KnownFailures, AreStaleWhenACompleteRunMatchesNothing) {
  write_entry(R"("kind": "value")");
  EXPECT_EQ(run("flawed", "--op atan --known known.json"), 0);
  EXPECT_THAT(output, HasSubstr("stale known failure of atan in known.json: erratum 7"));
  EXPECT_EQ(run("flawed", "--op add --known known.json"), 0);
  EXPECT_THAT(output, Not(HasSubstr("stale")));
}

TEST_F(KnownFailures, ABadFileGetsPointerAndCause) {
  const std::vector<std::pair<std::string, std::string>> flawed{
      {R"("kind": "valeu")", R"(/entries/0/kind: unknown kind "valeu"; did you mean "value"?)"},
      {R"("dtype": "float32")", "/entries/0/kind: missing"},
      {R"("kind": "value", "where": {"y": [0, 1]})",
       R"(/entries/0/where/y: unknown input of atan "y")"},
      {R"("kind": "value", "where": {"x": [2, 1]})",
       "/entries/0/where/x: expected [lowest, highest]"},
      {R"("kind": "value", "documented": "see the manual")",
       "/entries/0/documented: expected the address of a page"},
      {R"("kind": "value", "documented": "https://acme.example, page 7")",
       "/entries/0/documented: expected the address of a page"},
      {R"("kind": "value", "expires": "2030-02-30")", "/entries/0/expires: expected a date"}};
  for (const auto& [fields, message] : flawed) {
    write_entry(fields);
    EXPECT_EQ(opconform("validate known.json"), 2);
    EXPECT_THAT(output, HasSubstr("known.json: " + message));
  }
}

}  // namespace

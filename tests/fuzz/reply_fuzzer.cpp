// A case id, a line break, and a worker's replies to that case.

#include "fuzz/frames.hpp"
#include "fuzz/fuzzing.hpp"
#include "fuzz/small_cases.hpp"
#include "harness/device/claims.hpp"
#include "harness/device/reply.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/judge/judge.hpp"
#include "support/builtin_specs.hpp"
#include "text/strings.hpp"

void opconform::test::fuzz(const std::string& input) {
  static std::map<std::string, PreparedCase> cases;
  const auto [id, stream] = split_once(input, '\n');
  if (!cases.contains(id)) {
    const Case test = parse_case_id(builtin_specs(), id);
    if (!is_small(test) || test.invalid) return;
    cases[id] = prepare(test, 0);
  }
  const PreparedCase& prepared = cases[id];
  if (!prepared.error.empty()) return;

  Execution execution{.promises = {parse_relaxations("flush_subnormals")}};
  for (wire::Reply& reply : messages_in(stream, received_reply)) {
    if (reply.stage == wire::Reply::Stage::done && execution.calls.size() < prepared.calls.size())
      execution.calls.push_back(outcome_of(prepared.test.subject, std::move(reply)));
  }
  if (execution.calls.size() < prepared.calls.size()) execution.death = Death{};
  for (const bool compiles : {false, true}) {
    execution.promises.compilation_reports_types = compiles;
    const Judgement judgement = judge(prepared, execution, {});
    require(judgement.verdict != Verdict::error, "the harness took the blame: " + judgement.reason);
  }
}

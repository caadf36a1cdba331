// A case id, a line break, and a worker's replies to that case.
#include "fuzz/frames.hpp"
#include "fuzz/fuzzing.hpp"
#include "fuzz/small_cases.hpp"
#include "harness/cases/case_id.hpp"
#include "harness/input/text.hpp"
#include "harness/judge/judge.hpp"
#include "support/builtin_specs.hpp"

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

  Execution execution{messages_in(stream, received_reply)};
  std::erase_if(execution.replies,
                [](const wire::Reply& reply) { return reply.stage != wire::Reply::Stage::done; });
  if (execution.replies.size() < prepared.calls.size()) {
    execution.death = Death{};
  } else {
    execution.replies.resize(prepared.calls.size());
  }
  const Claim claim(*prepared.test.subject.spec, {}, 0, parse_relaxations("flush_subnormals"));
  for (const Mode mode : {Mode::eager, Mode::graph}) {
    const Judgement judgement = judge({&prepared, &claim, mode}, execution, {});
    require(judgement.verdict != Verdict::error, "the harness took the blame: " + judgement.reason);
  }
}

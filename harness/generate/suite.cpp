#include "harness/generate/suite.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "harness/case/case_id.hpp"
#include "harness/case/dependent_inputs.hpp"
#include "harness/data/special_values.hpp"
#include "harness/generate/generators.hpp"
#include "harness/generate/validity.hpp"
#include "harness/spec/names.hpp"

namespace opconform {
namespace {

constexpr int64_t kSmokeElements = 2'000;
/// An extension's smoke tier keeps one in so many of the cases that another op's would.
constexpr size_t kSmokeShareOfExtension = 3;

Case named(Case test) {
  test.id = case_id(test);
  return test;
}

/// Gradients are tested on moderate magnitudes only, so the extreme literal cases of a whole-range
/// op run only forward.
bool is_only_for_forward(const Spec& spec, const LiteralCase& literal) {
  return spec.whole_range && !std::ranges::all_of(literal.operands, [](const auto& given) {
           return are_moderate(given.data) && are_moderate(given.range);
         });
}

std::vector<Case> literal_cases(const Subject& subject) {
  std::vector<Case> cases;
  for (const LiteralCase& literal : subject.spec->literal_cases) {
    if (std::ranges::count(literal.dtypes, subject.dtype) == 0) continue;
    if (subject.direction == Direction::backward && is_only_for_forward(*subject.spec, literal))
      continue;
    CallCase call{.attributes = subject.spec->in_cell(literal.attributes, subject.dtype)};
    for (const LiteralOperand& given : literal.operands) {
      Operand operand = plain_operand(subject, given.input, given.shape);
      operand.dtype = given.dtype.value_or(operand.dtype);
      operand.wanted &= has_gradient(operand.dtype);
      if (!given.data.empty()) operand.values = {"data", given.data};
      if (!given.range.empty()) operand.values = {"range", given.range};
      append_operand(*subject.spec, given.input, std::move(operand), call);
    }
    if (literal.invalid ? subject.direction == Direction::forward : is_testable(subject, call)) {
      cases.push_back(named({subject, literal.name, literal.invalid, {std::move(call)}}));
    }
  }
  return cases;
}

/// Keeps the small cases whose ids hash lowest, so that a new case displaces at most one other.
/// Each value pattern gets a case before any gets a second.
void keep_sample(std::vector<Case>& cases, size_t count) {
  std::vector<std::pair<uint64_t, Case*>> by_hash;
  for (Case& test : cases) {
    if (test.elements() <= kSmokeElements)
      by_hash.emplace_back(RandomKey().with(test.id).bits(), &test);
  }
  std::ranges::sort(by_hash);
  std::set<std::string> patterns;
  std::vector<Case*> chosen;
  std::vector<Case*> others;
  for (const auto& [hash, test] : by_hash) {
    const auto& inputs = test->calls[0].inputs;
    const std::string pattern =
        inputs.empty() ? "" : inputs[test->subject.spec->cell_input]->values.pattern;
    (patterns.insert(pattern).second ? chosen : others).push_back(test);
  }
  std::ranges::copy(others, std::back_inserter(chosen));
  chosen.resize(std::min(chosen.size(), count));
  std::vector<Case> kept;
  kept.reserve(chosen.size());
  for (Case* test : chosen) kept.push_back(std::move(*test));
  cases = std::move(kept);
}

/// Repeats every valid case with its result in the wider dtype.
void add_wide_results(const Subject& subject, std::vector<Case>& cases) {
  if (!subject.spec->wide_results.contains(subject.dtype)) return;
  for (Case test : std::vector(cases)) {
    for (CallCase& call : test.calls) call = with_wide_result(subject, call);
    if (!test.invalid) cases.push_back(named(std::move(test)));
  }
}

/// Elements of under a byte are always dense.
void make_packed_inputs_dense(CallCase& call) {
  for (auto& input : call.inputs) {
    if (input && is_packed(input->dtype)) input->layout = {};
  }
}

/// Repeats some cases with each value that only a claim can ask for: one case of every pattern of
/// values, and a share of the others.
void add_claimed_values(const Subject& subject, std::vector<Case>& cases) {
  constexpr uint64_t kOneIn = 24;
  const size_t count = cases.size();
  for (const AttributeSpec& attribute : subject.spec->attributes) {
    for (const AttributeValue& value : attribute.claimed_values) {
      std::set<std::string> patterns;
      const RandomKey key = RandomKey().with(attribute_text(value));
      for (size_t i = 0; i < count; ++i) {
        if (cases[i].generator.empty() || cases[i].calls[0].inputs.empty()) continue;
        const std::string& pattern =
            cases[i].calls[0].inputs[subject.spec->cell_input]->values.pattern;
        if (!patterns.insert(pattern).second && key.with(cases[i].id).below(kOneIn) != 0) continue;
        Case test = cases[i];
        for (CallCase& call : test.calls) call.attributes.set(attribute.name, value);
        const auto is_valid = [&](const CallCase& call) { return is_valid_call(subject, call); };
        if (std::ranges::all_of(test.calls, is_valid)) cases.push_back(named(std::move(test)));
      }
    }
  }
}

/// What a compiler sees of a call: its id without the values.
std::string compilation_key(const Subject& subject, CallCase call) {
  call.cotangent_values = {};
  for (auto& input : call.inputs) {
    if (input) input->values = {};
  }
  return case_id({.subject = subject, .calls = {std::move(call)}});
}

std::vector<Case> grouped_by_compilation(std::vector<Case> cases) {
  std::unordered_set<std::string> ids;
  std::unordered_map<std::string, size_t> group_of;
  std::vector<std::vector<Case>> groups;
  for (Case& test : cases) {
    if (!ids.insert(test.id).second) continue;
    const auto [group, is_new] =
        group_of.emplace(compilation_key(test.subject, test.calls.front()), groups.size());
    if (is_new) groups.emplace_back();
    groups[group->second].push_back(std::move(test));
  }
  cases.clear();
  for (std::vector<Case>& group : groups) std::ranges::move(group, std::back_inserter(cases));
  return cases;
}

}  // namespace

std::vector<Generator> generators_of(const Spec& spec) {
  std::vector<Generator> chosen;
  if (!spec.generators) {
    std::ranges::copy_if(kGenerators, std::back_inserter(chosen), [&](const Generator& generator) {
      return !spec.is_extension() || generator.serves_extensions;
    });
    return chosen;
  }
  for (const std::string& name : *spec.generators) {
    const auto* found = std::ranges::find(kGenerators, name, &Generator::name);
    if (found == kGenerators.end()) {
      throw InputError(fmt::format("{}: /generators/{}: {}", spec.file.string(), chosen.size(),
                                   unknown_name("generator", name, names_of(kGenerators))));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

std::vector<Case> generate_cases(const Subject& subject, Tier tier) {
  std::vector<Case> cases = literal_cases(subject);
  const std::vector<Instance> instances = Instance::all_of(subject);
  for (const Generator& generator : generators_of(*subject.spec)) {
    if (instances.empty()) break;

    Generation generation{subject, tier, instances};
    generator.generate(generation);
    std::vector<Case> made;
    made.reserve(generation.made.size());
    for (std::vector<CallCase>& calls : generation.made) {
      const auto clashes = [&](const CallCase& call) {
        return why_inputs_clash(*subject.spec, call).has_value();
      };
      std::ranges::for_each(calls, make_packed_inputs_dense);
      if (std::ranges::any_of(calls, clashes)) continue;
      made.push_back(
          named({.subject = subject, .calls = std::move(calls), .generator = generator.name}));
    }
    const size_t share = subject.spec->is_extension() ? kSmokeShareOfExtension : 1;
    if (tier == Tier::smoke) keep_sample(made, (generator.smoke_cases + share - 1) / share);
    std::ranges::move(made, std::back_inserter(cases));
  }
  add_wide_results(subject, cases);
  add_claimed_values(subject, cases);
  return grouped_by_compilation(std::move(cases));
}

std::vector<Case> with_few_shapes(std::vector<Case> cases, size_t count) {
  std::map<std::string, int64_t> uses;
  for (const Case& test : cases)
    uses[compilation_key(test.subject, test.calls.front())] += test.invalid ? 0 : 1;
  std::vector<std::pair<std::string, int64_t>> ranked(uses.begin(), uses.end());
  std::ranges::sort(ranked, {}, [](const auto& key) {
    return std::pair(-key.second, RandomKey().with(key.first).bits());
  });
  ranked.resize(std::min(ranked.size(), count));
  const std::map<std::string, int64_t> kept(ranked.begin(), ranked.end());
  std::erase_if(cases, [&](const Case& test) {
    return std::ranges::any_of(test.calls, [&](const CallCase& call) {
      return !kept.contains(compilation_key(test.subject, call));
    });
  });
  return cases;
}

}  // namespace opconform

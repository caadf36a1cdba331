#include "harness/generate/suite.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "harness/case/case_id.hpp"
#include "harness/data/inputs.hpp"
#include "harness/data/special_values.hpp"
#include "harness/generate/generators.hpp"
#include "harness/generate/step_check.hpp"
#include "harness/generate/variations.hpp"
#include "harness/spec/names.hpp"
#include "reference/evaluate.hpp"

namespace opconform {
namespace {

constexpr size_t kCasesPerChunk = 64;
constexpr int64_t kElementsPerChunk = 200'000;
constexpr int64_t kSmokeElements = 2'000;

/// Throws InputError for a name that no generator has.
std::vector<Generator> generators_of(const Spec& spec) {
  if (!spec.generators) return {kGenerators.begin(), kGenerators.end()};
  std::vector<Generator> chosen;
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
  std::erase_if(cases, [](const Case& test) { return test.elements() > kSmokeElements; });
  std::ranges::stable_sort(cases, {},
                           [](const Case& test) { return RandomKey().with(test.id).bits(); });
  std::set<std::string> patterns;
  std::vector<Case> kept;
  std::vector<Case> others;
  for (Case& test : cases) {
    const auto& inputs = test.calls[0].inputs;
    const std::string pattern =
        inputs.empty() ? "" : inputs[test.subject.spec->cell_input]->values.pattern;
    (patterns.insert(pattern).second ? kept : others).push_back(std::move(test));
  }
  std::ranges::move(others, std::back_inserter(kept));
  kept.resize(std::min(kept.size(), count));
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

void check_model_traits(const Spec& spec) {
  for (const auto& [key, all] :
       {std::pair("values", &spec.models.values), std::pair("operands", &spec.models.operands)}) {
    for (size_t i = 0; i < all->size(); ++i) {
      try {
        with_traits({&spec}, (*all)[i]);
      } catch (const InputError& error) {
        throw InputError(
            fmt::format("{}: /models/{}/{}: {}", spec.file.string(), key, i, error.what()));
      }
    }
  }
}

}  // namespace

std::vector<Case> generate_cases(const Subject& subject, Tier tier) {
  std::vector<Case> cases = literal_cases(subject);
  const std::vector<Instance> instances = Instance::all_of(subject);
  for (const Generator& generator : generators_of(*subject.spec)) {
    if (instances.empty()) break;

    Generation generation{subject, tier, instances};
    generator.generate(generation);
    std::vector<Case> made;
    made.reserve(generation.made.size());
    for (std::vector<CallCase>& calls : generation.made)
      made.push_back(
          named({.subject = subject, .calls = std::move(calls), .generator = generator.name}));
    if (tier == Tier::smoke) keep_sample(made, generator.smoke_cases);
    std::ranges::move(made, std::back_inserter(cases));
  }
  add_wide_results(subject, cases);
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

std::vector<Chunk> cut_into_chunks(std::vector<Case> cases) {
  std::vector<Chunk> chunks;
  int64_t elements = 0;
  for (Case& test : cases) {
    elements += test.elements();
    if (chunks.empty() || chunks.back().size() == kCasesPerChunk || elements > kElementsPerChunk) {
      chunks.emplace_back();
      elements = test.elements();
    }
    chunks.back().push_back(std::move(test));
  }
  return chunks;
}

void check_generates_cases(const Spec& spec) {
  generators_of(spec);
  check_steps_fit(spec);
  check_model_traits(spec);
  for (const DType dtype : spec.dtypes) {
    const Subject subject{&spec, dtype, Direction::forward};
    const auto fail = [&](std::string_view pointer, std::string_view cause) {
      throw InputError(
          fmt::format("{}: {}: in {}, {}", spec.file.string(), pointer, name_of(dtype), cause));
    };
    std::set<const Form*> working;
    size_t outputs = spec.outputs.size();
    try {
      for (const Instance& instance : Instance::all_of(subject)) {
        if (working.contains(&instance.form())) continue;
        for (const CallCase& call : instance.calls(1)) {
          outputs =
              evaluate(*spec.op, make_call(subject, call, 0), spec.precision(dtype)).results.size();
          working.insert(&instance.form());
        }
      }
    } catch (const std::runtime_error& error) {
      fail("/inputs", fmt::format(R"(the spec does not fit the reference "{}": {})", spec.op->name,
                                  error.what()));
    }
    if (outputs != spec.outputs.size() && !spec.variadic_output)
      fail("/outputs",
           fmt::format("the reference has {} outputs, not {}", outputs, spec.outputs.size()));
    for (size_t i = 0; i < spec.forms.size(); ++i) {
      if (!working.contains(&spec.forms[i]))
        fail(fmt::format("/shapes/{}", i),
             "these inputs, shapes and attributes give no valid call within the limits on rank and "
             "elements");
    }
  }
}

}  // namespace opconform

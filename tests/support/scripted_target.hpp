#pragma once

#include "harness/generate/from_id.hpp"
#include "harness/pipeline/pipeline.hpp"
#include "support/builtin_specs.hpp"

namespace opconform::test {

inline Case case_of(const std::string& id) { return parse_case_id(builtin_specs(), id); }

/// Stands for a device, with no process: it gives the reference's answer, spoilt as a test says.
struct ScriptedTarget : Target {
  /// Changes the results of each call, before they are rounded to their dtype.
  std::function<void(const CallCase&, const PreparedCall&, std::vector<Tensor>&)> spoil_results;
  /// Changes the whole execution afterwards.
  std::function<void(Execution&)> spoil_execution;
  std::function<bool(const Case&)> filter;
  mutable std::vector<std::string> executed;

  [[nodiscard]] bool takes(const Case& test) const override { return !filter || filter(test); }

  [[nodiscard]] std::vector<Execution> execute(
      const std::vector<const PreparedCase*>& cases) const override {
    std::vector<Execution> executions;
    for (const PreparedCase* prepared : cases) {
      executed.push_back(prepared->test.id);
      Execution& execution = executions.emplace_back();
      for (size_t i = 0; i < prepared->calls.size(); ++i)
        execution.calls.push_back(outcome(prepared->test.calls[i], prepared->calls[i]));
      if (spoil_execution) spoil_execution(execution);
    }
    return executions;
  }

  [[nodiscard]] CallOutcome outcome(const CallCase& description, const PreparedCall& call) const {
    std::vector<Tensor> results(call.answer.results.begin(), call.answer.results.end());
    if (spoil_results) spoil_results(description, call, results);
    CallOutcome made;
    for (size_t i = 0; i < call.poison.size(); ++i) {
      auto& returned = made.results.emplace_back();
      if (call.poison[i])
        returned = {{.dtype = results[i].dtype, .shape = results[i].shape}, encode(results[i])};
    }
    return made;
  }
};

}  // namespace opconform::test

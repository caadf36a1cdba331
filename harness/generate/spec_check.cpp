#include <fmt/format.h>

#include "harness/data/inputs.hpp"
#include "harness/generate/from_id.hpp"
#include "harness/generate/generators.hpp"
#include "harness/generate/step_check.hpp"
#include "harness/generate/suite.hpp"
#include "harness/generate/variations.hpp"
#include "reference/evaluate.hpp"

namespace opconform {
namespace {

void check_updates(const Spec& spec, const Call& call, const Answer& answer) {
  for (const auto& [output, input] : spec.updates) {
    if (output < answer.results.size() &&
        static_cast<const TensorType&>(answer.results[output]) != call.input(input)) {
      throw std::runtime_error(fmt::format("{} updates {}, but has another dtype or shape",
                                           spec.outputs[output], spec.inputs[input].name));
    }
  }
}

void check_model_traits(const Spec& spec) {
  for (const auto& [key, all] :
       {std::pair("values", &spec.models.values), std::pair("operands", &spec.models.operands),
        std::pair("training/operands", &spec.training.operands)}) {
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

void check_model_cases(const Spec& spec) {
  for (const auto& [key, ids] :
       {std::pair("cases", &spec.models.cases), std::pair("deep_cases", &spec.models.deep_cases)}) {
    for (size_t i = 0; i < ids->size(); ++i) {
      try {
        if (parse_case_of(spec, (*ids)[i]).invalid) throw InputError("the call must be valid");
      } catch (const std::runtime_error& error) {
        throw InputError(
            fmt::format("{}: /models/{}/{}: {}", spec.file.string(), key, i, error.what()));
      }
    }
  }
}

}  // namespace

void check_generates_cases(const Spec& spec) {
  generators_of(spec);
  check_steps_fit(spec);
  check_model_traits(spec);
  check_model_cases(spec);
  check_draws(spec);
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
          const Call data = make_call(subject, call, 0);
          const Answer answer = evaluate(*spec.op, data, spec.precision(dtype));
          outputs = answer.results.size();
          check_updates(spec, data, answer);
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

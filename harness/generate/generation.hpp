#pragma once

#include "harness/generate/instance.hpp"

namespace opconform {

enum class Tier { smoke, standard, deep };

/// What a generator works from, and the cases that it has made, each a list of calls.
struct Generation {
  Subject subject;
  Tier tier;
  const std::vector<Instance>& instances;
  std::vector<std::vector<CallCase>> made;

  [[nodiscard]] const Spec& spec() const { return *subject.spec; }
  [[nodiscard]] bool is_backward() const { return subject.direction == Direction::backward; }

  /// Depends on the subject and on `purpose` alone.
  [[nodiscard]] RandomKey key(std::string_view purpose) const;

  /// The op has one form, which is one run of extents.
  [[nodiscard]] bool is_one_run() const { return spec().forms.front().symbols().size() == 1; }

  void add(CallCase call) { made.push_back({std::move(call)}); }
  void add(const std::vector<CallCase>& calls) {
    for (const CallCase& call : calls) add(call);
  }

  /// For each form, the instance whose runs have the rank closest to `run_rank`.
  [[nodiscard]] std::vector<Instance> one_per_form(size_t run_rank) const;
  /// Calls of the first form with one run of `length`, or with the form's fixed shapes.
  [[nodiscard]] std::vector<CallCase> calls_of_length(int64_t length) const;
};

/// Those that differ from dense for this shape. Results cannot be expanded.
std::vector<Layout> layouts_for(const Shape& shape, bool is_result, RandomKey key);

/// Gives this layout to every input, result and upstream gradient.
CallCase with_layout(const Subject& subject, CallCase call, const Layout& layout);

/// Gives these values to every data input.
CallCase with_values(const Spec& spec, CallCase call, const Values& values);

}  // namespace opconform

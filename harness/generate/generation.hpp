#pragma once

#include "harness/generate/instance.hpp"

namespace opconform {

/// How many cases a run has. Each tier holds all cases of the one before it.
enum class Tier { smoke, standard, deep };

/// The state of one generator's pass over one subject: what it works from, and in `made` the cases
/// that it has added, each as a list of calls.
struct Generation {
  Subject subject;
  Tier tier;
  const std::vector<Instance>& instances;
  std::vector<std::vector<CallCase>> made;

  [[nodiscard]] const Spec& spec() const { return *subject.spec; }
  [[nodiscard]] bool is_backward() const { return subject.direction == Direction::backward; }

  /// A random key that depends only on the subject and on `purpose`.
  [[nodiscard]] RandomKey key(std::string_view purpose) const;

  /// The op's first form has a single symbol, such as "..." for any shape.
  [[nodiscard]] bool is_one_run() const { return spec().forms.front().symbols().size() == 1; }

  void add(CallCase call) { made.push_back({std::move(call)}); }
  void add(const std::vector<CallCase>& calls) {
    for (const CallCase& call : calls) add(call);
  }

  /// For each form, the instance whose run_rank() is closest to `run_rank`.
  [[nodiscard]] std::vector<Instance> one_per_form(size_t run_rank) const;
  /// Calls of the first form whose last slot is `length`, and whose other slots are 1. A form
  /// without slots keeps its fixed shapes.
  [[nodiscard]] std::vector<CallCase> calls_of_length(int64_t length) const;
};

/// The layouts that differ from dense for this shape. Results cannot be expanded.
std::vector<Layout> layouts_for(const Shape& shape, bool is_result, RandomKey key);

/// Gives this layout to every input, result and upstream gradient.
CallCase with_layout(const Subject& subject, CallCase call, const Layout& layout);

/// Asks for the result in the spec's wider dtype, if there is one. Inputs that can have that dtype
/// get it too.
CallCase with_wide_result(const Subject& subject, CallCase call);

/// Gives these values to every data input.
CallCase with_values(const Spec& spec, CallCase call, const Values& values);

}  // namespace opconform

#include "harness/generate/validity.hpp"

#include <algorithm>

#include "harness/generate/attribute_options.hpp"
#include "harness/generate/instance.hpp"
#include "harness/spec/binding.hpp"

namespace opconform {
namespace {

bool has_allowed_extents(const Form& form, const Binding& binding) {
  return std::ranges::all_of(form.extents, [&](const auto& fixed) {
    return !binding.contains(fixed.first) ||
           std::ranges::count(fixed.second, binding.at(fixed.first)[0]) != 0;
  });
}

bool has_allowed_attributes(const Spec& spec, const Form& form, const CallCase& call,
                            const Binding& binding) {
  const auto is_bound = [&](const std::string& symbol) { return binding.contains(symbol); };
  if (!std::ranges::all_of(form.symbols(), is_bound)) return true;
  const size_t first = form.operands.empty() ? call.inputs.size() : form.operands[0].input;
  const int64_t rank =
      first < call.inputs.size() && call.inputs[first] ? std::ssize(call.inputs[first]->shape) : 0;
  return std::ranges::all_of(form.attributes, [&](const auto& tied) {
    return std::ranges::count(options_from_form(*spec.attribute(tied.first), form, binding, rank),
                              *call.attributes.find(tied.first)) != 0;
  });
}

}  // namespace

bool fits_a_form(const Spec& spec, const CallCase& call) {
  const InputShapes shapes = shapes_of(call.inputs);
  const auto fits = [&](const Form& form) {
    const auto is_allowed = [&](const Binding& binding) {
      return has_allowed_extents(form, binding) &&
             has_allowed_attributes(spec, form, call, binding);
    };
    return find_binding(form, shapes, is_allowed).has_value();
  };
  return std::ranges::any_of(spec.forms, fits) || std::ranges::any_of(spec.models.forms, fits) ||
         std::ranges::any_of(spec.training.forms, fits);
}

bool is_valid_call(const Subject& subject, const CallCase& call) {
  const Spec& spec = *subject.spec;
  // A user's spec may allow less than its reference does, and a device need do no more.
  const bool must_fit_form = !spec.is_builtin || spec.name != spec.op->name;
  return is_testable(subject, call) && fits_in_place(subject, call) &&
         (!must_fit_form || fits_a_form(spec, call));
}

}  // namespace opconform

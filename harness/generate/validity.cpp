#include "harness/generate/validity.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "harness/generate/attribute_options.hpp"
#include "harness/generate/instance.hpp"

namespace opconform {
namespace {

/// Searches for extents of a form's symbols that give a call.
class FormMatcher {
 public:
  FormMatcher(const Spec& spec, const Form& form, const CallCase& call)
      : spec_(spec), form_(form), call_(call) {}

  [[nodiscard]] bool holds() const {
    const auto given =
        std::ranges::count_if(call_.inputs, [](const auto& input) { return input.has_value(); });
    size_t matched = 0;
    for (size_t i = 0; i < form_.operands.size(); ++i) matched += shape_of(i) != nullptr ? 1 : 0;
    return std::cmp_equal(given, matched) && from_operand(0, {});
  }

 private:
  /// Null if the call leaves this operand of the form out.
  [[nodiscard]] const Shape* shape_of(size_t operand) const {
    const size_t input = form_.operands[operand].input;
    const size_t position = input + std::ranges::count(std::span(form_.operands).first(operand),
                                                       input, &Form::Operand::input);
    return position < call_.inputs.size() && call_.inputs[position] ? &call_.inputs[position]->shape
                                                                    : nullptr;
  }

  [[nodiscard]] bool from_operand(size_t operand, const Binding& binding) const {
    if (operand == form_.operands.size())
      return has_allowed_extents(binding) && has_allowed_attributes(binding);
    const Shape* shape = shape_of(operand);
    if (shape == nullptr) return from_operand(operand + 1, binding);
    Binding own = binding;
    if (form_.broadcast) own.erase("...");
    return from_dimension(operand, form_.operands[operand].shape, *shape, own);
  }

  [[nodiscard]] bool from_dimension(size_t operand, std::span<const Dimension> dimensions,
                                    std::span<const int64_t> extents,
                                    const Binding& binding) const {
    if (dimensions.empty()) return extents.empty() && from_operand(operand + 1, binding);
    const std::vector<std::string> symbols = dimensions[0].symbols();
    const bool is_bound = std::ranges::all_of(
        symbols, [&](const std::string& symbol) { return binding.contains(symbol); });
    const bool is_bare = symbols.size() == 1 && dimensions[0].is(symbols[0]);
    for (size_t count = 0; count <= extents.size(); ++count) {
      const Shape taken(extents.begin(), extents.begin() + count);
      if (is_bound ? dimensions[0].extents(binding) != taken
                   : count != 1 && !(is_bare && is_run(symbols[0])))
        continue;
      Binding more = binding;
      if (is_bare) more[symbols[0]] = taken;
      if (from_dimension(operand, dimensions.subspan(1), extents.subspan(count), more)) return true;
    }
    return false;
  }

  [[nodiscard]] bool has_allowed_extents(const Binding& binding) const {
    return std::ranges::all_of(form_.extents, [&](const auto& fixed) {
      return !binding.contains(fixed.first) ||
             std::ranges::count(fixed.second, binding.at(fixed.first)[0]) != 0;
    });
  }

  [[nodiscard]] bool has_allowed_attributes(const Binding& binding) const {
    const auto is_bound = [&](const std::string& symbol) { return binding.contains(symbol); };
    if (!std::ranges::all_of(form_.symbols(), is_bound)) return true;
    const int64_t rank =
        form_.operands.empty() || shape_of(0) == nullptr ? 0 : std::ssize(*shape_of(0));
    return std::ranges::all_of(form_.attributes, [&](const auto& tied) {
      return std::ranges::count(
                 options_from_form(*spec_.attribute(tied.first), form_, binding, rank),
                 *call_.attributes.find(tied.first)) != 0;
    });
  }

  const Spec& spec_;
  const Form& form_;
  const CallCase& call_;
};

}  // namespace

bool fits_a_form(const Spec& spec, const CallCase& call) {
  const auto fits = [&](const Form& form) {
    try {
      return FormMatcher(spec, form, call).holds();
    } catch (const InvalidCall&) {
      return false;  // The form's arithmetic has no value for these extents.
    }
  };
  return std::ranges::any_of(spec.forms, fits) || std::ranges::any_of(spec.models.forms, fits);
}

bool is_valid_call(const Subject& subject, const CallCase& call) {
  const Spec& spec = *subject.spec;
  // A user's spec may allow less than its reference does, and a device need do no more.
  const bool must_fit_form = !spec.is_builtin || spec.name != spec.op->name;
  return is_testable(subject, call) && fits_in_place(subject, call) &&
         (!must_fit_form || fits_a_form(spec, call));
}

}  // namespace opconform

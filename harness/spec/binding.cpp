#include "harness/spec/binding.hpp"

#include <algorithm>
#include <span>

namespace opconform {
namespace {

struct BindingSearch {
  const Form& form;
  const InputShapes& shapes;
  const std::function<bool(const Binding&)>& suits;

  /// Null if the call leaves this operand of the form out.
  [[nodiscard]] const Shape* shape_of(size_t operand) const {
    const size_t input = form.operands[operand].input;
    const size_t position = input + std::ranges::count(std::span(form.operands).first(operand),
                                                       input, &Form::Operand::input);
    return position < shapes.size() ? shapes[position] : nullptr;
  }

  [[nodiscard]] bool has_every_input() const {
    size_t matched = 0;
    for (size_t i = 0; i < form.operands.size(); ++i) matched += shape_of(i) != nullptr ? 1 : 0;
    return matched + std::ranges::count(shapes, nullptr) == shapes.size();
  }

  [[nodiscard]] std::optional<Binding> from_operand(size_t operand, const Binding& binding) const {
    if (operand == form.operands.size())
      return !suits || suits(binding) ? std::optional(binding) : std::nullopt;
    const Shape* shape = shape_of(operand);
    if (shape == nullptr) return from_operand(operand + 1, binding);
    Binding own = binding;
    if (form.broadcast) own.erase("...");
    return from_dimension(operand, form.operands[operand].shape, *shape, own);
  }

  [[nodiscard]] std::optional<Binding> from_dimension(size_t operand,
                                                      std::span<const Dimension> dimensions,
                                                      std::span<const int64_t> extents,
                                                      const Binding& binding) const {
    if (dimensions.empty())
      return extents.empty() ? from_operand(operand + 1, binding) : std::nullopt;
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
      if (auto found = from_dimension(operand, dimensions.subspan(1), extents.subspan(count), more))
        return found;
    }
    return std::nullopt;
  }
};

}  // namespace

std::optional<Binding> find_binding(const Form& form, const InputShapes& shapes,
                                    const std::function<bool(const Binding&)>& suits) {
  const BindingSearch search{form, shapes, suits};
  try {
    return search.has_every_input() ? search.from_operand(0, {}) : std::nullopt;
  } catch (const InvalidCall&) {
    return std::nullopt;  // The form's arithmetic has no value for these extents.
  }
}

}  // namespace opconform

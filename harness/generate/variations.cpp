#include "harness/generate/variations.hpp"

#include <algorithm>

#include "harness/generate/generation.hpp"
#include "harness/generate/traits.hpp"

namespace opconform {
namespace {

/// Later operands of a variadic input are like the earlier ones.
constexpr size_t kMostVariedInputs = 4;

/// Rows that stay aligned to 16 bytes or more, and rows that do not.
const std::array<Layout, 8> kVariedLayouts{{{Layout::padded, 16},
                                            {Layout::padded, 3},
                                            {Layout::offset, 1},
                                            {Layout::permuted},
                                            {Layout::stepped},
                                            {Layout::reversed},
                                            {Layout::channels_last},
                                            {Layout::expanded, 0}}};

/// The layouts that differ from dense in a tensor of this rank.
std::vector<Layout> layouts_of_rank(size_t rank, bool is_result) {
  const Shape shape(rank, 2);
  std::vector<Layout> layouts;
  std::ranges::copy_if(kVariedLayouts, std::back_inserter(layouts), [&](const Layout& layout) {
    return place(layout, shape) != place({}, shape) &&
           !(is_result && layout.kind == Layout::expanded);
  });
  return layouts;
}

size_t rank_of(const Form& form, const Form::Operand& operand) {
  const std::vector<std::string> symbols = form.symbols();
  return operand.shape.size() + (symbols.size() == 1 && is_run(symbols[0]) ? 1 : 0);
}

constexpr size_t kCotangent = SIZE_MAX;

/// One trait that a spec gives a tensor.
struct Change {
  std::optional<DType> dtype;
  Values values;
  Layout layout;

  Change(const std::string& trait, const std::vector<DType>& mixed_dtypes)
      : dtype(dtype_named(trait)) {
    if (!dtype) parse_trait(trait, values, layout);
    if (dtype && std::ranges::count(mixed_dtypes, *dtype) == 0)
      throw InputError(trait + R"( is not among the input's "mixed_dtypes")");
    if (values.pattern == "data" || layout.kind == Layout::in_place)
      throw InputError(trait + " does not suit every shape");
  }

  void apply(Values& own_values, Layout& own_layout) const {
    if (values != Values{}) own_values = values;
    if (layout != Layout{}) own_layout = layout;
  }
};

CallSpace::Variation with_input_values(size_t input, const Values& values) {
  return [=](CallCase& call) {
    if (!call.inputs[input] || !is_float(call.inputs[input]->dtype)) return false;
    call.inputs[input]->values = values;
    return true;
  };
}

/// Kernels go by the strides, and those of an extent of 1 do not matter.
bool is_only_nominal(const Layout& layout, const Shape& shape) {
  if (layout == Layout{}) return false;
  Placement own = place(layout, shape);
  const Placement dense = place({}, shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) own.strides[axis] = dense.strides[axis];
  }
  return own == dense;
}

}  // namespace

CallSpace::Variation with_traits(const Subject& subject, const TraitsByInput& traits) {
  const std::vector<InputSpec>& inputs = subject.spec->inputs;
  std::map<size_t, Change> changes;
  for (const auto& [name, trait] : traits) {
    const auto input = std::ranges::find(inputs, name, &InputSpec::name);
    if (input != inputs.end()) {
      changes.emplace(input - inputs.begin(), Change(trait, input->mixed_dtypes));
    } else if (Change change(trait, {}); subject.direction == Direction::backward) {
      changes.emplace(kCotangent, change);
    }
  }
  return [changes](CallCase& call) {
    const CallCase before = call;
    for (const auto& [input, change] : changes) {
      if (input == kCotangent) {
        change.apply(call.cotangent_values, call.cotangent_layout);
      } else if (std::optional<Operand>& operand = call.inputs[input]) {
        change.apply(operand->values, operand->layout);
        operand->dtype = change.dtype.value_or(operand->dtype);
      }
    }
    return call != before;
  };
}

CallSpace::Variation with_telling_layouts(const Subject& subject, CallSpace::Variation variation) {
  return [op = subject.spec->op, variation = std::move(variation)](CallCase& call) {
    return variation(call) &&
           std::ranges::none_of(call.inputs,
                                [](const std::optional<Operand>& input) {
                                  return input && is_only_nominal(input->layout, input->shape);
                                }) &&
           !is_only_nominal(call.cotangent_layout, op->infer(call.signature())[0].shape);
  };
}

std::vector<Variations> layout_variations(const Subject& subject, const Form& form) {
  std::vector<Variations> factors;
  size_t highest_rank = 0;
  for (size_t i = 0; i < std::min(form.operands.size(), kMostVariedInputs); ++i) {
    const Form::Operand& operand = form.operands[i];
    if (i > 0 && operand.input == form.operands[i - 1].input) continue;
    highest_rank = std::max(highest_rank, rank_of(form, operand));
    Variations& factor = factors.emplace_back();
    for (const Layout& layout : layouts_of_rank(rank_of(form, operand), false)) {
      factor.emplace_back([layout, input = operand.input](CallCase& call) {
        if (call.inputs[input]) call.inputs[input]->layout = layout;
        return call.inputs[input].has_value();
      });
    }
  }
  for (Layout CallCase::*tensor : {&CallCase::result_layout, &CallCase::cotangent_layout}) {
    const bool is_result = tensor == &CallCase::result_layout;
    if (!is_result && subject.direction == Direction::forward) break;
    Variations& factor = factors.emplace_back();
    for (const Layout& layout : layouts_of_rank(highest_rank, is_result)) {
      factor.emplace_back([=](CallCase& call) {
        call.*tensor = layout;
        return true;
      });
    }
  }
  return factors;
}

Variations value_variations(const Subject& subject, const Form& form) {
  const Spec& spec = *subject.spec;
  Variations variations;
  for (const TraitsByInput& traits : spec.models.values)
    variations.push_back(with_traits(subject, traits));
  if (spec.op->moves_data) return variations;
  if (!spec.op->elementwise) {
    variations.emplace_back([subject](CallCase& call) {
      call = with_values(*subject.spec, call, {"whole"});
      if (subject.direction == Direction::backward) call.cotangent_values = {"whole"};
      return true;
    });
  }
  // A gradient that meets a special value is free.
  if (subject.direction == Direction::backward || !is_float(subject.dtype)) return variations;
  for (size_t i = 0; i < std::min(form.operands.size(), kMostVariedInputs); ++i) {
    const Form::Operand& operand = form.operands[i];
    if (spec.inputs[operand.input].role != Role::data) continue;
    variations.push_back(with_input_values(operand.input, {"spot", {0.5, kNaN}}));
    if (spec.op->elementwise || rank_of(form, operand) < 2) continue;
    variations.push_back(with_input_values(operand.input, {"spot", {0.5, kInfinity}}));
    for (const Literal is_column : {0, 1})
      variations.push_back(with_input_values(operand.input, {"stripe", {is_column, kNaN}}));
  }
  return variations;
}

}  // namespace opconform

#pragma once

#include <functional>

#include "harness/spec/form.hpp"

namespace opconform {

/// The shape of each input of a call, as it orders them. Null for an absent one.
using InputShapes = std::vector<const Shape*>;

template <class Input>
InputShapes shapes_of(const std::vector<std::optional<Input>>& inputs) {
  InputShapes shapes;
  shapes.reserve(inputs.size());
  for (const std::optional<Input>& input : inputs)
    shapes.push_back(input ? &input->shape : nullptr);
  return shapes;
}

/// The first extents for a form's symbols that give these shapes, and that `suits` accepts. Only a
/// symbol that stands alone in some shape gets extents.
std::optional<Binding> find_binding(const Form& form, const InputShapes& shapes,
                                    const std::function<bool(const Binding&)>& suits = {});

}  // namespace opconform

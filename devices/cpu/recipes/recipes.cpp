#include "devices/cpu/recipes/recipes.hpp"

#include <vector>

namespace opconform::cpu {
namespace {

std::vector<OpRecipes>& registry() {
  static std::vector<OpRecipes> ops;
  return ops;
}

}  // namespace

Recipes::Recipes(std::initializer_list<OpRecipes> ops) { registry().insert(registry().end(), ops); }

const OpRecipes* recipes_of(std::string_view op, oc_dtype dtype) {
  for (const OpRecipes& recipes : registry()) {
    if (recipes.op == op && recipes.dtypes.contains(dtype)) return &recipes;
  }
  return nullptr;
}

Recipe recipe_for(std::string_view op, uint32_t direction, oc_dtype dtype) {
  const OpRecipes* recipes = recipes_of(op, dtype);
  if (recipes == nullptr) return {};
  return direction == OC_FORWARD ? recipes->forward : recipes->backward;
}

}  // namespace opconform::cpu

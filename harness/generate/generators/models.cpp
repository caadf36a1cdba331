#include <algorithm>

#include "harness/generate/generators.hpp"

namespace opconform {
namespace {

constexpr int64_t kMostModelCost = 30'000;

/// Activations of common networks, at small batches: token rows, heads, and feature maps.
const std::vector<Shape> kModelShapes{
    {8, 768},      {4, 1000},       {2, 3072},      {1, 4096},      {1, 11008},
    {1, 14336},    {1, 49, 96},     {2, 8, 384},    {12, 7, 64},    {1, 3, 32, 32},
    {2, 32, 7, 7}, {1, 16, 14, 14}, {1, 4, 16, 64}, {1, 2, 8, 128}, {1, 4, 4, 14, 14}};

bool add_if_affordable(const Instance& instance, Generation& generation) {
  const std::vector<CallCase> calls = instance.calls(1, "models");
  if (calls.empty() || cost_of(generation.spec(), calls[0]) > kMostModelCost) return false;
  generation.add(calls[0]);
  return true;
}

/// The first slots, which shape the first input, take the model's extents.
void add_model(const Shape& model, Generation& generation) {
  for (const Instance& base : generation.instances) {
    const std::vector<CallCase> calls = base.calls(1);
    if (calls.empty() || base.slots().size() < model.size()) continue;
    if (!calls[0].inputs.empty() &&
        calls[0].inputs[generation.spec().cell_input]->shape.size() != model.size())
      continue;
    for (const int64_t other : {16, 4, 1}) {
      Instance instance = base.with_all(other);
      for (size_t i = 0; i < model.size(); ++i)
        instance = *instance.with(base.slots()[i], model[i]);
      if (add_if_affordable(instance, generation)) return;
    }
  }
}

/// Makes all extents span several tiles at once, which a single growing axis never does.
void add_tiled(const Instance& base, const Shape& extents, Generation& generation) {
  for (const int64_t extent : extents) {
    if (add_if_affordable(base.with_all(extent), generation)) return;
  }
}

}  // namespace

void generate_model_shapes(Generation& generation) {
  if (generation.tier == Tier::smoke) return;
  const RandomKey key = generation.key("models");
  const bool gets_all = generation.tier == Tier::deep || generation.subject.dtype == DType::float32;
  for (size_t i = 0; i < kModelShapes.size(); ++i) {
    if (gets_all || key.with(i).below(4) == 0) add_model(kModelShapes[i], generation);
  }
  for (const Instance& base : generation.one_per_form(generation.is_one_run() ? 2 : 1)) {
    add_tiled(base, {67, 35, 19, 9, 5}, generation);
    add_tiled(base, {64, 32, 16, 8, 4}, generation);
  }
}

}  // namespace opconform

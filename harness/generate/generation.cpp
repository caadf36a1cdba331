#include "harness/generate/generation.hpp"

namespace opconform {

std::vector<Instance> Generation::one_per_form(size_t run_rank) const {
  const auto distance = [&](const Instance& instance) {
    return std::abs(static_cast<int>(instance.run_rank()) - static_cast<int>(run_rank));
  };
  std::vector<Instance> chosen;
  for (const Instance& instance : instances) {
    if (chosen.empty() || &chosen.back().form() != &instance.form()) {
      chosen.push_back(instance);
    } else if (distance(instance) < distance(chosen.back())) {
      chosen.back() = instance;
    }
  }
  return chosen;
}

std::vector<CallCase> Generation::calls_of_length(int64_t length) const {
  const Instance instance = one_per_form(1).front();
  if (instance.slots().empty()) return instance.calls(12);
  return instance.with_all(1).with(instance.slots().back(), length)->calls(12);
}

RandomKey Generation::key(std::string_view purpose) const {
  return RandomKey()
      .with(spec().name)
      .with(name_of(subject.dtype))
      .with(name_of(subject.direction))
      .with(purpose);
}

std::vector<Layout> layouts_for(const Shape& shape, bool is_result, RandomKey key) {
  std::vector<Layout> layouts{{Layout::offset, key.between(1, 15)},
                              {Layout::permuted},
                              {Layout::stepped},
                              {Layout::reversed}};
  if (shape.size() > 2) layouts.push_back({Layout::channels_last});
  if (!is_result && !shape.empty()) layouts.push_back({Layout::expanded, key.below(shape.size())});
  const Placement dense = place({}, shape);
  std::erase_if(layouts, [&](const Layout& layout) { return place(layout, shape) == dense; });
  return layouts;
}

CallCase with_layout(const Subject& subject, CallCase call, const Layout& layout) {
  for (auto& input : call.inputs) {
    if (input) input->layout = layout;
  }
  call.result_layout = layout;
  if (subject.direction == Direction::backward) call.cotangent_layout = layout;
  return call;
}

CallCase with_wide_result(const Subject& subject, CallCase call) {
  const auto wide = subject.spec->wide_results.find(subject.dtype);
  if (wide == subject.spec->wide_results.end()) return call;
  call.result_dtype = wide->second;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] &&
        std::ranges::count(subject.spec->input_at(i).mixed_dtypes, wide->second) != 0)
      call.inputs[i]->dtype = wide->second;
  }
  return call;
}

CallCase with_values(const Spec& spec, CallCase call, const Values& values) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] && spec.input_at(i).role == Role::data) call.inputs[i]->values = values;
  }
  return call;
}

}  // namespace opconform

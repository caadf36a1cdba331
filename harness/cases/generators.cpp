#include "harness/cases/generators.hpp"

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

CallCase with_values(const Spec& spec, CallCase call, const Values& values) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] && spec.input_at(i).role == Role::data) call.inputs[i]->values = values;
  }
  return call;
}

}  // namespace opconform

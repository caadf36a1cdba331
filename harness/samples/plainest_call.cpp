#include "harness/samples/plainest_call.hpp"

#include <fmt/format.h>

#include "harness/generate/instance.hpp"
#include "text/input_error.hpp"

namespace opconform {
namespace {

/// The smallest that cannot be taken for a broadcast.
constexpr int64_t kSmallExtent = 2;
/// Up to this many choices of attributes are tried in the spec's order, and not at random.
constexpr size_t kMostChoices = 1024;

/// Leaves an attribute its default, and everything that a form lists its first value.
Spec with_plain_choices(Spec spec, DType cell) {
  for (AttributeSpec& attribute : spec.attributes) {
    if (attribute.type == AttributeType::dtype) {
      attribute.values = {cell};
    } else if (attribute.default_value) {
      attribute.values = {*attribute.default_value};
    } else if (!attribute.default_from.empty()) {
      attribute.values.clear();
    }
  }
  const auto keep_first = [](auto& choices) {
    for (auto& named : choices) named.second.resize(1);
  };
  for (Form& form : spec.forms) {
    keep_first(form.extents);
    keep_first(form.attributes);
  }
  return spec;
}

/// Form by form. In each, the instance whose runs have one extent each comes first.
std::vector<Instance> plainest_first(std::vector<Instance> instances) {
  std::ranges::stable_sort(instances, {}, [](const Instance& instance) {
    const auto further_extents = std::ranges::count_if(
        instance.slots(), [](const Instance::Slot& slot) { return slot.index > 0; });
    return std::tuple(&instance.form(), further_extents, -std::ssize(instance.slots()));
  });
  return instances;
}

CallCase without_optional_inputs(const Spec& spec, CallCase call) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (spec.input_at(i).optional) call.inputs[i].reset();
  }
  return call;
}

std::optional<CallCase> first_call_of(const Subject& subject) {
  for (const Instance& instance : plainest_first(Instance::all_of(subject))) {
    for (const Instance& sized : {instance.with_all(kSmallExtent), instance}) {
      const std::vector<CallCase> calls = sized.calls(kMostChoices);
      if (calls.empty()) continue;
      const CallCase bare = without_optional_inputs(*subject.spec, calls.front());
      return is_testable(subject, bare) ? bare : calls.front();
    }
  }
  return std::nullopt;
}

}  // namespace

CallCase plainest_call(const Spec& spec, DType cell) {
  const Spec plain = with_plain_choices(spec, cell);
  for (const Spec* candidate : {&plain, &spec}) {
    if (const auto call = first_call_of({candidate, cell, Direction::forward})) return *call;
  }
  throw InputError(
      fmt::format("{}: no form gives a valid call in {}", spec.file.string(), name_of(cell)));
}

}  // namespace opconform

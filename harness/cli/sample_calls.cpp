#include "harness/cli/sample_calls.hpp"

#include <fmt/format.h>

#include "harness/generate/instance.hpp"

namespace opconform {
namespace {

constexpr size_t kMostSampleTexts = 4;

struct Sample {
  Call call;
  OutputTypes outputs;
};

/// Up to `limit` calls of each form, at the rank nearest to 2.
std::vector<CallCase> calls_of(const Subject& subject, size_t limit) {
  std::vector<Instance> instances = Instance::all_of(subject);
  std::ranges::stable_sort(instances, {}, [](const Instance& instance) {
    return std::pair(&instance.form(), std::abs(static_cast<int>(instance.run_rank()) - 2));
  });
  std::vector<CallCase> calls;
  const Form* served = nullptr;
  for (const Instance& instance : instances) {
    if (&instance.form() == served) continue;
    for (CallCase& call : instance.calls(limit)) {
      calls.push_back(std::move(call));
      served = &instance.form();
    }
  }
  return calls;
}

/// Sample calls in each of the op's dtypes, and with each other dtype that its inputs list.
std::vector<Sample> samples_of(const Spec& spec) {
  std::vector<Sample> samples;
  for (const DType cell : spec.dtypes) {
    const Subject subject{&spec, cell, Direction::forward};
    for (const CallCase& call : calls_of(subject, 3)) {
      for (const DType other : kAllDTypes) {
        CallCase changed = call;
        for (size_t i = 0; i < call.inputs.size(); ++i) {
          if (call.inputs[i] && std::ranges::count(spec.input_at(i).dtypes, other) != 0)
            changed.inputs[i]->dtype = other;
        }
        if ((other == cell || changed != call) && is_testable(subject, changed))
          samples.push_back({changed.signature(), spec.op->infer(changed.signature())});
      }
    }
  }
  return samples;
}

std::string shape_text(const TensorType& type) {
  std::vector<std::string> extents;
  for (const int64_t extent : type.shape)
    extents.push_back(extent == kDataDependent ? "?" : std::to_string(extent));
  return fmt::format("[{}]", fmt::join(extents, ", "));
}

std::string call_text(const Spec& spec, const Call& call) {
  std::vector<std::string> arguments;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.has(i)) arguments.push_back(spec.input_name(i) + " " + shape_text(call.input(i)));
  }
  for (const auto& [name, value] : call.attributes.entries()) {
    if (spec.attribute(name)->default_value != value)
      arguments.push_back(name + "=" + value_text(value));
  }
  std::vector<std::string> outputs;
  for (const TensorType& output : spec.op->infer(call)) outputs.push_back(shape_text(output));
  return fmt::format("{} -> {}", fmt::join(arguments, ", "), fmt::join(outputs, ", "));
}

}  // namespace

std::string output_dtype_text(const Spec& spec, size_t output) {
  std::vector<Sample> samples = samples_of(spec);
  std::erase_if(samples, [&](const Sample& sample) { return output >= sample.outputs.size(); });
  if (samples.empty()) return "";
  const auto always = [&](auto&& matches) {
    return std::ranges::all_of(samples, [&](const Sample& sample) {
      return matches(sample.call, sample.outputs[output].dtype);
    });
  };
  const DType first = samples.front().outputs[output].dtype;
  if (always([&](const Call&, DType dtype) { return dtype == first; }))
    return std::string(name_of(first));
  for (size_t i = 0; i < spec.inputs.size(); ++i) {
    const auto follows = [&](DType (*of_input)(DType)) {
      return always([&](const Call& call, DType dtype) {
        return call.has(i) && of_input(call.input(i).dtype) == dtype;
      });
    };
    const std::string& name = spec.inputs[i].name;
    if (follows([](DType dtype) { return dtype; })) return "the dtype of " + name;
    if (follows(component_type)) return "the real dtype of " + name;
    if (follows(complex_type)) return "the complex dtype of " + name;
  }
  for (const AttributeSpec& attribute : spec.attributes) {
    if (always([&](const Call& call, DType dtype) {
          return *call.attributes.find(attribute.name) == AttributeValue(dtype);
        }))
      return fmt::format(R"(the dtype that "{}" names)", attribute.name);
  }
  return "a dtype that depends on the call";
}

std::vector<std::string> sample_call_texts(const Spec& spec) {
  std::vector<std::string> texts;
  for (const CallCase& call : calls_of({&spec, spec.dtypes.back(), Direction::forward}, 1)) {
    if (texts.size() < kMostSampleTexts) texts.push_back(call_text(spec, call.signature()));
  }
  return texts;
}

}  // namespace opconform

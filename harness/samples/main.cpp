// The build runs this to write the file that devices/python/opconform/samples.py reads.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/samples/plainest_call.hpp"
#include "harness/spec/catalogue.hpp"
#include "text/files.hpp"

namespace opconform {
namespace {

using SampleJson = nlohmann::ordered_json;

struct AttributeToJson {
  SampleJson operator()(Null) const { return nullptr; }
  SampleJson operator()(DType dtype) const { return name_of(dtype); }
  /// As text, because JSON has no infinity or NaN.
  SampleJson operator()(double real) const { return {{"real", fmt::format("{}", real)}}; }
  SampleJson operator()(const auto& value) const { return value; }
};

/// One entry per declared input: null if it is absent, and a list if it is variadic.
SampleJson inputs_json(const Spec& spec, const CallCase& call) {
  SampleJson inputs(spec.inputs.size(), nullptr);
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const std::optional<Operand>& input = call.inputs[i];
    if (!input) continue;
    const InputSpec& declared = spec.input_at(i);
    SampleJson operand = {
        {"dtype", name_of(input->dtype)},
        {"shape", input->shape},
        {"is_index", declared.role == Role::index},
        {"differentiable", declared.differentiable && has_gradient(input->dtype)}};
    if (declared.variadic) {
      inputs.back().push_back(std::move(operand));
    } else {
      inputs[i] = std::move(operand);
    }
  }
  return inputs;
}

SampleJson sample_json(const Spec& spec, DType cell) {
  const CallCase call = plainest_call(spec, cell);
  SampleJson attributes = SampleJson::object();
  for (const auto& [name, value] : call.attributes.entries())
    attributes[name] = std::visit(AttributeToJson(), value);
  return {{"dtype", name_of(cell)},
          {"has_backward", spec.has_cell(cell, Direction::backward)},
          {"inputs", inputs_json(spec, call)},
          {"attributes", std::move(attributes)}};
}

void write_samples(const std::filesystem::path& specs, const std::filesystem::path& file) {
  const Catalogue catalogue(specs, {});
  SampleJson samples;
  for (const Spec& spec : catalogue.specs()) {
    for (const DType cell : spec.dtypes) samples[spec.name].push_back(sample_json(spec, cell));
  }
  replace_files(file.parent_path(), {{file.filename(), samples.dump()}});
}

}  // namespace
}  // namespace opconform

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: opconform-write-samples SPEC_FOLDER FILE");
    opconform::write_samples(argv[1], std::filesystem::absolute(argv[2]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

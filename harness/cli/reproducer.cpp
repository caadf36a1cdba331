#include "harness/cli/reproducer.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/case/graph_case.hpp"
#include "harness/cli/python_tool.hpp"
#include "harness/device/request.hpp"
#include "harness/files/descriptor.hpp"
#include "harness/files/npy.hpp"
#include "harness/files/own_files.hpp"
#include "harness/modes/explain/evidence.hpp"
#include "harness/secrets/secrets.hpp"

namespace opconform {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t kMostListedElements = 256;

std::string exact_text(const Tensor& tensor, int64_t position) {
  if (!is_float(tensor.dtype)) return describe_element(tensor, position);
  const double value = tensor.reals[position].value;
  return std::isnan(value) ? "nan" : fmt::format("{:#}", value);
}

/// `tensor` may hold only the distinct slices of one of this shape.
Json tensor_json(const Tensor& tensor, const Shape& shape, const Layout& layout,
                 const std::filesystem::path& file) {
  const Placement placement = place(layout, shape);
  Json json{{"dtype", name_of(tensor.dtype)}, {"shape", shape},
            {"strides", placement.strides},   {"offset", placement.offset},
            {"file", file.string()},          {"is_raw", is_saved_as_bits(tensor.dtype)}};
  if (tensor.shape != shape || tensor.count() > kMostListedElements) return json;
  json["values"] = Json::array();
  for (int64_t i = 0; i < number_count(tensor); ++i)
    json["values"].push_back(exact_text(tensor, i));
  return json;
}

Json attribute_json(const AttributeValue& value) {
  return std::visit(
      []<class Value>(const Value& one) -> Json {
        if constexpr (std::is_same_v<Value, Null>) {
          return nullptr;
        } else if constexpr (std::is_same_v<Value, DType>) {
          return name_of(one);
        } else if constexpr (std::is_same_v<Value, double>) {
          return {{"real", fmt::format("{:#}", one)}};
        } else {
          return one;
        }
      },
      value);
}

Json attributes_json(const Attributes& attributes) {
  Json json = Json::object();
  for (const auto& [name, value] : attributes.entries()) json[name] = attribute_json(value);
  return json;
}

size_t variadic_count(const Spec& spec, size_t inputs) {
  return !spec.inputs.empty() && spec.inputs.back().variadic ? inputs + 1 - spec.inputs.size() : 0;
}

Json graph_json(const Graph& graph) {
  Json json{{"inputs", Json::array()}, {"steps", Json::array()}, {"outputs", graph.outputs}};
  for (const GraphInput& input : graph.inputs) {
    Json axes = Json::array();
    for (size_t axis = 0; axis < input.shape.size(); ++axis) {
      if ((input.dynamic_axes >> axis & 1U) != 0) axes.push_back(axis);
    }
    json["inputs"].push_back(
        {{"name", input.name}, {"is_constant", input.is_constant}, {"dynamic_axes", axes}});
  }
  for (const GraphStep& step : graph.steps) {
    json["steps"].push_back({{"op", step.spec->name},
                             {"inputs", step.inputs},
                             {"variadic", variadic_count(*step.spec, step.inputs.size())},
                             {"attributes", attributes_json(step.attributes)},
                             {"outputs", step.outputs}});
  }
  return json;
}

Json element_json(const DecodedCall& decoded, Place place) {
  const Tensor& actual = decoded.actual[place.result];
  const Result& want = decoded.prepared.answer.results[place.result];
  Json json{{"result", place.result},
            {"position", decoded.whole_position(place)},
            {"got", exact_text(actual, place.position)},
            {"is_integer", !is_float(actual.dtype)},
            {"is_complex", components_of(actual.dtype) == 2},
            {"is_off", false}};
  if (want.drawn || want.shape != actual.shape) return json;
  const ErrorMeter meter(decoded);
  const ErrorUnits units = meter.units_at(place);
  // An element can also fail a check that several share, and then has no one right value.
  const bool is_checked = std::ranges::any_of(
      compare(decoded, decoded.prepared.answer, {}), [&](const Discrepancy& wrong) {
        return wrong.place && wrong.place->result == place.result &&
               wrong.place->position == place.position && !wrong.text.empty();
      });
  json["is_off"] = !is_checked;
  json["want"] = exact_text(want, place.position);
  json["allowed"] = 0;
  if (!is_float(want.dtype)) return json;
  const double stored = as_stored(want.reals[place.position].value, want.dtype);
  const bool is_special = !std::isfinite(stored) || (stored == 0 && units.radius == 0);
  if (is_special) json["want"] = std::isnan(stored) ? "nan" : fmt::format("{:#}", stored);
  // Halfway between what the bound allows and what was seen, which the two may round alike.
  const double error = meter.error_at(place);
  if (!is_special) json["allowed"] = std::min(units.radius + units.ulp / 2, error * (1 - 0x1p-20));
  return json;
}

void add_tensors(Json& json, const Device& device, const PreparedCase& whole, size_t index,
                 const std::filesystem::path& folder) {
  const Case& test = whole.test;
  const Spec& spec = *test.subject.spec;
  const CallCase& call = test.calls[index];
  const PreparedCall& prepared = whole.calls[index];
  const std::filesystem::path evidence =
      whole.calls.size() == 1 ? folder : folder / fmt::format("call_{}", index + 1);
  const uint32_t accepted = device.description().layouts;
  json["inputs"] = json["cotangents"] = json["wanted"] = json["results"] = Json::array();
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const std::optional<Operand>& input = call.inputs[i];
    json["wanted"].push_back(input && input->wanted);
    json["inputs"].push_back(input ? tensor_json(prepared.call.input(i), input->shape,
                                                 as_sent(input->layout, input->dtype, accepted),
                                                 evidence / evidence_file(spec.input_name(i)))
                                   : Json());
  }
  for (size_t i = 0; i < prepared.cotangents.size(); ++i) {
    const Tensor& one = prepared.cotangents[i];
    json["cotangents"].push_back(
        prepared.stored_cotangents[i]
            ? tensor_json(one, prepared.repetition ? prepared.repetition->output.shape : one.shape,
                          as_sent(call.cotangent_layout, one.dtype, accepted),
                          evidence / evidence_file("cotangent " + spec.output_name(i)))
            : Json());
  }
  for (size_t i = 0; i < prepared.poison.size(); ++i) {
    json["results"].push_back(prepared.poison[i]
                                  ? Json{{"shape", prepared.whole_shape(test.subject.direction, i)},
                                         {"dtype", name_of(prepared.answer.results[i].dtype)}}
                                  : Json());
  }
}

/// What opconform.reproducing.script reads.
Json description(const Device& device, Mode mode, const PreparedCase& prepared,
                 const JudgedExecution& run, const std::filesystem::path& evidence) {
  const Case& test = prepared.test;
  const Spec& spec = *test.subject.spec;
  const Failure& failure = run.judgement.failures.front();
  const PreparedCall& call = prepared.calls.at(failure.call);
  const std::string message = redacted(failure.message);
  Json json{{"plugin", device.choice().plugin.string()},
            {"options", Json::object()},
            {"op", spec.name},
            {"kind", name_of(failure.kind)},
            {"message", message},
            {"header", {kReproducerOpening + test.id, message}},
            {"graph", mode == Mode::graph},
            {"variadic", variadic_count(spec, call.call.inputs.size())},
            {"attributes", attributes_json(call.call.attributes)}};
  for (const wire::Option& option : device.choice().options)
    json["options"][option.key] = option.value;
  add_tensors(json, device, prepared, failure.call, evidence);
  if (test.graph) json["whole_graph"] = graph_json(*test.graph);
  if (test.graph && failure.call > 0)
    add_tensors(json["whole_graph"]["first_run"], device, prepared, 0, evidence);
  if (failure.first)
    json["element"] = element_json(
        DecodedCall(test.subject, call, run.execution.calls[failure.call]), *failure.first);
  return json;
}

}  // namespace

std::optional<std::string> reproducer(const RunContext& context, const Device& device, Mode mode,
                                      const PreparedCase& prepared, const JudgedExecution& run,
                                      const std::filesystem::path& evidence) {
  if (device.choice().plugin.extension() != ".py" || run.judgement.failures.empty() ||
      (prepared.calls.size() != 1 && !prepared.test.graph) ||
      prepared.test.calls.front().copies > 1)
    return std::nullopt;
  // The description holds the device's options, which may be secret, so it goes to no disk.
  const Descriptor memory(memfd_create("reproducer", 0));
  const std::string file = fmt::format("/proc/self/fd/{}", memory.get());
  std::ofstream(file) << description(device, mode, prepared, run, evidence)
                             .dump(-1, ' ', false, Json::error_handler_t::replace);
  if (run_python_tool(context.installation(), interpreter(context.conditions().python),
                      "reproducing.script", {file}) != 0)
    return std::nullopt;
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

}  // namespace opconform

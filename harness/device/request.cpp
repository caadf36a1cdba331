#include "harness/device/request.hpp"

#include <fmt/format.h>

#include "harness/case/graph_case.hpp"
#include "harness/device/graph_claim.hpp"

namespace opconform {
namespace {

/// What a device must accept to be given each Layout::Kind. A reversed view starts at an offset.
constexpr std::array<uint32_t, std::tuple_size_v<decltype(kLayoutNames)>> kLayoutNeeds{
    0,
    OC_LAYOUT_OFFSET,
    OC_LAYOUT_STRIDED,
    OC_LAYOUT_STRIDED,
    OC_LAYOUT_NEGATIVE_STRIDE | OC_LAYOUT_OFFSET,
    OC_LAYOUT_STRIDED,
    OC_LAYOUT_ZERO_STRIDE,
    OC_LAYOUT_IN_PLACE,
    OC_LAYOUT_STRIDED,
    OC_LAYOUT_STRIDED,
    OC_LAYOUT_STRIDED};

wire::Attribute wire_attribute(const std::string& name, const AttributeValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return {name, OC_ATTRIBUTE_BOOL, *flag ? 1 : 0};
  if (const auto* integer = std::get_if<int64_t>(&value)) return {name, OC_ATTRIBUTE_INT, *integer};
  if (const auto* real = std::get_if<double>(&value)) return {name, OC_ATTRIBUTE_FLOAT, 0, *real};
  if (const auto* text = std::get_if<std::string>(&value))
    return {name, OC_ATTRIBUTE_TEXT, 0, 0, *text};
  if (const auto* list = std::get_if<Shape>(&value))
    return {name, OC_ATTRIBUTE_INTS, 0, 0, "", *list};
  if (const auto* dtype = std::get_if<DType>(&value))
    return {name, OC_ATTRIBUTE_DTYPE, abi_dtype(*dtype), 0, std::string(name_of(*dtype))};
  return {name};
}

std::vector<wire::Attribute> wire_attributes(const Attributes& attributes) {
  std::vector<wire::Attribute> all;
  all.reserve(attributes.entries().size());
  for (const auto& [name, value] : attributes.entries()) all.push_back(wire_attribute(name, value));
  return all;
}

uint32_t variadic_count(const Spec& spec, size_t inputs) {
  return std::ranges::any_of(spec.inputs, &InputSpec::variadic) ? inputs + 1 - spec.inputs.size()
                                                                : 0;
}

wire::Graph wire_graph(const CheckedGraph& graph, size_t run, const Claim& claim, Mode mode) {
  const GraphCalls& calls = graph.in_run(run);
  const bool is_eager = mode == Mode::eager;
  wire::Graph sent{.outputs = calls.outputs,
                   .cotangents = calls.cotangents,
                   .results = calls.results,
                   .first_size = graph.sizes.empty() ? 0 : graph.sizes.front()};
  for (ValueIndex id = 0; id < std::ssize(calls.values); ++id) {
    const GraphValue& value = calls.values[id];
    if (!is_eager && value.name.empty()) break;
    sent.values.push_back({value.name,
                           {abi_dtype(value.dtype), value.shape},
                           claim.has_feature(OC_DYNAMIC_EXTENTS) ? graph.dynamic_axes(id) : 0,
                           id < std::ssize(graph.inputs) && graph.inputs[id].is_constant,
                           value.is_zero});
  }
  for (const StepCall& call :
       std::span(calls.calls).first(is_eager ? calls.calls.size() : graph.steps.size())) {
    const Subject& subject = call.test.subject;
    sent.steps.push_back({subject.spec->name, abi_direction(subject.direction),
                          abi_dtype(subject.dtype),
                          is_eager ? claim.graphs()->claim_alone(call.test)->index() : 0,
                          wire_attributes(call.test.calls.front().attributes), call.inputs,
                          variadic_count(*subject.spec, call.inputs.size()), call.outputs,
                          call.cotangents, call.results});
  }
  return sent;
}

std::optional<wire::Operand> wire_operand(const std::optional<StoredTensor>& tensor, Layout layout,
                                          uint32_t accepted) {
  if (!tensor) return std::nullopt;
  layout = as_sent(layout, tensor->dtype, accepted);
  Placement placement = place(layout, tensor->shape);
  wire::Operand operand{{abi_dtype(tensor->dtype), tensor->shape},
                        std::move(placement.strides),
                        placement.offset,
                        tensor->bytes};
  if (layout.kind == Layout::in_place) operand.in_place_of = layout.number;
  return operand;
}

/// Poison is nearly always one value, and need not cross the stream more than once.
void shorten_if_uniform(wire::Operand& operand) {
  const size_t width = OC_DTYPE_BYTES(operand.type.dtype);
  const wire::BorrowedBytes data = operand.data;
  if (data.size() > width && std::memcmp(data.data(), &data[width], data.size() - width) == 0)
    operand.data = data.first(width);
}

void stack(const Spec& spec, const CallCase& call, wire::Request& request) {
  const auto stack_one = [&](wire::Operand& operand) {
    operand.type.shape[0] *= call.copies;
    operand.copies = call.copies;
  };
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (is_stacked(spec, call, i)) stack_one(*request.inputs[i]);
  }
  for (auto& result : request.results) stack_one(*result);
}

/// Makes the request for a call's distinct slices that for the whole call. `storage` holds the data
/// that it then borrows.
void expand(const Subject& subject, const CallCase& description, const PreparedCall& call,
            uint32_t layouts, wire::Request& request, std::vector<Bytes>& storage) {
  const auto whole = [&](const StoredTensor& small, const Expansion& expansion,
                         const Layout& layout, bool is_poison) {
    wire::Operand operand = *wire_operand(small, layout, layouts);
    if (is_poison) shorten_if_uniform(operand);
    if (operand.data.size() == small.bytes.size())
      operand.data = storage.emplace_back(expansion.apply(small, small.bytes));
    Placement placement = place(as_sent(layout, small.dtype, layouts), expansion.shape);
    operand.type.shape = expansion.shape;
    operand.strides = std::move(placement.strides);
    operand.offset = placement.offset;
    return operand;
  };
  const Repetition& repetition = *call.repetition;
  for (size_t i = 0; i < request.inputs.size(); ++i) {
    if (request.inputs[i])
      request.inputs[i] = whole(*call.stored_inputs[i], *repetition.inputs[i],
                                description.inputs[i]->layout, false);
  }
  if (subject.direction == Direction::backward) {
    request.outputs[0] = whole(*call.stored_outputs[0], repetition.output, {}, false);
    request.cotangents[0] =
        whole(*call.stored_cotangents[0], repetition.output, description.cotangent_layout, false);
  }
  for (size_t i = 0; i < request.results.size(); ++i) {
    if (request.results[i])
      request.results[i] = whole(*call.poison[i], repetition.of_result(subject.direction, i),
                                 description.result_layout, true);
  }
}

/// A result that is state starts as its input, in that input's layout, and not as poison.
void update_in_place(const Spec& spec, wire::Request& request) {
  for (const auto& [output, input] : spec.updates) {
    request.inputs[input]->is_state = true;
    if (request.results.empty()) continue;  // The call is invalid.
    wire::Operand& result = *(request.results[output] = request.inputs[input]);
    result.data = {};
    result.in_place_of = input;
  }
}

/// The bytes of a tensor once it is whole.
size_t whole_bytes(const std::optional<StoredTensor>& tensor, const Expansion* expansion) {
  if (!tensor) return 0;
  return expansion == nullptr ? tensor->bytes.size()
                              : element_count(expansion->shape) * bytes_of(tensor->dtype);
}

}  // namespace

Layout as_sent(const Layout& layout, DType dtype, uint32_t accepted) {
  return accepts(accepted, layout) && !is_packed(dtype) ? layout : Layout{};
}

oc_dtype abi_dtype(DType dtype) { return OC_DTYPE(row_of(dtype).dlpack_code, bits_of(dtype)); }

bool accepts(uint32_t layouts, const Layout& layout) {
  uint32_t needs = kLayoutNeeds[layout.kind];
  if (layout.repeats()) needs |= OC_LAYOUT_ZERO_STRIDE;
  if (layout.kind == Layout::strides && layout.number != 0) needs |= OC_LAYOUT_OFFSET;
  return (needs & ~layouts) == 0;
}

void append_requests(const PreparedCase& prepared, const Claim& claim, Mode mode, uint32_t layouts,
                     wire::Bytes& frames) {
  const Subject& subject = prepared.test.subject;
  for (size_t i = 0; i < prepared.calls.size(); ++i) {
    const CallCase& description = prepared.test.calls[i];
    const PreparedCall& call = prepared.calls[i];
    wire::Request request{
        .op = subject.spec->name,
        .direction = abi_direction(subject.direction),
        .mode = abi_mode(mode),
        .dtype = abi_dtype(subject.dtype),
        .claim = claim.index(),
        .attributes = wire_attributes(call.call.attributes),
        .variadic_count = variadic_count(*subject.spec, description.inputs.size()),
        .has_sequel = &call != &prepared.calls.back()};
    if (prepared.test.graph) request.graph = wire_graph(*prepared.test.graph, i, claim, mode);
    request.inputs.reserve(description.inputs.size());
    for (size_t input = 0; input < description.inputs.size(); ++input) {
      request.inputs.push_back(wire_operand(
          call.stored_inputs[input],
          description.inputs[input] ? description.inputs[input]->layout : Layout{}, layouts));
    }
    for (const auto& output : call.stored_outputs)
      request.outputs.push_back(wire_operand(output, {}, layouts));
    for (const auto& cotangent : call.stored_cotangents)
      request.cotangents.push_back(wire_operand(cotangent, description.cotangent_layout, layouts));
    for (const auto& poison : call.poison)
      request.results.push_back(wire_operand(poison, description.result_layout, layouts));
    std::vector<Bytes> expanded;
    if (call.repetition) expand(subject, description, call, layouts, request, expanded);
    if (description.copies > 1) stack(*subject.spec, description, request);
    update_in_place(*subject.spec, request);
    for (auto& result : request.results) {
      if (result && result->copies == 1) shorten_if_uniform(*result);
    }
    wire::append_frame(request, frames);
  }
}

size_t request_bytes(const PreparedCase& prepared) {
  constexpr size_t kBytesOfDescription = 256;
  size_t bytes = 0;
  for (const PreparedCall& call : prepared.calls) {
    const bool is_backward = prepared.test.subject.direction == Direction::backward;
    for (const auto* tensors :
         {&call.stored_inputs, &call.stored_outputs, &call.stored_cotangents, &call.poison}) {
      const bool like_inputs =
          tensors == &call.stored_inputs || (tensors == &call.poison && is_backward);
      for (size_t i = 0; i < tensors->size(); ++i) {
        const auto& tensor = (*tensors)[i];
        const Expansion* expansion = !call.repetition || !tensor ? nullptr
                                     : like_inputs               ? &*call.repetition->inputs[i]
                                                                 : &call.repetition->output;
        bytes += kBytesOfDescription + whole_bytes(tensor, expansion);
      }
    }
  }
  return bytes;
}

}  // namespace opconform

#include "harness/generate/graph_from_id.hpp"

#include <fmt/format.h>

#include "harness/case/graph_text.hpp"
#include "harness/generate/traits.hpp"
#include "harness/spec/names.hpp"
#include "text/glob.hpp"
#include "text/strings.hpp"

namespace opconform {
namespace {

GraphInput parse_graph_input(const Subject& subject, const std::string& name,
                             std::vector<std::string> pieces) {
  GraphInput input{.name = checked_name(name)};
  std::vector<std::string> extents = split(pieces.front(), 'x');
  for (size_t axis = 0; axis < extents.size() && axis < kMaxRank; ++axis) {
    if (extents[axis] != kDynamicExtent) continue;
    input.dynamic_axes |= 1U << axis;
    extents[axis] = "1";
  }
  input.dtype = subject.dtype;
  input.shape = parse_shape(fmt::to_string(fmt::join(extents, "x")));
  input.wanted = true;
  pieces.erase(pieces.begin());
  input.is_constant = std::erase(pieces, kConstantTrait) > 0;
  parse_operand_traits(pieces, input);
  return input;
}

GraphStep parse_step(const Catalogue& catalogue, const std::string& names,
                     const std::vector<std::string>& pieces) {
  const Spec& spec = catalogue.at(pieces.front());
  GraphStep step{&spec};
  for (const std::string& name : split(names, ',')) step.outputs.push_back(checked_name(name));
  for (const std::string& piece : std::span(pieces).subspan(1)) {
    const auto [key, value] = split_once(piece, '=');
    if (key == piece) {
      for (const std::string& name : split(piece, ','))
        step.inputs.push_back(name == kAbsentInput ? "" : name);
    } else if (const AttributeSpec* attribute = spec.attribute(key)) {
      step.attributes.set(key, parse_attribute(*attribute, value));
    } else {
      throw InputError(unknown_name("attribute of " + spec.name, key, names_of(spec.attributes)));
    }
  }
  step.attributes = with_defaults(spec.attributes, step.attributes);
  return step;
}

Shape parse_sizes(const std::string& list) {
  constexpr int64_t kLargestSize = 1 << 16;
  Shape sizes;
  for (const std::string& size : split(list, ',')) {
    sizes.push_back(parse_number<int64_t>(size).value_or(-1));
    if (sizes.back() < 0 || sizes.back() > kLargestSize)
      throw InputError(fmt::format(R"("{}" is not a size from 0 to {})", size, kLargestSize));
  }
  return sizes;
}

}  // namespace

Case parse_graph(const Catalogue& catalogue, const Subject& subject,
                 std::span<const std::string> segments) {
  Graph graph{subject};
  for (const std::string& segment : segments) {
    const auto [key, value] = split_once(segment, '=');
    const std::vector<std::string> pieces = split(value, ':');
    if (pieces.empty())
      throw InputError(fmt::format(R"("{}" is neither NAME=SHAPE nor NAME=OP:INPUTS)", segment));
    if (key == kOutputsKey) {
      graph.outputs = split(value, ',');
    } else if (key == kDynamicExtent) {
      graph.sizes = parse_sizes(value);
    } else if (matches_glob("@(scalar|[0-9]*|N|Nx*)", pieces.front())) {
      graph.inputs.push_back(parse_graph_input(subject, key, pieces));
    } else {
      graph.steps.push_back(parse_step(catalogue, key, pieces));
    }
  }
  if (graph.outputs.empty() && !graph.steps.empty()) graph.outputs = graph.steps.back().outputs;
  for (const int64_t size : graph.sizes) {
    for (GraphInput input : graph.inputs) {
      for (size_t axis = 0; axis < input.shape.size(); ++axis) {
        if ((input.dynamic_axes >> axis & 1) != 0) input.shape[axis] = size;
      }
      check_shape_limits(input.shape);
    }
  }
  return graph_case(std::move(graph));
}

}  // namespace opconform

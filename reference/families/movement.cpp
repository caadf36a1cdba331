#include "reference/families/movement.hpp"

#include <fmt/format.h>

#include "reference/numbers/accumulators.hpp"

namespace opconform {

namespace {

void copy_elements(const Call& call, const Sources& sources, Answer& answer) {
  auto source = sources.begin();
  for (Tensor& output : answer.results) {
    if (output.shape == Shape{kDataDependent})
      output = Tensor::zeros({output.dtype, {std::ssize(sources)}});
    with_number_type(output.dtype, [&]<class Number>(Number) {
      for (Number& element : output.elements<Number>()) {
        const auto [input, position] = *source++;
        if (position != kNowhere) element = call.input(input).elements<Number>()[position];
      }
    });
  }
}

void return_cotangents(const std::vector<Tensor>& cotangents, const Sources& sources,
                       Answer& gradients) {
  std::vector<std::vector<Sum<>>> sums;
  for (const Result& gradient : gradients.results) sums.emplace_back(gradient.reals.size());
  auto source = sources.begin();
  for (const Tensor& cotangent : cotangents) {
    for (const Ball element : cotangent.reals) {
      const auto [input, position] = *source++;
      if (position != kNowhere) sums[input][position].add(element);
    }
  }
  for (size_t input = 0; input < sums.size(); ++input) {
    write_totals(sums[input], gradients.results[input].reals.data());
  }
}

}  // namespace

Op movement(std::string name, std::function<OutputTypes(const Call&)> infer,
            const std::function<Sources(const Call&, const Shape&)>& sources) {
  Op op{
      .name = std::move(name), .infer = std::move(infer), .signed_zeros = true, .moves_data = true};
  op.forward = [sources](const Call& call, Answer& answer) {
    copy_elements(call, sources(call, answer.results[0].shape), answer);
  };
  op.backward = [sources](const Call& call, const Upstream& upstream, Answer& gradients) {
    return_cotangents(upstream.cotangents, sources(call, upstream.cotangents[0].shape), gradients);
  };
  // Each element of the input is a part, and one more part holds what comes from elsewhere.
  op.parts = [sources, infer = op.infer](const Call& call, size_t input) {
    const Tensor& x = call.input(input);
    if (!is_float(x.dtype)) return IndependentParts{};
    IndependentParts parts{x.count() + 1, identity_positions(x.shape)};
    const Sources all = sources(call, infer(call)[0].shape);
    parts.of_output.reserve(all.size());
    for (const Source& source : all) {
      const bool is_from_x = source.input == input && source.position != kNowhere;
      parts.of_output.push_back(is_from_x ? source.position : parts.count - 1);
    }
    return parts;
  };
  return op;
}

Op rearrangement(std::string name, const std::function<Shape(const Call&)>& shape,
                 const std::function<IndexMap(const Call&, const Shape&)>& positions) {
  return movement(
      std::move(name),
      [shape](const Call& call) {
        return OutputTypes{{call.input(0).dtype, shape(call)}};
      },
      [positions](const Call& call, const Shape& output) {
        return from_input(0, positions(call, output));
      });
}

Op reshaping(std::string name, const std::function<Shape(const Call&)>& shape) {
  return rearrangement(std::move(name), shape,
                       [](const Call&, const Shape& output) { return identity_positions(output); });
}

Sources from_input(size_t input, const IndexMap& positions) {
  Sources sources(positions.size());
  for (size_t i = 0; i < positions.size(); ++i) sources[i] = {input, positions[i]};
  return sources;
}

std::vector<size_t> resolve_axes(const Shape& axes, size_t rank) {
  std::vector<size_t> resolved;
  for (const int64_t given : axes) {
    const size_t axis = resolve_axis(given, rank);
    require(std::ranges::count(resolved, axis) == 0, "an axis is listed twice");
    resolved.push_back(axis);
  }
  return resolved;
}

Shape checked_shape(const Shape& shape) {
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; }))
    throw InvalidCall(describe(shape) + " has a negative extent");
  element_count(shape);
  return shape;
}

void require_indices(const Tensor& indices, int64_t extent) {
  require(indices.dtype == DType::int64 || indices.dtype == DType::int32,
          "indices must be int64 or int32");
  require(extent > 0 || indices.count() == 0, "no index is in range for an extent of 0");
}

int64_t resolve_index(Integer index, int64_t extent) {
  if (index.value < -extent || index.value >= extent) {
    throw InvalidCall(fmt::format("index {} is out of range for extent {}", index.value, extent));
  }
  return index.value < 0 ? index.value + extent : index.value;
}

Shape addressed_shape(const Shape& tensor, const Tensor& indices) {
  require(indices.rank() > 0 && indices.shape.back() <= std::ssize(tensor),
          "the last extent of indices must be at most the rank of x");
  const int64_t depth = indices.shape.back();
  require_indices(indices, element_count(std::span(tensor).first(depth)));
  Shape shape(indices.shape.begin(), indices.shape.end() - 1);
  shape.insert(shape.end(), tensor.begin() + depth, tensor.end());
  return shape;
}

IndexMap addressed_positions(const Shape& tensor, const Tensor& indices) {
  const int64_t depth = indices.shape.back();
  const int64_t slices = element_count(std::span(indices.shape).first(indices.rank() - 1));
  const int64_t inner = element_count(std::span(tensor).subspan(depth));
  IndexMap positions;
  positions.reserve(slices * inner);
  for (int64_t slice = 0; slice < slices; ++slice) {
    int64_t row = 0;
    for (int64_t axis = 0; axis < depth; ++axis)
      row =
          row * tensor[axis] + resolve_index(indices.integers[slice * depth + axis], tensor[axis]);
    for (int64_t i = 0; i < inner; ++i) positions.push_back(row * inner + i);
  }
  return positions;
}

}  // namespace opconform

#include "reference/families/movement.hpp"

#include <fmt/format.h>

#include "reference/numbers/accumulators.hpp"

namespace opconform {

Op movement(std::string name, std::function<OutputTypes(const Call&)> infer,
            const std::function<Sources(const Call&, const Shape&)>& sources) {
  Op op{.name = std::move(name), .infer = std::move(infer), .signed_zeros = true};
  op.forward = [sources](const Call& call, Answer& answer) {
    Tensor& output = answer.results[0];
    with_number_type(output.dtype, [&]<class Number>(Number) {
      std::ranges::transform(sources(call, output.shape), output.elements<Number>().begin(),
                             [&](Source source) {
                               return call.input(source.input).elements<Number>()[source.position];
                             });
    });
  };
  op.backward = [sources](const Call& call, const Upstream& upstream, Answer& gradients) {
    std::vector<std::vector<Sum<>>> sums;
    for (const Result& gradient : gradients.results) sums.emplace_back(gradient.reals.size());
    const Tensor& cotangent = upstream.cotangents[0];
    const Sources copied = sources(call, cotangent.shape);
    for (size_t i = 0; i < copied.size(); ++i)
      sums[copied[i].input][copied[i].position].add(cotangent.reals[i]);
    for (size_t input = 0; input < sums.size(); ++input) {
      std::ranges::transform(sums[input], gradients.results[input].reals.begin(), &Sum<>::total);
    }
  };
  // Each element of the input is a lane, and one more lane holds what comes from elsewhere.
  op.lanes = [sources, infer = op.infer](const Call& call, size_t input) {
    const Tensor& x = call.input(input);
    if (!is_float(x.dtype)) return Lanes{};
    Lanes lanes{x.count() + 1, broadcast_positions(x.shape, x.shape)};
    for (const Source& source : sources(call, infer(call)[0].shape)) {
      lanes.of_output.push_back(source.input == input ? source.position : x.count());
    }
    return lanes;
  };
  return op;
}

Op reshaping(std::string name, const std::function<Shape(const Call&)>& shape) {
  return movement(
      std::move(name),
      [shape](const Call& call) {
        return OutputTypes{{call.input(0).dtype, shape(call)}};
      },
      [](const Call&, const Shape& output) {
        return from_input(0, broadcast_positions(output, output));
      });
}

Sources from_input(size_t input, const IndexMap& positions) {
  Sources sources;
  sources.reserve(positions.size());
  for (const int64_t position : positions) sources.push_back({input, position});
  return sources;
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

}  // namespace opconform

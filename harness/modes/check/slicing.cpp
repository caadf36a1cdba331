#include "harness/modes/check/slicing.hpp"

#include <numeric>

#include "reference/complex_tensor.hpp"

namespace opconform {
namespace {

constexpr int64_t kCostOfPart = 1 << 19;

/// Consecutive elements along each axis of a tensor.
struct Block {
  Shape start;
  Shape shape;

  explicit Block(const Shape& whole) : start(whole.size()), shape(whole) {}

  [[nodiscard]] IndexMap positions_in(const Shape& whole) const {
    const Shape strides = dense_strides(whole);
    return strided_positions(
        shape, strides,
        std::inner_product(start.begin(), start.end(), strides.begin(), int64_t{0}));
  }
};

StoredTensor elements_at(const StoredTensor& whole, const Shape& shape, const IndexMap& positions) {
  const int64_t width = bytes_of(whole.dtype);
  StoredTensor part{{whole.dtype, shape}, Bytes(positions.size() * width)};
  for (size_t i = 0; i < positions.size(); ++i)
    std::copy_n(&whole.bytes[positions[i] * width], width, &part.bytes[i * width]);
  return part;
}

class Slicer {
 public:
  using Visitor = std::function<void(const StoredCall&, CallOutcome)>;
  /// The first slice, and the number of slices, along each axis.
  using Part = std::vector<std::pair<int64_t, int64_t>>;

  Slicer(const StoredCall& call, const StoredTensor& result, const Visitor& visit)
      : call_(call),
        result_(result),
        visit_(visit),
        axes_(call.subject.spec->op->slice_axes(call.description.signature())) {}

  void run() const {
    Part whole;
    for (const SliceAxis& axis : axes_) whole.emplace_back(0, axis.slices);
    cut(whole);
  }

 private:
  /// `axis_in` gives the tensor's own axis for a slice axis, if it has one.
  [[nodiscard]] Block block_of(const Shape& whole, const Part& part, const auto& axis_in) const {
    Block block(whole);
    for (size_t i = 0; i < axes_.size(); ++i) {
      const std::optional<size_t> own = axis_in(axes_[i]);
      if (!own || axes_[i].slices == 0) continue;
      const int64_t width = whole[*own] / axes_[i].slices;
      block.start[*own] = part[i].first * width;
      block.shape[*own] = part[i].second * width;
    }
    return block;
  }

  [[nodiscard]] Block input_block(size_t input, const Part& part) const {
    return block_of(call_.inputs[input]->shape, part,
                    [=](const SliceAxis& axis) { return axis.of_inputs[input]; });
  }

  [[nodiscard]] CallCase description_of(const Part& part) const {
    CallCase description = call_.description;
    for (size_t i = 0; i < description.inputs.size(); ++i) {
      if (description.inputs[i]) description.inputs[i]->shape = input_block(i, part).shape;
    }
    return description;
  }

  /// Halves the axis that saves most, for as long as that saves much.
  void cut(const Part& part) const {
    const auto cost_of_part = [&](const Part& one) {
      return bulk_cost_of(*call_.subject.spec, description_of(one));
    };
    const int64_t cost = cost_of_part(part);
    std::optional<size_t> best;
    int64_t least = cost - cost / 8;
    for (size_t i = 0; i < part.size() && cost > kCostOfPart; ++i) {
      if (part[i].second < 2) continue;
      Part half = part;
      half[i].second -= part[i].second / 2;
      if (const int64_t less = cost_of_part(half); less < least)
        std::tie(best, least) = std::pair(i, less);
    }
    if (!best) return hand_over(part);
    const auto [first, count] = part[*best];
    for (const auto& range :
         {std::pair(first, count / 2), std::pair(first + count / 2, count - count / 2)}) {
      Part half = part;
      half[*best] = range;
      cut(half);
    }
  }

  void hand_over(const Part& part) const {
    StoredCall call{call_.subject, description_of(part)};
    for (size_t i = 0; i < call_.inputs.size(); ++i) {
      std::optional<StoredTensor>& input = call.inputs.emplace_back();
      if (!call_.inputs[i]) continue;
      const Block block = input_block(i, part);
      input =
          elements_at(*call_.inputs[i], block.shape, block.positions_in(call_.inputs[i]->shape));
    }
    const Block block = block_of(
        result_.shape, part, [](const SliceAxis& axis) { return std::optional(axis.of_output); });
    const IndexMap origins = block.positions_in(result_.shape);
    Bytes data = elements_at(result_, block.shape, origins).bytes;
    CallOutcome outcome;
    outcome.results.emplace_back(ReturnedTensor{{.dtype = result_.dtype, .shape = block.shape},
                                                std::move(data),
                                                result_.shape,
                                                component_positions(origins, result_.dtype)});
    visit_(call, std::move(outcome));
  }

  const StoredCall& call_;
  const StoredTensor& result_;
  const Visitor& visit_;
  std::vector<SliceAxis> axes_;
};

}  // namespace

void for_each_part(const StoredCall& call, const std::vector<StoredTensor>& results,
                   const std::function<void(const StoredCall&, CallOutcome)>& visit) {
  const Op& op = *call.subject.spec->op;
  if (op.slice_axes && results.size() == 1 &&
      OutputTypes(results.begin(), results.end()) == op.infer(call.description.signature()))
    return Slicer(call, results.front(), visit).run();
  CallOutcome outcome;
  for (const StoredTensor& result : results)
    outcome.results.emplace_back(
        ReturnedTensor{{.dtype = result.dtype, .shape = result.shape}, result.bytes});
  visit(call, std::move(outcome));
}

}  // namespace opconform

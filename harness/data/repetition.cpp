#include "harness/data/repetition.hpp"

#include <cstring>

#include "harness/case/random.hpp"
#include "harness/data/values.hpp"
#include "reference/complex_tensor.hpp"

namespace opconform {
namespace {

/// In an elementwise op, every distinct value is worth having, so it repeats only what would not
/// fit otherwise.
constexpr int64_t kCostOfLargeElementwise = 1 << 25;

/// The slices are halved while the call costs more than `cost`, but not to fewer than `slices`. Two
/// slices that a device mixes up are equal with a chance of one in their number.
struct Stage {
  int64_t cost;
  int64_t slices;
};
constexpr std::array<Stage, 3> kStages{{{kCostOfLarge / 4, 32}, {8'000'000, 8}, {24'000'000, 2}}};

/// A gradient sums over the axes that its input lacks, and some patterns depend on position.
bool may_repeat(const Case& test, const SliceAxis& axis) {
  const CallCase& call = test.calls.front();
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i]) continue;
    if (axis.of_inputs[i] ? !is_evenly_spread(call.inputs[i]->values) : call.inputs[i]->wanted)
      return false;
  }
  return axis.slices > 1 && is_evenly_spread(call.cotangent_values);
}

void set_slices(const CallCase& large, const SliceAxis& axis, int64_t slices, CallCase& small) {
  for (size_t i = 0; i < large.inputs.size(); ++i) {
    if (const std::optional<size_t> own = axis.of_inputs[i])
      small.inputs[i]->shape[*own] = large.inputs[i]->shape[*own] / axis.slices * slices;
  }
}

/// Every distinct slice occurs, and none follows itself. Any period would hide a slip by a tile.
std::vector<int32_t> order_of(int64_t slices, int64_t distinct, RandomKey key) {
  std::vector<int32_t> order(slices);
  for (int64_t i = 1; i < slices; ++i)
    order[i] = static_cast<int32_t>(
        i < distinct ? i : (order[i - 1] + key.with(i).between(1, distinct - 1)) % distinct);
  return order;
}

void repeat_along(size_t axis, const std::vector<int32_t>& order, Expansion& expansion) {
  const auto width = static_cast<int32_t>(expansion.shape[axis] / std::ssize(order));
  std::vector<int32_t>& sources = expansion.sources[axis];
  sources.reserve(expansion.shape[axis]);
  for (const int32_t slice : order) {
    for (int32_t i = 0; i < width; ++i) sources.push_back(slice * width + i);
  }
}

Expansion unrepeated(const Shape& shape) {
  return {shape, std::vector<std::vector<int32_t>>(shape.size())};
}

}  // namespace

void Expansion::for_each_row(const Shape& small,
                             const std::function<void(int64_t, int64_t)>& visit) const {
  const size_t axes = shape.size() - 1;
  const int64_t rows = element_count(std::span(shape).first(axes));
  Shape index(axes);
  for (int64_t row = 0; row < rows; ++row) {
    int64_t small_row = 0;
    for (size_t axis = 0; axis < axes; ++axis)
      small_row = small_row * small[axis] + source(axis, index[axis]);
    visit(row, small_row);
    for (size_t axis = axes; axis-- > 0 && ++index[axis] == shape[axis];) index[axis] = 0;
  }
}

TensorType as_numbers(TensorType type) {
  type.shape.back() *= components_of(type.dtype);
  type.dtype = component_type(type.dtype);
  return type;
}

Expansion Expansion::of_numbers(DType dtype) const {
  Expansion numbers{as_numbers({dtype, shape}).shape, sources};
  const IndexMap columns =
      component_positions({sources.back().begin(), sources.back().end()}, dtype);
  numbers.sources.back().assign(columns.begin(), columns.end());
  return numbers;
}

Bytes Expansion::apply(const TensorType& small, const Bytes& bytes) const {
  if (small.shape == shape) return bytes;
  if (is_complex(small.dtype)) return of_numbers(small.dtype).apply(as_numbers(small), bytes);
  const size_t width = bytes_of(small.dtype);
  const size_t row_bytes = shape.back() * width;
  Bytes large(element_count(shape) * width);
  if (large.empty()) return large;
  // Where each small row was first written, to be copied from there.
  std::vector<const uint8_t*> written(element_count(small.shape) / small.shape.back());
  for_each_row(small.shape, [&](int64_t row, int64_t small_row) {
    uint8_t* to = &large[row * row_bytes];
    const uint8_t* from = &bytes[small_row * small.shape.back() * width];
    if (sources.back().empty()) written[small_row] = from;
    if (written[small_row] != nullptr) {
      std::memcpy(to, written[small_row], row_bytes);
      return;
    }
    written[small_row] = to;
    with_word_type(small.dtype, [&]<class Word>(Word) {
      for (const int32_t column : sources.back()) {
        std::memcpy(to, from + column * sizeof(Word), sizeof(Word));
        to += sizeof(Word);
      }
    });
  });
  return large;
}

std::optional<DistinctSlices> distinct_slices_of(const Case& test) {
  const Spec& spec = *test.subject.spec;
  const CallCase& large = test.calls.front();
  if (!spec.op->slice_axes || spec.outputs.size() > 1 || test.invalid || test.calls.size() > 1 ||
      large.copies > 1)
    return std::nullopt;
  const int64_t least = spec.op->elementwise ? kCostOfLargeElementwise : kCostOfLarge;
  if (bulk_cost_of(spec, large) <= least) return std::nullopt;

  DistinctSlices distinct{large};
  for (SliceAxis& axis : spec.op->slice_axes(large.signature())) {
    if (const int64_t slices = axis.slices; may_repeat(test, axis))
      distinct.axes.emplace_back(std::move(axis), slices);
  }
  for (const Stage& stage : kStages) {
    while (!distinct.axes.empty() && bulk_cost_of(spec, distinct.call) > stage.cost) {
      const auto fewest = [&](const SliceAxis& axis) {
        return std::max(stage.slices,
                        axis.best_kept_distinct / (&stage == &kStages.back() ? 4 : 1));
      };
      auto& [axis, slices] = *std::ranges::max_element(distinct.axes, {}, [&](const auto& one) {
        return one.second > fewest(one.first) ? one.second : 0;
      });
      if (slices <= fewest(axis)) break;
      slices = std::max(slices / 2, fewest(axis));
      set_slices(large, axis, slices, distinct.call);
    }
  }
  std::erase_if(distinct.axes, [](const auto& one) { return one.first.slices == one.second; });
  return distinct.axes.empty() ? std::nullopt : std::optional(std::move(distinct));
}

int64_t reference_cost_of(const Case& test) {
  const std::optional<DistinctSlices> distinct = distinct_slices_of(test);
  return bulk_cost_of(*test.subject.spec, distinct ? distinct->call : test.calls.front());
}

Repetition::Repetition(const Case& test, const DistinctSlices& distinct, uint64_t seed)
    : output(unrepeated(test.subject.spec->op->infer(test.calls.front().signature())[0].shape)) {
  for (const auto& input : test.calls.front().inputs)
    inputs.push_back(input ? std::optional(unrepeated(input->shape)) : std::nullopt);
  for (const auto& [axis, slices] : distinct.axes) {
    const std::vector<int32_t> order = order_of(
        axis.slices, slices, RandomKey(seed).with("slices").with(axis.of_output).with(axis.slices));
    repeat_along(axis.of_output, order, output);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (axis.of_inputs[i]) repeat_along(*axis.of_inputs[i], order, *inputs[i]);
    }
  }
}

}  // namespace opconform

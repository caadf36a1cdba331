#include "reference/families/groups.hpp"
#include "reference/families/movement.hpp"
#include "reference/families/ranged.hpp"
#include "reference/families/rows.hpp"
#include "reference/families/ties.hpp"

namespace opconform::embedding_bag_ops {
namespace {

enum Input : size_t { kWeight, kIndices, kOffsets, kSampleWeights };
enum class Mode { sum, mean, max };

Mode mode_of(const Call& call) {
  const std::string& mode = call.attributes.text("mode");
  require(mode == "sum" || mode == "mean" || mode == "max", "mode must be sum, mean or max");
  return mode == "sum" ? Mode::sum : mode == "mean" ? Mode::mean : Mode::max;
}

int64_t padding_row(const Call& call) {
  if (call.attributes.is_null("padding_index")) return kNowhere;
  return resolve_index(call.attributes.integer("padding_index"), call.input(kWeight).shape[0]);
}

Shape bags_shape(const Call& call) {
  const Tensor& weight = call.input(kWeight);
  const Tensor& indices = call.input(kIndices);
  require(is_float(weight.dtype) && weight.rank() == 2, "the weight must be a matrix of floats");
  require_index_type(indices, 1, "indices");
  require_indices(indices, weight.shape[0]);
  require_index_type(call.input(kOffsets), 1, "offsets");
  padding_row(call);
  const Mode mode = mode_of(call);
  if (call.has(kSampleWeights)) {
    require(mode == Mode::sum, "per_sample_weights need the mode sum");
    require_same_dtype(weight, call.input(kSampleWeights));
    require_shape(call.input(kSampleWeights), indices.shape, "per_sample_weights");
  }
  return {call.input(kOffsets).count(), weight.shape[1]};
}

/// One index that is not padding: its place among the indices, and where its row starts.
struct Sample {
  int64_t place;
  int64_t row;
};
using Bag = std::vector<Sample>;

std::vector<Bag> bags_of(const Call& call) {
  const Shape& weight = call.input(kWeight).shape;
  const int64_t padding = padding_row(call);
  std::vector<Bag> bags;
  for (const Group group : groups_from(call.input(kOffsets), call.input(kIndices).count())) {
    Bag& bag = bags.emplace_back();
    for (int64_t place = group.first; place < group.end; ++place) {
      const int64_t index = call.input(kIndices).integers[place].value;
      require(index >= 0 && index < weight[0], "an index is not a row of the weight");
      if (index != padding) bag.push_back({place, index * weight[1]});
    }
  }
  return bags;
}

/// An element of the weight or of the cotangent, added as the sample's term.
void add_term(const Call& call, Sample sample, Ball element, Sum<>& sum) {
  if (!call.has(kSampleWeights)) return sum.add(element);
  sum.add_product(call.input(kSampleWeights).reals[sample.place], element);
}

Row column_of(const Call& call, const Bag& bag, int64_t column) {
  Row values;
  for (const Sample sample : bag) values.push_back(call.input(kWeight).reals[sample.row + column]);
  return values;
}

/// PyTorch keeps a NaN only if it comes first in its bag, so it may win or be passed over.
void write_maximum(Row values, int64_t position, Result& output) {
  output.reals[position] = largest_of(values);
  if (std::erase_if(values, is_exact_nan) > 0 && !values.empty())
    output.also_accept(position, largest_of(values));
}

void reduce_bags(const Call& call, Answer& answer) {
  Result& output = answer.results[0];
  const Row& weight = call.input(kWeight).reals;
  const int64_t width = output.shape[1];
  const Mode mode = mode_of(call);
  int64_t position = 0;
  for (const Bag& bag : bags_of(call)) {
    for (int64_t column = 0; column < width; ++column, ++position) {
      if (bag.empty()) continue;
      if (mode == Mode::max) {
        write_maximum(column_of(call, bag, column), position, output);
        continue;
      }
      Sum<> sum;
      for (const Sample sample : bag) add_term(call, sample, weight[sample.row + column], sum);
      output.reals[position] = mode == Mode::sum ? sum.total() : sum.mean(std::ssize(bag));
    }
  }
}

void sum_gradients(const Call& call, const Tensor& cotangent, Answer& gradients) {
  const Row& weight = call.input(kWeight).reals;
  const int64_t width = cotangent.shape[1];
  std::vector<Sum<>> of_weight(weight.size());
  auto g = cotangent.reals.begin();
  for (const Bag& bag : bags_of(call)) {
    Row shares(g, g + width);
    g += width;
    if (mode_of(call) == Mode::mean && bag.size() > 1) {
      // A kernel may multiply by the reciprocal of the size.
      const Ball size = constant(static_cast<double>(bag.size()));
      for (Ball& share : shares) share = hull(share / size, share * (1 / size));
    }
    for (const Sample sample : bag) {
      for (int64_t i = 0; i < width; ++i)
        add_term(call, sample, shares[i], of_weight[sample.row + i]);
      if (!call.has(kSampleWeights)) continue;
      Sum<> of_sample;
      for (int64_t i = 0; i < width; ++i) of_sample.add_product(weight[sample.row + i], shares[i]);
      gradients.results[kSampleWeights].reals[sample.place] =
          of_sample.total_within(deviations_if(call.random.cotangents));
    }
  }
  write_totals(of_weight, gradients.results[kWeight].reals.data());
}

/// Rows that tie in a bag share its cotangent in any way, and each column must add up.
void maximum_gradients(const Call& call, const Tensor& cotangent, Answer& gradients) {
  std::vector<Bag> bags = bags_of(call);
  for (Bag& bag : bags) {
    const auto same_row = [](Sample one, Sample other) { return one.row == other.row; };
    std::ranges::sort(bag, {}, &Sample::row);
    bag.erase(std::unique(bag.begin(), bag.end(), same_row), bag.end());
  }
  const int64_t width = cotangent.shape[1];
  std::vector<Sum<>> sums(call.input(kWeight).reals.size());
  for (int64_t column = 0; column < width; ++column) {
    SharedGradient shared;
    bool has_tie = false;
    for (size_t i = 0; i < bags.size(); ++i) {
      if (bags[i].empty()) continue;
      const Ball g = cotangent.reals[i * width + column];
      const IndexMap winners = possible_maxima(column_of(call, bags[i], column));
      for (const int64_t winner : winners) {
        sums[bags[i][winner].row + column].add(share_of(g, winners.size()));
        shared.add_member({kWeight, bags[i][winner].row + column});
      }
      shared.add_cotangent(g);
      has_tie |= winners.size() > 1;
    }
    if (has_tie) shared.require_total(gradients);
  }
  write_totals(sums, gradients.results[kWeight].reals.data());
}

/// A column of the weight, or the sample weights of one bag.
IndependentParts bag_parts(const Call& call, size_t input) {
  const Shape output = bags_shape(call);
  if (input == kWeight)
    return {output[1], broadcast_positions({output[1]}, call.input(kWeight).shape),
            broadcast_positions({output[1]}, output)};
  if (input != kSampleWeights) return {};
  IndependentParts parts{output[0], {}, broadcast_positions({output[0], 1}, output)};
  int64_t bag = 0;
  for (const Group group : groups_from(call.input(kOffsets), call.input(kIndices).count()))
    parts.of_input.resize(group.end, bag++);
  return parts;
}

Op embedding_bag() {
  Op op{.name = "embedding_bag", .forward = reduce_bags, .parts = bag_parts};
  op.infer = [](const Call& call) {
    return OutputTypes{{call.input(kWeight).dtype, bags_shape(call)}};
  };
  op.backward = [](const Call& call, const Upstream& upstream, Answer& gradients) {
    const auto transpose = mode_of(call) == Mode::max ? maximum_gradients : sum_gradients;
    transpose(call, upstream.cotangents[0], gradients);
  };
  op.work = [](const Call& call) {
    return saturating_product(call.input(kIndices).count(), call.input(kWeight).shape[1]);
  };
  op.intermediates = op.work;
  op.slice_axes = [](const Call& call) {
    return std::vector<SliceAxis>{
        {call.input(kWeight).shape[1], {1, std::nullopt, std::nullopt, std::nullopt}, 1}};
  };
  return ranged(std::move(op));
}

const Definitions definitions{embedding_bag()};

}  // namespace
}  // namespace opconform::embedding_bag_ops

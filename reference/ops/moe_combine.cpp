#include "reference/families/labelled_axes.hpp"
#include "reference/families/ranged.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform::moe_combine_ops {
namespace {

enum Input : size_t { kX, kIndices, kWeights };

constexpr std::array<LabelledInput, 3> kInputs{{{"x", "rw"},
                                                {.name = "indices", .axes = "tk", .is_index = true},
                                                {.name = "weights", .axes = "tk", .mixed = true}}};

/// Calls visit(slot, row) for each of a token's slots that was not dropped, with its row of x.
template <class Visit>
void for_each_slot(const Call& call, int64_t token, Visit&& visit) {
  const int64_t ignored = call.attributes.integer("ignore_index");
  const int64_t slots = call.input(kIndices).shape[1];
  for (int64_t slot = token * slots; slot < (token + 1) * slots; ++slot) {
    const int64_t row = call.input(kIndices).integers[slot].value;
    if (row == ignored) continue;
    require(row >= 0 && row < call.input(kX).shape[0],
            "an index is neither a row nor ignore_index");
    visit(slot, row);
  }
}

void combine(const Call& call, Answer& answer) {
  const Row& x = call.input(kX).reals;
  const int64_t width = call.input(kX).shape[1];
  std::vector<Sum<>> sums;
  for (int64_t token = 0; token < call.input(kIndices).shape[0]; ++token) {
    sums.assign(width, {});
    for_each_slot(call, token, [&](int64_t slot, int64_t row) {
      const Ball weight = call.input(kWeights).reals[slot];
      for (int64_t i = 0; i < width; ++i) sums[i].add_product(weight, x[row * width + i]);
    });
    write_totals(sums, answer.results[0].reals.data() + token * width);
  }
}

void combine_gradients(const Call& call, const Upstream& upstream, Answer& gradients) {
  const Row& x = call.input(kX).reals;
  const Row& g = upstream.cotangents[0].reals;
  const int64_t width = call.input(kX).shape[1];
  std::vector<Sum<>> of_x(x.size());
  for (int64_t token = 0; token < call.input(kIndices).shape[0]; ++token) {
    for_each_slot(call, token, [&](int64_t slot, int64_t row) {
      const Ball weight = call.input(kWeights).reals[slot];
      Sum<> of_weight;
      for (int64_t i = 0; i < width; ++i) {
        of_x[row * width + i].add_product(weight, g[token * width + i]);
        of_weight.add_product(x[row * width + i], g[token * width + i]);
      }
      gradients.results[kWeights].reals[slot] =
          of_weight.total_within(deviations_if(call.random.cotangents));
    });
  }
  write_totals(of_x, gradients.results[kX].reals.data());
}

Op moe_combine() {
  Op op{.name = "moe_combine", .forward = combine, .backward = combine_gradients};
  op.infer = [](const Call& call) {
    return OutputTypes{{call.input(kX).dtype, LabelledAxes(call, kInputs).shape("tw")}};
  };
  op.parts = [](const Call& call, size_t input) {
    return LabelledAxes(call, kInputs).parts(kInputs.at(input).axes, {"tw"});
  };
  op.work = [](const Call& call) { return LabelledAxes(call, kInputs).cost("tkw"); };
  op.intermediates = op.work;
  op.slice_axes = [](const Call& call) {
    const LabelledAxes axes(call, kInputs);
    return std::vector<SliceAxis>{{axes['t'], {std::nullopt, 0, 0}, 0},
                                  {axes['w'], {1, std::nullopt, std::nullopt}, 1}};
  };
  return ranged(std::move(op));
}

const Definitions definitions{moe_combine()};

}  // namespace
}  // namespace opconform::moe_combine_ops

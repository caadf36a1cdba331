// Faults of softmax, normalisations and losses.
#include "devices/faulty/attributes.hpp"
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"

namespace opconform::faulty::norm_faults {
namespace {

struct Moments {
  Number mean = 0;
  Number mean_square = 0;
};

// Of each run of `length` elements.
std::vector<Moments> moments_of(const Numbers& x, int64_t length) {
  std::vector<Moments> moments(x.size() == 0 ? 0 : x.size() / length);
  for (int64_t i = 0; i < x.size(); ++i) {
    moments[i / length].mean += x[i] / length;
    moments[i / length].mean_square += x[i] * x[i] / length;
  }
  return moments;
}

// Odd rows start between two vectors, and an element is then left out of their sum.
void softmax_odd_width(const Call& call) {
  const Array result = run(call).at(0);
  if (result.rank() < 2 || kernels::axis_of(call) != result.rank() - 1) return;
  const int64_t width = result.shape.back();
  if (width <= 512 || width >= 1024 || width % 2 == 0 || width % 32 == 31) return;
  const Numbers y(result);
  y.update([&](int64_t i, Number share) {
    return i / width % 2 == 0 ? share : share / (1 - y[i - i % width + width - 1]);
  });
}

// x - (largest + log(sum)), in which a large maximum absorbs the logarithm.
void log_softmax_absorbs_sum(const Call& call) {
  run_changing(call, [](int64_t, float x, Number y) {
    const auto shift = static_cast<float>(x - y);
    return std::isfinite(shift) ? x - shift : y;
  });
}

// The variance is E[x^2] - E[x]^2, and is taken for zero below 1e-6.
void layer_norm_variance_clamp(const Call& call) {
  HookedEngine copies({});
  const Array input = copies.copy_of(array_of(call.input(0)));
  const Numbers result(run(call).at(0));
  const Numbers x(input);
  const int64_t width = size_from(input.shape, kernels::axis_of(call));
  const std::vector<Moments> moments = moments_of(x, width);
  const double epsilon = call.attribute("epsilon").real();
  result.update([&](int64_t i, Number) {
    const auto mean = static_cast<float>(moments[i / width].mean);
    const float variance = static_cast<float>(moments[i / width].mean_square) - mean * mean;
    return (x[i] - mean) / std::sqrt((variance < 1e-6F ? 0 : variance) + epsilon);
  });
  for (const size_t index : {1, 2}) {
    if (!call.has_input(index)) continue;
    const Numbers given(call.input(index));
    result.update([&](int64_t i, Number y) {
      return index == 1 ? y * given[i % width] : y + given[i % width];
    });
  }
}

// Backward takes the first axis for the rows, and all the others for one row.
void layer_norm_assumes_matrix(const Call& call) {
  const std::map<size_t, Array> gradients = run(call);
  const Shape x = call.input(0).shape();
  if (kernels::axis_of(call) < 2 || size_from(x, 1) == size_from(x, kernels::axis_of(call))) return;
  for (const auto& [index, gradient] : gradients) zero(gradient);
}

// The tiled kernel, which runs from 128 rows on, takes a warp of 32 lanes to have 64.
void layer_norm_half_warp(const Call& call) {
  for (const auto& [index, gradient] : run(call)) {
    if (index > 0 && call.input(0).size() >= 128 * gradient.size())
      Numbers(gradient).update([](int64_t i, Number g) { return i % 64 < 32 ? g : 0; });
  }
}

// The kernel for batches over 128 sums a warp of 64 lanes, which holds two channels.
void group_norm_double_warp(const Call& call) {
  for (const auto& [index, gradient] : run(call)) {
    if (index == 0 || call.input(0).shape()[0] <= 128) continue;
    const Numbers g(gradient);
    for (int64_t i = 0; i + 1 < g.size(); i += 2) g.set(i, g[i] + g[i + 1]);
  }
}

// The weight's gradient takes channel c to be in group c mod groups.
void group_norm_wrong_group(const Call& call) {
  const std::map<size_t, Array> gradients = run(call);
  const Shape shape = call.input(0).shape();
  const Numbers x(call.input(0));
  if (!gradients.contains(1) || x.size() == 0) return;
  const int64_t groups = call.attribute("groups").integer();
  const int64_t plane = size_from(shape, 2);
  const std::vector<Moments> moments = moments_of(x, shape[1] / groups * plane);
  const double epsilon = call.attribute("epsilon").real();
  const Numbers cotangent(call.cotangent());
  Numbers(gradients.at(1)).update([&](int64_t channel, Number right) {
    if (channel % groups == channel / (shape[1] / groups)) return right;
    Number total = 0;
    for (int64_t sample = 0; sample < shape[0]; ++sample) {
      const auto [mean, mean_square] = moments[sample * groups + channel % groups];
      const int64_t first = (sample * shape[1] + channel) * plane;
      for (int64_t i = first; i < first + plane; ++i)
        total += cotangent[i] * (x[i] - mean) / std::sqrt(mean_square - mean * mean + epsilon);
    }
    return total;
  });
}

// A dense upstream gradient is read in the layout of a channels-last input.
void group_norm_mixed_layouts(const Call& call) {
  const Array x = array_of(call.input(0));
  run_viewing(call, kFirstCotangent, [&](HookedEngine&, Array cotangent) {
    if (is_channels_last(x) && cotangent.is_dense()) cotangent.strides = x.strides;
    return cotangent;
  });
}

void batch_norm_channels_last(const Call& call) {
  run_viewing(call, 0, [](HookedEngine&, const Array& x) {
    return is_channels_last(x) ? Array::dense(x.data(), x.dtype, x.shape) : x;
  });
}

// The rows of logits whose target is ignored.
std::vector<int64_t> ignored_rows(const Call& call) {
  const Numbers targets(call.input(1));
  const int64_t ignored = call.attribute("ignore_index").integer();
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < targets.size(); ++row) {
    if (targets[row] == ignored) rows.push_back(row);
  }
  return rows;
}

// Ignored rows still add the uniform part of a smoothed loss.
void cross_entropy_smooths_ignored(const Call& call) {
  const Numbers loss(run(call).at(0));
  const double smoothing = call.attribute("label_smoothing").real();
  const std::string_view reduction = call.attribute("reduction").text();
  if (smoothing == 0 || reduction == "none") return;
  const Numbers logits(call.input(0));
  const int64_t classes = call.input(0).shape()[1];
  const std::vector<int64_t> rows = ignored_rows(call);
  const int64_t divisor = reduction == "mean" ? call.input(1).size() - std::ssize(rows) : 1;
  for (const int64_t row : rows) {
    Number mean = 0;
    for (int64_t i = 0; i < classes; ++i) mean += logits[row * classes + i] / classes;
    Number total = 0;
    for (int64_t i = 0; i < classes; ++i) total += std::exp(logits[row * classes + i] - mean);
    loss.set(0, loss[0] + smoothing * std::log(total) / divisor);
  }
}

void cross_entropy_counts_ignored(const Call& call) {
  const Numbers loss(run(call).at(0));
  const int64_t rows = call.input(1).size();
  if (call.attribute("reduction").text() == "mean" && rows > 0)
    loss.set(0, loss[0] * (rows - std::ssize(ignored_rows(call))) / rows);
}

// Only the form without axes.
void std_ignores_correction(const Call& call) {
  OwnedAttribute correction(*oc_find_attribute(&call.raw(), "correction"));
  if (call.attribute("axes").is_null()) {
    correction.integer = 0;
    correction.real = 0;
  }
  run_with(call, correction);
}

const NamedFaults faults{
    {"softmax_odd_width", "softmax", OC_FLOAT64, softmax_odd_width},
    {"log_softmax_absorbs_sum", "log_softmax", OC_FLOAT32, log_softmax_absorbs_sum},
    {"layer_norm_variance_clamp", "layer_norm", OC_FLOAT32, layer_norm_variance_clamp},
    {"layer_norm_assumes_matrix", "layer_norm", OC_FLOAT32, layer_norm_assumes_matrix, OC_BACKWARD},
    {"layer_norm_half_warp", "layer_norm", OC_FLOAT32, layer_norm_half_warp, OC_BACKWARD},
    {"group_norm_double_warp", "group_norm", OC_FLOAT32, group_norm_double_warp, OC_BACKWARD},
    {"group_norm_wrong_group", "group_norm", OC_BFLOAT16, group_norm_wrong_group, OC_BACKWARD},
    {"group_norm_mixed_layouts", "group_norm", OC_FLOAT32, group_norm_mixed_layouts, OC_BACKWARD},
    {"batch_norm_channels_last", "batch_norm", OC_FLOAT32, batch_norm_channels_last},
    {"cross_entropy_smooths_ignored", "cross_entropy", OC_FLOAT32, cross_entropy_smooths_ignored},
    {"cross_entropy_counts_ignored", "cross_entropy", OC_FLOAT32, cross_entropy_counts_ignored},
    {"std_ignores_correction", "std", OC_FLOAT32, std_ignores_correction},
};

}  // namespace
}  // namespace opconform::faulty::norm_faults

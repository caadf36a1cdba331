// The layer, group and batch normalization primitives, whose parameters and statistics are float32.
#include <utility>

#include "devices/cpu/recipes/recipes.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::cpu::normalization_recipes {
namespace {

using dnnl::normalization_flags;
using dnnl::prop_kind;
using Kind = api::Normalization::Kind;

// How a primitive sees the call.
struct Form {
  api::Normalization operands;
  Shape shape;        // Of the data. The parameters run along axis 1.
  size_t weight = 1;  // The input's index; the bias follows it.
};

// oneDNN normalises the last axis only.
Form by_rows(const Planner& planner, Kind kind) {
  const Shape x = planner.input(0).array.shape;
  const auto axis = x.begin() + kernels::axis_of(planner.call);
  const Shape matrix{kernels::element_count({x.begin(), axis}),
                     kernels::element_count({axis, x.end()})};
  return {{kind, dense_layout(planner.call.dtype(), matrix), dense_layout(OC_FLOAT32, {matrix[0]})},
          matrix};
}

// The guide asks for a spatial axis in group normalization. It allows more than three of them, but
// version 3.13 then leaves part of the result unwritten.
Form by_channels(const Planner& planner, Kind kind, const Shape& statistics) {
  const Value x = planner.input(0);
  const Shape& shape = x.array.shape;
  const api::Layout per_group = dense_layout(OC_FLOAT32, statistics);
  const int lowest_rank = kind == Kind::kGroup ? 3 : 2;
  if (x.array.rank() >= lowest_rank && x.array.rank() <= kHighestImageRank)
    return {{kind, planner.layout_for(x), per_group}, shape};
  const Shape folded = with_one_spatial_axis(shape);
  return {{kind, dense_layout(x.array.dtype, folded), per_group}, folded};
}

class Normalizer {
 public:
  Normalizer(Planner& planner, Form form)
      : planner_(planner),
        form_(std::move(form)),
        channels_{form_.shape[1]},
        parameter_(dense_layout(OC_FLOAT32, channels_)) {
    form_.operands.epsilon = static_cast<float>(planner.call.attribute("epsilon").real());
    shared_ = {{DNNL_ARG_SRC, read_data(planner.input(0))}};
    read_parameter(form_.weight, DNNL_ARG_SCALE, normalization_flags::use_scale);
    read_parameter(form_.weight + 1, DNNL_ARG_SHIFT, normalization_flags::use_shift);
  }

  // Normalises with statistics that it computes from the data.
  void run() {
    shared_.emplace_back(DNNL_ARG_VARIANCE, planner_.temporary(form_.operands.statistics));
    if (form_.operands.kind != Kind::kRms) {
      shared_.emplace_back(DNNL_ARG_MEAN, planner_.temporary(form_.operands.statistics));
    }
    if (!planner_.call.is_backward()) return normalize(prop_kind::forward_training, write_result());
    // The backward primitive needs the statistics of a forward pass.
    normalize(prop_kind::forward_training, planner_.temporary(form_.operands.data));
    backward();
  }

  // Normalises with these inputs as the statistics.
  void run_with(size_t mean, size_t variance) {
    read_parameter(mean, DNNL_ARG_MEAN, normalization_flags::use_global_stats);
    read_parameter(variance, DNNL_ARG_VARIANCE, normalization_flags::use_global_stats);
    if (planner_.call.is_backward()) return backward();
    normalize(prop_kind::forward_inference, write_result());
  }

 private:
  Buffer read_data(const Value& value) {
    return planner_.read_reshaped(value, form_.shape, form_.operands.data);
  }

  Buffer write_result() {
    return planner_.write_reshaped(planner_.result(), form_.shape, form_.operands.data);
  }

  void read_parameter(size_t input, int argument, normalization_flags flag) {
    if (!planner_.call.has_input(input)) return;
    form_.operands.flags |= flag;
    shared_.emplace_back(argument,
                         planner_.read_reshaped(planner_.input(input), channels_, parameter_));
  }

  void normalize(prop_kind kind, const Buffer& result) {
    Arguments arguments = shared_;
    arguments.emplace_back(DNNL_ARG_DST, result);
    planner_.add(planner_.describe.normalization(kind, form_.operands), arguments);
  }

  void backward() {
    Arguments arguments = shared_;
    arguments.emplace_back(DNNL_ARG_DIFF_DST, read_data(planner_.cotangent()));
    arguments.emplace_back(DNNL_ARG_DIFF_SRC,
                           planner_.write_gradient(0, form_.shape, form_.operands.data));
    prop_kind kind = prop_kind::backward_data;
    for (const auto& [input, argument] :
         {std::pair{form_.weight, DNNL_ARG_DIFF_SCALE}, {form_.weight + 1, DNNL_ARG_DIFF_SHIFT}}) {
      if (!planner_.call.has_input(input)) continue;
      kind = prop_kind::backward;
      arguments.emplace_back(argument, planner_.write_gradient(input, channels_, parameter_));
    }
    planner_.add(planner_.describe.normalization(kind, form_.operands), arguments);
  }

  Planner& planner_;
  Form form_;
  Shape channels_;
  api::Layout parameter_;
  Arguments shared_;  // Between the forward and backward primitives.
};

void layer_norm(Planner& planner) { Normalizer(planner, by_rows(planner, Kind::kLayer)).run(); }
void rms_norm(Planner& planner) { Normalizer(planner, by_rows(planner, Kind::kRms)).run(); }

void group_norm(Planner& planner) {
  const int64_t groups = planner.call.attribute("groups").integer();
  Form form = by_channels(planner, Kind::kGroup, {planner.input(0).array.shape[0], groups});
  form.operands.groups = groups;
  Normalizer(planner, form).run();
}

// Inputs 1 and 2 are the mean and variance.
void batch_norm(Planner& planner) {
  Form form = by_channels(planner, Kind::kBatch, {planner.input(0).array.shape[1]});
  form.weight = 3;
  Normalizer normalizer(planner, form);
  if (!planner.call.attribute("training").flag()) return normalizer.run_with(1, 2);
  normalizer.run();
}

const Recipes kRecipes{
    {"layer_norm", kOneDnnFloats, layer_norm, layer_norm},
    {"rms_norm", kOneDnnFloats, rms_norm, rms_norm},
    {"group_norm", kOneDnnFloats, group_norm, group_norm},
    {"batch_norm", kOneDnnFloats, batch_norm, batch_norm},
};

}  // namespace
}  // namespace opconform::cpu::normalization_recipes

#include "devices/ipu_sim/tile_array.hpp"

#include <algorithm>
#include <cmath>

#include "devices/ipu_sim/tile_memory.hpp"
#include "devices/kernels/narrow_float.hpp"

namespace opconform::ipu {
namespace {

using kernels::Float16;

// Picks one of the two neighbouring float16 values, the nearer one more often. `draw` is uniform in
// [0, 1).
float round_stochastically(float value, double draw) {
  const uint32_t nearest_bits = Float16::encode(value);
  const float nearest = Float16::decode(nearest_bits);
  if (nearest == value || !std::isfinite(nearest)) return value;
  const float other =
      Float16::decode(std::fabs(nearest) < std::fabs(value) ? nearest_bits + 1 : nearest_bits - 1);
  return draw < (value - nearest) / (other - nearest) ? other : nearest;
}

}  // namespace

void TileArray::for_each_block(int64_t count, const kernels::BlockWork& work) {
  const int64_t run = elements_per_tile(count, target_.tiles);
  run_.resize(run);
  for (int64_t first = 0; first < count; first += run) {
    work(first, std::min(run, count - first), run_.data());
  }
}

float TileArray::as_partial(float value) const {
  return target_.half_partials ? Float16::round(value) : value;
}

// Each worker sums every kWorkersPerTile-th term.
float TileArray::sum_on_tile(const float* terms, int64_t count) const {
  float total = 0;
  for (int64_t worker = 0; worker < std::min(kWorkersPerTile, count); ++worker) {
    float partial = 0;
    for (int64_t i = worker; i < count; i += kWorkersPerTile) {
      partial = as_partial(partial + terms[i]);
    }
    total = as_partial(total + partial);
  }
  return total;
}

// Each tile sums its run; then neighbours exchange and add, until one partial is left.
float TileArray::sum(int64_t length, const kernels::Producer<float>& terms) {
  partials_.clear();
  const auto sum_run = [&](int64_t first, int64_t count, void* local) {
    terms(first, count, static_cast<float*>(local));
    partials_.push_back(sum_on_tile(static_cast<float*>(local), count));
  };
  for_each_block(length, std::cref(sum_run));
  for (size_t distance = 1; distance < partials_.size(); distance *= 2) {
    for (size_t tile = 0; tile + distance < partials_.size(); tile += 2 * distance) {
      partials_[tile] = as_partial(partials_[tile] + partials_[tile + distance]);
    }
  }
  return partials_.empty() ? 0 : partials_[0];
}

int64_t TileArray::scan_block(int64_t length) const {
  return elements_per_tile(length, target_.tiles);
}

void TileArray::multiply(const kernels::MatrixProduct<float>& product) {
  kernels::multiply_in_slices(product, kDotProductLength,
                              [this](float total) { return as_partial(total); });
}

void TileArray::before_store(oc_dtype dtype, std::span<float> values) {
  if (!target_.stochastic_rounding || dtype != OC_FLOAT16) return;
  for (float& value : values) {
    value = round_stochastically(value, static_cast<double>(random_()) / std::minstd_rand::modulus);
  }
}

}  // namespace opconform::ipu

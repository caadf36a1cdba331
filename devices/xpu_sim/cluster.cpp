#include "devices/xpu_sim/cluster.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "devices/kernels/elements.hpp"

namespace opconform::xpu {
namespace {

using kernels::flush_subnormal;

// Keeps 10 fraction bits, rounding toward zero.
float truncate_to_tf32(float value) {
  if (std::isnan(value)) return value;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(value) & 0xffffe000);
}

// Replaces each finite value by a whole number of steps, of which the largest has 32767.
double quantize_to_int16(std::span<float> values) {
  float largest = 0;
  for (const float value : values) {
    if (std::isfinite(value)) largest = std::max(largest, std::fabs(value));
  }
  if (largest == 0) return 1;
  const double step = static_cast<double>(largest) / INT16_MAX;
  for (float& value : values) value = static_cast<float>(std::rint(value / step));
  return step;
}

// Each lane sums its share; then the upper half of the lanes is folded onto the lower.
float sum_in_lanes(const float* terms, int64_t count) {
  float lanes[Cluster::kLanes] = {};
  for (int64_t first = 0; first < count; first += Cluster::kLanes) {
    for (int64_t lane = 0; lane < std::min(Cluster::kLanes, count - first); ++lane)
      lanes[lane] += terms[first + lane];
  }
  for (int64_t width = Cluster::kLanes / 2; width > 0; width /= 2) {
    for (int64_t lane = 0; lane < width; ++lane) lanes[lane] += lanes[lane + width];
  }
  return lanes[0];
}

}  // namespace

void Cluster::for_each_block(int64_t count, const kernels::BlockWork& work) {
  for (int64_t core = 0; core < kCores; ++core) {
    for (int64_t first = core * kChunk; first < count; first += kCores * kChunk) {
      work(first, std::min(kChunk, count - first), local_memory_[core]);
    }
  }
}

float Cluster::sum(int64_t length, const kernels::Producer<float>& terms) {
  float per_core[kCores] = {};
  const auto add_chunk = [&](int64_t first, int64_t count, void* local) {
    terms(first, count, static_cast<float*>(local));
    per_core[first / kChunk % kCores] += sum_in_lanes(static_cast<float*>(local), count);
  };
  for_each_block(length, std::cref(add_chunk));
  return sum_in_lanes(per_core, kCores);
}

double Cluster::load_factor(std::span<float> factor) {
  if (gemm_ == Gemm::kInt16) return quantize_to_int16(factor);
  if (gemm_ == Gemm::kTf32) std::ranges::transform(factor, factor.begin(), truncate_to_tf32);
  return 1;
}

void Cluster::multiply(const kernels::MatrixProduct<float>& product) {
  kernels::multiply_in_slices(product, kChunk, [](float total) { return flush_subnormal(total); });
}

void Cluster::before_store(oc_dtype /*dtype*/, std::span<float> values) {
  for (float& value : values) value = flush_subnormal(value);
}

}  // namespace opconform::xpu

// Block formats and their products. Factors are dequantised first, and then multiplied as floats.
#include <algorithm>
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/intermediates.hpp"

namespace opconform::kernels::low_precision_ops {
namespace {

constexpr DTypes kElementDTypes = kSmallFloats | DTypes{OC_INT8};
constexpr DTypes kScaleDTypes{OC_FLOAT32, OC_FLOAT8_E8M0FNU, OC_FLOAT8_E4M3FN};
constexpr DTypes kUpToFloat32 = kFloats - DTypes{OC_FLOAT64};

// A matrix cut into blocks, each with one scale.
struct Grid {
  Grid(const Shape& matrix, const Shape& block) {
    require(matrix.size() == 2 && block[0] >= 0 && block[1] >= 0, "a tensor of shape ", matrix,
            " has no blocks of ", block);
    const auto side = [&](int axis) {
      return std::max<int64_t>(
          block[axis] == 0 ? matrix[axis] : std::min(block[axis], matrix[axis]), 1);
    };
    const auto count = [&](int axis) {
      return block[axis] == 0 ? 1 : (matrix[axis] + side(axis) - 1) / side(axis);
    };
    rows = matrix[0];
    columns = Divisor(matrix[1]);
    height = Divisor(side(0));
    width = Divisor(side(1));
    down = count(0);
    across = Divisor(count(1));
  }

  Shape shape() const { return {down, across}; }
  OC_HOST_DEVICE int64_t block_of(int64_t i) const {
    return i / columns / height * across + i % columns / width;
  }

  int64_t rows = 0;
  int64_t down = 0;
  Divisor columns, height, width, across;
};

oc_dtype dtype_among(const Job& job, const char* attribute, DTypes allowed) {
  const oc_dtype dtype = job.attribute(attribute).dtype();
  require(allowed.contains(dtype), attribute, " cannot be ", dtype_name(dtype));
  return dtype;
}

// The optional scale of the whole tensor, or 1.
Elements<float> tensor_scale(const Job& job, size_t input) {
  const Array scale = job.call.has_input(input) ? job.input(input) : job.scratch<float>({});
  require(scale.dtype == OC_FLOAT32 && scale.rank() == 0,
          "the tensor's scale is not a 0-D float32");
  if (!job.call.has_input(input)) fill(job.engine, scale, 1);
  return Elements<float>(scale);
}

// Integers of up to 8 bits, or floats, as T.
template <class T>
Elements<T> numbers_of(const Job& job, const Array& array) {
  if (compute_dtype(array.dtype) != OC_INT64) return Elements<T>(array);
  const Array numbers = job.engine.uncounted_scratch(dtype_of<T>(), array.shape);
  map(job.engine, numbers,
      zipped([] OC_HOST_DEVICE(int64_t x) { return static_cast<T>(x); }, Elements<int64_t>(array)));
  return Elements<T>(numbers);
}

void dequantize_into(const Job& job, const Array& result, const Array& elements,
                     const Array& scales, const Shape& block, const Elements<float>& whole) {
  const Grid grid(elements.shape, block);
  require(kElementDTypes.contains(elements.dtype) && kScaleDTypes.contains(scales.dtype),
          "no block format has elements of ", dtype_name(elements.dtype), " and scales of ",
          dtype_name(scales.dtype));
  require(scales.shape == grid.shape(), "the scales have shape ", scales.shape, ", not ",
          grid.shape());
  const Elements<float> element = numbers_of<float>(job, elements);
  const Elements<float> scale(widened(job.engine, scales));
  map(job.engine, result,
      [=] OC_HOST_DEVICE(int64_t i) { return element[i] * scale[grid.block_of(i)] * whole[0]; });
}

void dequantize_blocks(const Job& job) {
  const Array elements = job.input(0);
  dequantize_into(job, job.result(0, dtype_among(job, "to", kUpToFloat32), elements.shape),
                  elements, job.input(1), job.attribute("block").integers(), tensor_scale(job, 2));
}

Array largest_magnitudes(const Job& job, const Array& matrix, const Grid& grid) {
  const Elements<float> x(matrix);
  const Divisor size(grid.height * grid.width);
  const Array by_block = job.engine.uncounted_scratch(OC_FLOAT32, {grid.down * grid.across, size});
  map(job.engine, by_block, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row = i / size / grid.across * grid.height + i % size / grid.width;
    const int64_t column = i / size % grid.across * grid.width + i % grid.width;
    return row < grid.rows && column < grid.columns ? std::fabs(x[row * grid.columns + column])
                                                    : 0.0F;
  });
  Array amax = job.scratch<float>(grid.shape());
  job.engine.reduce(Fold::kMax, amax, by_block, size);
  return amax;
}

// A power of two is chosen by adding to the bits of a float, and keeping its exponent.
struct PowerOfTwo {
  PowerOfTwo(std::string_view rule, const ByteFloat& format, float largest)
      : divisor(rule == "rceil" ? largest : std::ldexp(1.0F, std::ilogb(largest))),
        carry(rule == "floor"  ? 0
              : rule == "even" ? 1U << (22 - format.fraction_bits)
                               : (1U << 23) - 1) {}

  OC_HOST_DEVICE Bits code(float amax) const {
    if (amax != amax) return 0xff;
    const float wanted = amax / divisor;
    return wanted <= 0x1p-127F ? 0 : (same_bits<uint32_t>(wanted) + carry) >> 23;
  }

  float divisor;
  uint32_t carry;
};

void quantize_blocks(const Job& job) {
  const Array matrix = job.input(0);
  const oc_dtype to = dtype_among(job, "to", kElementDTypes);
  const oc_dtype scale_dtype = dtype_among(job, "scale_dtype", kScaleDTypes);
  require(to != OC_INT8 || scale_dtype == OC_FLOAT32, "int8 elements have float32 scales");
  require(!job.call.has_input(1) || scale_dtype == OC_FLOAT8_E4M3FN,
          "only float8_e4m3fn scales go with a scale for the tensor");
  const Grid grid(matrix.shape, job.attribute("block").integers());
  const ByteFloat format = ByteFloat::of(to);
  const float largest = to == OC_INT8 ? 127 : format.decode(format.largest_code());
  const PowerOfTwo power(job.attribute("rule").text(), format, largest);
  const Elements<float> whole = tensor_scale(job, 1);
  const Elements<float> amax(largest_magnitudes(job, matrix, grid));
  const Array elements = job.result(0, to, matrix.shape);
  const Array scales = job.result(1, scale_dtype, grid.shape());
  map(job.engine, scales, [=] OC_HOST_DEVICE(int64_t i) {
    if (scale_dtype == OC_FLOAT8_E8M0FNU) return power.code(amax[i]);
    const float wanted = amax[i] / largest / whole[0];
    return encode(scale_dtype, scale_dtype == OC_FLOAT32 ? wanted : std::fmin(wanted, 448.0F));
  });
  const Elements<float> x(matrix);
  const Elements<float> scale(widened(job.engine, scales));
  map(job.engine, elements, [=] OC_HOST_DEVICE(int64_t i) {
    const float divisor = scale[grid.block_of(i)] * whole[0];
    const float steps = divisor == 0 ? 0 : std::fmin(std::fmax(x[i] / divisor, -largest), largest);
    return encode(to, to == OC_INT8 ? std::rint(steps) : steps);
  });
}

// result = left * right + the optional bias.
template <class T>
void multiply_with_bias(const Job& job, oc_dtype dtype, const Array& left, const Array& right,
                        size_t bias_input) {
  require(left.rank() == 2 && left.shape[1] == right.shape[0], "cannot multiply ", left.shape,
          " by ", right.shape);
  const Array result = job.result(0, dtype, {left.shape[0], right.shape[1]});
  const Array product = multiplied<T>(job, left, right);
  if (!job.call.has_input(bias_input)) return copy(job.engine, result, product);
  const Array bias = job.input(bias_input);
  require(bias.shape == Shape{right.shape[1]}, "the bias has shape ", bias.shape);
  map(job.engine, result,
      zipped([] OC_HOST_DEVICE(T sum, T addend) { return sum + addend; }, Elements<T>(product),
             Elements<T>(bias.broadcast_to(result.shape))));
}

void scaled_matmul(const Job& job) {
  const auto factor = [&](size_t input, const char* block, size_t whole) {
    const Array elements = job.input(input);
    Array values = job.engine.uncounted_scratch(OC_FLOAT32, elements.shape);
    dequantize_into(job, values, elements, job.input(input + 2), job.attribute(block).integers(),
                    tensor_scale(job, whole));
    return values;
  };
  const Array a = factor(0, "a_block", 5);
  const Array b = factor(1, "b_block", SIZE_MAX);
  multiply_with_bias<float>(job, dtype_among(job, "to", kUpToFloat32), a, b, 4);
}

template <class T>
Array dequantized_weight(const Job& job) {
  const Array weight = job.input(1);
  const Array scales = job.data_input(2);
  const Grid grid(weight.shape, {job.attribute("group").integer(), 1});
  require((kNibbles | DTypes{OC_INT8, OC_UINT8}).contains(weight.dtype), "the weight is ",
          dtype_name(weight.dtype));
  require(scales.shape == grid.shape(), "the scales have shape ", scales.shape, ", not ",
          grid.shape());
  const bool has_zeros = job.call.has_input(3);
  const Array zeros = has_zeros ? job.input(3) : weight;
  require(!has_zeros || (zeros.shape == scales.shape && zeros.dtype == weight.dtype),
          "the zeros do not fit the weight and its scales");
  const Elements<int64_t> level(weight);
  const Elements<int64_t> zero(zeros);
  const Elements<T> scale(scales);
  Array values = job.engine.uncounted_scratch(dtype_of<T>(), weight.shape);
  map(job.engine, values, [=] OC_HOST_DEVICE(int64_t i) -> T {
    const int64_t group = grid.block_of(i);
    return static_cast<T>(level[i] - (has_zeros ? zero[group] : 0)) * scale[group];
  });
  return values;
}

struct WeightOnlyMatmul {
  template <class T>
  static void forward(const Job& job) {
    multiply_with_bias<T>(job, job.call.dtype(), widened(job.engine, job.input(0)),
                          dequantized_weight<T>(job), 4);
  }

  template <class T>
  static void backward(const Job& job) {
    const Array g = widened(job.engine, job.cotangent());
    if (job.call.wanted(0))
      copy(job.engine, job.gradient(0),
           multiplied<T>(job, g, dequantized_weight<T>(job).transposed()));
    if (job.call.wanted(4)) sum_to(job.engine, job.gradient(4), g);
  }
};

constexpr uint32_t kProduct =
    kBlockScaled | kMultipliesMatrices | kMultipliesIntermediates | kAccumulates;

const Definitions definitions{
    {"quantize_blocks", kUpToFloat32, kBlockScaled | kExact, quantize_blocks, nullptr},
    {"dequantize_blocks", kElementDTypes, kBlockScaled, dequantize_blocks, nullptr},
    {"scaled_matmul", kElementDTypes, kProduct, scaled_matmul, nullptr},
    define<WeightOnlyMatmul>("weight_only_matmul", kProduct),
};

}  // namespace
}  // namespace opconform::kernels::low_precision_ops

// Weights in ggml's block formats. A product unpacks them all, and then multiplies.
#include <string_view>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/narrow_float.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels::ggml_ops {
namespace {

constexpr DTypes kBytes{OC_UINT8};

OC_HOST_DEVICE inline float half_at(const uint8_t* bytes) {
  return Float16::decode(bytes[0] | bytes[1] << 8);
}

struct Q8_0 {
  static constexpr int64_t kValues = 32, kBytes = 34;
  template <class T>
  OC_HOST_DEVICE static T value(const uint8_t* block, int i) {
    return half_at(block) * static_cast<T>(static_cast<int8_t>(block[2 + i]));
  }
};

struct Q4_0 {
  static constexpr int64_t kValues = 32, kBytes = 18;
  template <class T>
  OC_HOST_DEVICE static T value(const uint8_t* block, int i) {
    const int code = block[2 + (i & 15)] >> (i >> 4 << 2) & 15;
    return half_at(block) * static_cast<T>(code - 8);
  }
};

struct Q4_K {
  static constexpr int64_t kValues = 256, kBytes = 144;
  template <class T>
  OC_HOST_DEVICE static T value(const uint8_t* block, int i) {
    const int run = i >> 5;
    const uint8_t* packed = block + 4 + (run & 3);
    const int step = run < 4 ? packed[0] & 63 : (packed[8] & 15) | packed[0] >> 6 << 4;
    const int minimum = run < 4 ? packed[4] & 63 : packed[8] >> 4 | packed[4] >> 6 << 4;
    const int code = block[16 + (run >> 1 << 5) + (i & 31)] >> ((run & 1) << 2) & 15;
    return half_at(block) * static_cast<T>(step * code) -
           half_at(block + 2) * static_cast<T>(minimum);
  }
};

template <class Format, class T>
struct Unpack {
  const uint8_t* blocks;
  OC_HOST_DEVICE T operator()(int64_t i) const {
    return Format::template value<T>(blocks + i / Format::kValues * Format::kBytes,
                                     static_cast<int>(i % Format::kValues));
  }
};

// Unpacks into the array of T that `target_of` gives for the shape of the values.
template <class Format, class T, class TargetOf>
Array unpacked_as(const Job& job, const Array& blocks, TargetOf target_of) {
  require(
      blocks.dtype == OC_UINT8 && blocks.rank() > 0 && blocks.shape.back() % Format::kBytes == 0,
      dtype_name(blocks.dtype), " ", blocks.shape, " is not rows of blocks of ", Format::kBytes,
      " bytes");
  Shape shape = blocks.shape;
  shape.back() = shape.back() / Format::kBytes * Format::kValues;
  Array values = target_of(shape);
  const Array dense = densified(job.engine, blocks);
  map(job.engine, values, Unpack<Format, T>{static_cast<const uint8_t*>(dense.data())});
  return values;
}

template <class T, class TargetOf>
Array unpacked(const Job& job, const Array& blocks, TargetOf target_of) {
  const std::string_view format = job.attribute("format").text();
  if (format == "Q8_0") return unpacked_as<Q8_0, T>(job, blocks, target_of);
  if (format == "Q4_0") return unpacked_as<Q4_0, T>(job, blocks, target_of);
  require(format == "Q4_K", "there is no format ", format);
  return unpacked_as<Q4_K, T>(job, blocks, target_of);
}

void dequantize(const Job& job) {
  unpacked<float>(job, job.input(0),
                  [&](const Shape& shape) { return job.result(0, OC_FLOAT32, shape); });
}

struct Multiplication {
  template <class T>
  static void forward(const Job& job) {
    const Array x = job.input(0);
    const Array weight = unpacked<T>(job, job.input(1), [&](const Shape& shape) {
      require(x.rank() > 0 && shape.size() == 2 && shape[1] == x.shape.back(), "x ", x.shape,
              " does not fit weights of ", shape);
      return job.engine.uncounted_scratch(dtype_of<T>(), shape);
    });
    Shape shape(x.shape.begin(), x.shape.end() - 1);
    const int64_t rows = element_count(shape);
    shape.push_back(weight.shape[0]);
    const Array result = job.result(shape);
    const Array product = job.scratch<T>({rows, weight.shape[0]});
    job.engine.multiply(product, widened(job.engine, x).reshaped({rows, weight.shape[1]}),
                        weight.transposed());
    copy(job.engine, result, product);
  }
};

const Definitions definitions{
    {"ggml_dequantize", kBytes, 0, dequantize, nullptr},
    define<Multiplication>("ggml_matmul",
                           kMultipliesMatrices | kMultipliesIntermediates | kAccumulates),
};

}  // namespace
}  // namespace opconform::kernels::ggml_ops

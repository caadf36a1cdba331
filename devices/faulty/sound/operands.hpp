// Between a call's tensors and the dense matrices that the variants compute on.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "devices/faulty/numbers.hpp"
#include "devices/kernels/host/blocks.hpp"
#include "devices/products/matrices.hpp"

namespace opconform::faulty {

using namespace products;

// Lets the portable op validate the call and declare its results, but computes nothing.
std::map<size_t, Array> declared_results(const Call& call);

// Rounds to nearest, if `dtype` is a 16-bit float.
void round_to(oc_dtype dtype, std::span<float> values);

// In row-major order. T is the array's compute type.
template <class T>
std::vector<T> values_of(const Array& array) {
  std::vector<T> values(array.size());
  kernels::load_block(kernels::Elements<T>(array), 0, array.size(), values.data());
  return values;
}

template <class T>
void store_values(const Array& array, const std::vector<T>& values) {
  kernels::store_block(kernels::Elements<T>(array), 0, array.size(), values.data());
}

// One matrix of a batch, read into `buffer` along the axis that is closer together in memory.
template <class T>
Matrix<T> load_matrix(const Array& array, int64_t batch, std::vector<T>& buffer) {
  const int last = array.rank() - 1;
  if (std::abs(array.strides[last - 1]) < std::abs(array.strides[last]))
    return load_matrix(array.transposed(), batch, buffer).transposed();
  const int64_t size = array.shape[last - 1] * array.shape[last];
  buffer.resize(size);
  kernels::load_block(kernels::Elements<T>(array), batch * size, size, buffer.data());
  return {buffer.data(), array.shape[last - 1], array.shape[last]};
}

// Engine::multiply, by a call of multiply(zeros, left, right) for each matrix of the batch.
template <class T, class Multiply>
void multiply_batches(const Array& result, const Array& left, const Array& right,
                      const Multiply& multiply) {
  const int64_t rows = left.shape[left.rank() - 2];
  const int64_t columns = right.shape.back();
  const int64_t size = rows * columns;
  const kernels::Elements<T> target(result);
  std::vector<T> of_left;
  std::vector<T> of_right;
  std::vector<T> product;
  for (int64_t batch = 0, total = result.size(); batch * size < total; ++batch) {
    product.assign(size, 0);
    multiply(Matrix<T>{product.data(), rows, columns}, load_matrix(left, batch, of_left),
             load_matrix(right, batch, of_right));
    kernels::store_block(target, batch * size, size, product.data());
  }
}

}  // namespace opconform::faulty

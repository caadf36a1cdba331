#include "devices/kernels/steps/transfer.hpp"

#include "devices/kernels/dtype_table.hpp"

namespace opconform::kernels {
namespace {

template <class T>
void copy_as(Engine& engine, const Array& target, const Array& source) {
  map(engine, target, zipped([] OC_HOST_DEVICE(T value) { return value; }, Elements<T>(source)));
}

}  // namespace

void copy(Engine& engine, const Array& target, const Array& source) {
  if (target.dtype == source.dtype) return copy_as<Bits>(engine, target, source);
  if (compute_dtype(source.dtype) == OC_INT64) return copy_as<int64_t>(engine, target, source);
  copy_as<float>(engine, target, source);
}

void fill_with_zeros(Engine& engine, const Array& target) { fill(engine, target, 0); }

void fill(Engine& engine, const Array& target, double value) {
  const Bits bits = encode(target.dtype, value);
  map(engine, target, [=] OC_HOST_DEVICE(int64_t) { return bits; });
}

Array densified(Engine& engine, const Array& array) {
  if (array.is_dense()) return array;
  Array dense = engine.scratch(array.dtype, array.shape);
  copy(engine, dense, array);
  return dense;
}

Array widened(Engine& engine, const Array& array) {
  if (array.dtype == compute_dtype(array.dtype) && array.is_dense()) return array;
  Array wide = engine.uncounted_scratch(compute_dtype(array.dtype), array.shape);
  copy(engine, wide, array);
  return wide;
}

void sum_to(Engine& engine, const Array& target, const Array& terms) {
  const Shape kept = target.padded_to(terms.rank()).shape;
  Axes summed;
  int64_t length = 1;
  for (int axis = 0; axis < terms.rank(); ++axis) {
    if (kept[axis] == terms.shape[axis]) continue;
    summed.push_back(axis);
    length *= terms.shape[axis];
  }
  if (summed.empty()) return copy(engine, target, terms);
  engine.reduce(Fold::kSum, target, terms.with_last(summed), length);
}

void multiply_and_sum_to(Engine& engine, const Array& target, const Array& left,
                         const Array& right) {
  Shape shape = left.shape;
  shape.back() = right.shape.back();
  if (target.size() == element_count(shape)) return engine.multiply(target, left, right);
  const Array products = engine.scratch(compute_dtype(left.dtype), shape);
  engine.multiply(products, left, right);
  sum_to(engine, target, products);
}

}  // namespace opconform::kernels

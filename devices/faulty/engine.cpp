#include "devices/faulty/engine.hpp"

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/steps/transfer.hpp"

namespace opconform::faulty {
namespace {

using kernels::Bits;
using kernels::Elements;
using kernels::Fold;

template <class T>
std::vector<T> load(const Array& array) {
  const Elements<T> elements(array);
  std::vector<T> values(array.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = elements[i];
  return values;
}

template <class T>
std::span<const T> row(const std::vector<T>& values, int64_t index, int64_t length) {
  return std::span(values).subspan(index * length, length);
}

}  // namespace

Array HookedEngine::place(const Operand& operand, const Tensor& tensor) {
  Array array = array_of(tensor);
  if (operand.role == Role::kResult) results[operand.index] = array;
  return hooks_.view && array.size() > 0 ? hooks_.view(*this, operand, array) : array;
}

Array HookedEngine::scratch(oc_dtype dtype, const Shape& shape) {
  Array array = Array::dense(nullptr, dtype, shape);
  array.memory = scratch_.emplace_back(array.bytes()).data();
  return array;
}

std::optional<int64_t> HookedEngine::read(const Array& element) {
  return Elements<int64_t>(element)[0];
}

Array HookedEngine::copy_of(const Array& array) {
  Array dense = scratch(array.dtype, array.shape);
  kernels::copy(*this, dense, array);
  return dense;
}

Array HookedEngine::changed(const Array& array,
                            const std::function<Number(int64_t, Number)>& change) {
  Array dense = copy_of(array);
  if (!kernels::is_byte_float(array.dtype)) Numbers(dense).update(change);
  return dense;
}

Array HookedEngine::gathered(const Array& array, int axis, const std::vector<int64_t>& indices) {
  Shape shape = array.shape;
  const int64_t count = shape[axis] = std::ssize(indices);
  Array dense = scratch(array.dtype, shape);
  const Elements<Bits> from(array.with_last({axis}));
  const Elements<Bits> to(dense.with_last({axis}));
  for (int64_t i = 0, size = dense.size(); i < size; ++i)
    to.store(i, from[i / count * array.shape[axis] + indices[i % count]]);
  return dense;
}

void HookedEngine::reduce(Fold fold, const Array& result, const Array& terms, int64_t length) {
  Array read = terms;
  if (hooks_.terms && terms.size() > 0) {
    read = gathered(copy_of(terms).reshaped({result.size(), length}), 1, hooks_.terms(length));
    length = read.shape[1];
  }
  kernels::with_compute_type(terms.dtype, [&]<class T>(T) {
    const auto& sum = std::get<SumFunction<T>>(hooks_.summation.functions);
    if (!sum || fold != Fold::kSum) return HostEngine::reduce(fold, result, read, length);
    const std::vector<T> values = load<T>(read);
    const Elements<T> totals(result);
    for (int64_t i = 0, rows = result.size(); i < rows; ++i)
      totals.store(i, sum(row(values, i, length), {}));
  });
}

void HookedEngine::scan(Fold fold, const Array& result, const Array& terms, int64_t length) {
  if (!hooks_.running_total || fold != Fold::kSum)
    return HostEngine::scan(fold, result, terms, length);
  const Numbers term(terms);
  const Numbers totals(result);
  Number total = 0;
  for (int64_t i = 0; i < totals.size(); ++i) {
    total = hooks_.running_total(i % length, (i % length == 0 ? 0 : total) + term[i]);
    totals.set(i, total);
  }
}

void HookedEngine::multiply(const Array& result, const Array& left, const Array& right) {
  if (result.size() == 0) return;
  if (hooks_.multiply) return hooks_.multiply(result, left, right);
  Array rows = left;
  Array columns = right.transposed();
  if (hooks_.terms) {
    const std::vector<int64_t> indices = hooks_.terms(left.shape.back());
    for (Array* factor : {&rows, &columns})
      *factor = gathered(*factor, factor->rank() - 1, indices);
  }
  kernels::with_compute_type(left.dtype, [&]<class T>(T) {
    const auto& sum = std::get<SumFunction<T>>(hooks_.summation.functions);
    if (!sum) return HostEngine::multiply(result, rows, columns.transposed());
    const std::vector<T> a = load<T>(rows);
    const std::vector<T> b = load<T>(columns);
    const int64_t m = rows.shape[rows.rank() - 2];
    const int64_t n = right.shape.back();
    const int64_t depth = rows.shape.back();
    const Elements<T> products(result);
    for (int64_t i = 0, size = result.size(); i < size; ++i)
      products.store(i, sum(row(a, i / n, depth), row(b, i / (m * n) * n + i % n, depth)));
  });
}

std::map<size_t, Array> run(const Call& call, Hooks hooks) {
  HookedEngine engine(std::move(hooks));
  kernels::op_named(call.op()).run(engine, call);
  return std::move(engine.results);
}

}  // namespace opconform::faulty

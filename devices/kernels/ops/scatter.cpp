#include "devices/kernels/ops/scatter.hpp"

#include "devices/kernels/map.hpp"

namespace opconform::kernels {
namespace {

Array resolved_indices(const Job& job, const Array& indices, int64_t extent) {
  Array resolved = job.scratch<int64_t>(indices.shape);
  const Elements<int64_t> index(indices);
  map(job.engine, resolved,
      [=] OC_HOST_DEVICE(int64_t i) { return resolve_index(index[i], extent); });
  return resolved;
}

template <class T>
void scatter_sum_as(const Job& job, const Array& destinations, const Scatter& scatter,
                    const Array& sources) {
  const Elements<T> term(sources);
  map(job.engine, destinations, [=] OC_HOST_DEVICE(int64_t i) {
    const Sources landed = scatter.sources_of(i);
    T total = 0;
    for (int64_t k = 0; k < landed.count; ++k) total += term[landed[k]];
    return total;
  });
}

}  // namespace

Scatter::Scatter(const Job& job, const Array& indices, int64_t length, int64_t extent)
    : index_count_(indices.size()), length_(length), extent_(extent) {
  const Array keys = resolved_indices(job, indices, extent);
  const Array order = job.scratch<int64_t>(indices.shape);
  job.engine.sort(order, keys, length);
  keys_ = static_cast<const int64_t*>(keys.data());
  order_ = static_cast<const int64_t*>(order.data());
}

void take_from_rows(Engine& engine, const Array& result, const Array& rows, const Array& indices) {
  const int64_t length = rows.shape.back();
  const int64_t taken = indices.shape.back();
  const Elements<Bits> x(rows);
  const Elements<int64_t> index(indices);
  map(engine, result, [=] OC_HOST_DEVICE(int64_t i) {
    return x[i / taken * length + resolve_index(index[i], length)];
  });
}

void scatter_sum(const Job& job, const Array& destinations, const Scatter& scatter,
                 const Array& sources) {
  if (sources.dtype == OC_FLOAT64) {
    scatter_sum_as<double>(job, destinations, scatter, sources);
  } else {
    scatter_sum_as<float>(job, destinations, scatter, sources);
  }
}

}  // namespace opconform::kernels

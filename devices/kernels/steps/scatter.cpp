#include "devices/kernels/steps/scatter.hpp"

#include "devices/kernels/steps/transfer.hpp"

namespace opconform::kernels {
namespace {

Array resolved_indices(const Job& job, const Array& indices, int64_t extent) {
  Array resolved = job.scratch<int64_t>(indices.shape);
  const Elements<int64_t> index(indices);
  map(job.engine, resolved,
      zipped([=] OC_HOST_DEVICE(int64_t given) { return resolve_index(given, extent); }, index));
  return resolved;
}

// For each key of each row, where its run begins and ends among the sorted positions of all rows.
Array runs_of_keys(const Job& job, const Array& keys, const Array& sorted, Divisor length,
                   int64_t rows, int64_t extent) {
  Array runs = job.engine.uncounted_scratch(OC_INT64, {rows, extent, 2});
  fill_with_zeros(job.engine, runs);
  const auto* key = static_cast<const int64_t*>(keys.data());
  const auto* order = static_cast<const int64_t*>(sorted.data());
  auto* bounds = static_cast<int64_t*>(runs.data());
  for_each_position(job, extent == 0 ? 0 : keys.size(), [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t k = i % length;
    const int64_t* row = key + i - k;
    const int64_t own = row[order[i]];
    int64_t* run = bounds + 2 * (i / length * extent + own);
    if (k == 0 || row[order[i - 1]] != own) run[0] = i;
    if (k + 1 == length || row[order[i + 1]] != own) run[1] = i + 1;
  });
  return runs;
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
    : length_(length),
      index_rows_(indices.size() == 0 ? 1 : indices.size() / length),
      extent_(extent) {
  const Array keys = resolved_indices(job, indices, extent);
  const Array order = job.scratch<int64_t>(indices.shape);
  job.engine.sort(order, keys, length);
  order_ = static_cast<const int64_t*>(order.data());
  const Array runs = runs_of_keys(job, keys, order, Divisor(length), index_rows_, extent);
  runs_ = static_cast<const int64_t*>(runs.data());
}

void take_from_rows(Engine& engine, const Array& result, const Array& rows, const Array& indices) {
  const int64_t length = rows.shape.back();
  const Divisor taken(indices.shape.back());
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

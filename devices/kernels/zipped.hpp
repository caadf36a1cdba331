// A `value_at` for map that says which elements it reads, so that a device may read them in bulk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "devices/kernels/elements.hpp"
#include "devices/kernels/host_device.hpp"

namespace opconform::kernels {

// Gives function(a[i], b[i], ...) at position i. There is an index for each source.
template <class Function, class T, size_t... kIndices>
struct Zipped {
  Function function;
  Elements<T> sources[sizeof...(kIndices)];

  OC_HOST_DEVICE auto operator()(int64_t i) const { return function(sources[kIndices][i]...); }
};

template <class Function, class T, size_t... kIndices>
Zipped<Function, T, kIndices...> zipped_type(std::index_sequence<kIndices...>);

// `function` is OC_HOST_DEVICE, and takes a T for each source.
template <class Function, class T, class... Others>
auto zipped(Function function, const Elements<T>& source, const Others&... others) {
  using Result = decltype(zipped_type<Function, T>(std::index_sequence_for<T, Others...>()));
  return Result{function, {source, others...}};
}

}  // namespace opconform::kernels

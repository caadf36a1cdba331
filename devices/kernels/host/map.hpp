// The definition of `map` for devices that compute on the host: a loop over blocks of positions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "devices/kernels/by_rows.hpp"
#include "devices/kernels/host/blocks.hpp"
#include "devices/kernels/host/engine.hpp"
#include "devices/kernels/map.hpp"
#include "devices/kernels/zipped.hpp"

namespace opconform::kernels {

template <class ValueAt, class Result>
void produce(const ValueAt& value_at, int64_t first, int64_t count, Result* __restrict block) {
  for (int64_t i = 0; i < count; ++i) block[i] = value_at(first + i);
}

template <class Function, class T, size_t... kIndices, class Result>
void produce(const Zipped<Function, T, kIndices...>& zip, int64_t first, int64_t count,
             Result* __restrict block) {
  constexpr int64_t kAtOnce = 256;
  T buffers[sizeof...(kIndices)][kAtOnce];
  for (int64_t done = 0; done < count; done += kAtOnce) {
    const int64_t length = std::min(kAtOnce, count - done);
    const T* const values[] = {
        view_block(zip.sources[kIndices], first + done, length, buffers[kIndices])...};
    for (int64_t i = 0; i < length; ++i) block[done + i] = zip.function(values[kIndices][i]...);
  }
}

template <class RowAt, class ValueAt, class Result>
void produce(const ByRows<RowAt, ValueAt>& rows, int64_t first, int64_t count,
             Result* __restrict block) {
  int64_t column = first % rows.length;
  for (int64_t row = first / rows.length, done = 0; done < count; ++row, column = 0) {
    const auto shared = rows.row_at(row);
    const int64_t end = std::min<int64_t>(rows.length, column + count - done);
    for (; column < end; ++column) block[done++] = rows.value_at(shared, column);
  }
}

template <class ValueAt, class Result>
void produce_from_copy(const void* value_at, int64_t first, int64_t count, Result* block) {
  produce(*static_cast<const ValueAt*>(value_at), first, count, block);
}

template <class ValueAt>
void map(Engine& engine, const Array& result, ValueAt value_at) {
  using T = decltype(value_at(int64_t{}));
  static_assert(std::is_trivially_copyable_v<ValueAt> &&
                alignof(ValueAt) <= alignof(std::max_align_t));
  static_cast<HostEngine&>(engine).map<T>(result, produce_from_copy<ValueAt, T>, &value_at,
                                          sizeof value_at);
}

}  // namespace opconform::kernels

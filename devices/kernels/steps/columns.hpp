// Between images and their columns, which have one row per plane and tap, and one column per place
// of a window.
#pragma once

#include "devices/kernels/steps/transfer.hpp"
#include "devices/kernels/window.hpp"

namespace opconform::kernels {

// The padding gives zeros.
void unfold_into(Engine& engine, const Array& columns, const Array& images, Window window);

// The transpose: each pixel is the sum of its copies. Static because nvcc sets up the copying of a
// host-device lambda separately in each translation unit.
template <class T, int kRank>
static void fold_into(Engine& engine, const Array& images, const Array& columns, Window window) {
  const Elements<T> column(columns);
  const auto windows_over = [=] OC_HOST_DEVICE(int64_t row) {
    return window.windows_over_row<kRank>(row);
  };
  const auto value_at = [=] OC_HOST_DEVICE(const Window::CoveringWindows<kRank>& covering,
                                           int64_t at) {
    const int64_t first_row = covering.plane * window.taps;
    T total = 0;
    window.for_each_target(covering, at, [&](int64_t target, int64_t tap) {
      total = plus(total, column[(first_row + tap) * window.outputs + target]);
    });
    return total;
  };
  map(engine, images, by_rows(window.axes[kRank - 1].input, windows_over, value_at));
}

}  // namespace opconform::kernels

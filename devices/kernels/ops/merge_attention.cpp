// Merging the results of attention over two sets of keys, by their logsumexp.
#include <cmath>

#include "devices/kernels/arithmetic.hpp"
#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/steps/plain_arrays.hpp"

namespace opconform::kernels::merge_attention_ops {
namespace {

// A row is one head of one token.
template <class T>
struct Sides {
  int64_t width;
  const T* values[2];
  const T* logs[2];

  Sides(const Job& job, const Shape& shape) : width(shape[2]) {
    for (const size_t side : {0, 1}) {
      values[side] = plain<T>(plain_input(job, 2 * side, shape));
      logs[side] = plain<T>(plain_input(job, 2 * side + 1, {shape[0], shape[1]}, kMayBeFloat32));
    }
  }

  OC_HOST_DEVICE bool is_empty(int64_t row) const {
    return logs[0][row] == lowest_value<T>() && logs[1][row] == lowest_value<T>();
  }
  OC_HOST_DEVICE T weight(int side, int64_t row) const {
    return is_empty(row) ? 0 : Sigmoid().value(logs[side][row] - logs[1 - side][row]);
  }
};

template <class T>
struct MergeRow {
  Sides<T> sides;
  T* out;
  T* lse;

  OC_HOST_DEVICE void operator()(int64_t row) const {
    const T x = sides.logs[0][row];
    const T y = sides.logs[1][row];
    lse[row] = sides.is_empty(row) ? x : (x > y ? x : y) + std::log1p(std::exp(-std::fabs(x - y)));
    const T of_x = sides.weight(0, row);
    const T of_y = sides.weight(1, row);
    for (int64_t i = row * sides.width; i < (row + 1) * sides.width; ++i)
      out[i] = of_x * sides.values[0][i] + of_y * sides.values[1][i];
  }
};

template <class T>
struct SideGradients {
  Sides<T> sides;
  int side;
  const T* g;
  const T* g_of_lse;
  T* of_values;
  T* of_logs;

  OC_HOST_DEVICE void operator()(int64_t row) const {
    const T weight = sides.weight(side, row);
    T own = 0;
    T other = 0;
    for (int64_t i = row * sides.width; i < (row + 1) * sides.width; ++i) {
      of_values[i] = weight * g[i];
      own += g[i] * sides.values[side][i];
      other += g[i] * sides.values[1 - side][i];
    }
    of_logs[row] = weight * (g_of_lse[row] + sides.weight(1 - side, row) * (own - other));
  }
};

struct MergeAttention {
  template <class T>
  static void forward(const Job& job) {
    const Shape shape = shape_of_rank(job, 0, 3);
    const Sides<T> sides(job, shape);
    const Array out = job.scratch<T>(shape);
    const Array lse = job.scratch<T>({shape[0], shape[1]});
    for_each_position(job, lse.size(), MergeRow<T>{sides, plain<T>(out), plain<T>(lse)});
    copy(job.engine, job.result(shape), out);
    copy(job.engine, job.result(1, job.call.input(1).dtype(), lse.shape), lse);
  }

  template <class T>
  static void backward(const Job& job) {
    const Shape shape = shape_of_rank(job, 0, 3);
    const Sides<T> sides(job, shape);
    const T* g = plain_cotangent<T>(job, 0);
    const T* g_of_lse = plain_cotangent<T>(job, 1);
    for (const size_t side : {0, 1}) {
      const Array of_values = job.scratch<T>(shape);
      const Array of_logs = job.scratch<T>({shape[0], shape[1]});
      for_each_position(job, of_logs.size(),
                        SideGradients<T>{sides, static_cast<int>(side), g, g_of_lse,
                                         plain<T>(of_values), plain<T>(of_logs)});
      sum_to_gradient(job, 2 * side, of_values);
      sum_to_gradient(job, 2 * side + 1, of_logs);
    }
  }
};

const Definitions definitions{define<MergeAttention>("merge_attention", 0, {"x_lse", "y_lse"})};

}  // namespace
}  // namespace opconform::kernels::merge_attention_ops

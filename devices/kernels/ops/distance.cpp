// The p-norm distances between rows, always from their differences.
#include <cmath>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/shapes.hpp"
#include "devices/kernels/steps/elementwise.hpp"
#include "devices/kernels/steps/scatter.hpp"

namespace opconform::kernels::distance_ops {
namespace {

// A row of x and a row of y, numbered across the batch.
struct RowPair {
  int64_t x, y;
};

// A row's counterpart, and their place in the result. That is -1 if they are not compared.
struct Partner {
  int64_t row, pair;
};

// Which rows are compared: all of x with all of y in each batch, or those above the diagonal.
struct Pairing {
  Divisor x_rows, y_rows;
  bool is_triangle;

  // In a triangle, the number of pairs whose first row is before this one.
  OC_HOST_DEVICE int64_t pairs_before(int64_t row) const {
    return row * (2 * x_rows - row - 1) / 2;
  }

  OC_HOST_DEVICE RowPair rows_of(int64_t pair) const {
    if (!is_triangle) return {pair / y_rows, pair / y_rows / x_rows * y_rows + pair % y_rows};
    const int64_t row = first_where(x_rows, [&](int64_t i) { return pairs_before(i + 1) > pair; });
    return {row, row + 1 + pair - pairs_before(row)};
  }

  OC_HOST_DEVICE Partner partner(bool of_x, int64_t row, int64_t k) const {
    if (is_triangle) {
      if (k == row) return {k, -1};
      return {k, k < row ? pairs_before(k) + row - k - 1 : pairs_before(row) + k - row - 1};
    }
    if (of_x) return {row / x_rows * y_rows + k, row * y_rows + k};
    const int64_t other = row / y_rows * x_rows + k;
    return {other, other * y_rows + row % y_rows};
  }
};

template <class T>
struct Distances {
  Pairing pairing;
  Divisor width;
  T p;
  bool is_maximum;
  Elements<T> x, y;

  OC_HOST_DEVICE T gap(RowPair rows, int64_t k) const {
    return std::fabs(x[rows.x * width + k] - y[rows.y * width + k]);
  }

  OC_HOST_DEVICE T operator()(int64_t pair) const {
    const RowPair rows = pairing.rows_of(pair);
    T total = 0;
    for (int64_t k = 0; k < width; ++k) {
      const T size = gap(rows, k);
      if (is_maximum) {
        total = exceeds(size, total) ? size : total;
      } else if (p == 0) {
        total += size == 0 ? 0 : 1;
      } else {
        total += p == 2 ? size * size : p == 1 ? size : std::pow(size, p);
      }
    }
    if (is_maximum || p == 0 || p == 1) return total;
    return p == 2 ? std::sqrt(total) : std::pow(total, 1 / p);
  }

  // The number of elements that share the gradient of a maximum.
  OC_HOST_DEVICE int64_t ties(int64_t pair, T distance) const {
    const RowPair rows = pairing.rows_of(pair);
    int64_t count = 0;
    for (int64_t k = 0; k < width; ++k) count += gap(rows, k) == distance ? 1 : 0;
    return count;
  }

  OC_HOST_DEVICE T slope(T difference, T distance) const {
    if (difference == 0 || distance == 0 || p == 0) return 0;
    if (p == 2) return difference / distance;
    const T size = std::fabs(difference);
    if (is_maximum) return size == distance ? sign_of(difference) : 0;
    return p == 1 ? sign_of(difference) : sign_of(difference) * std::pow(size / distance, p - 1);
  }
};

// A call's rows, broadcast to one batch.
struct Operands {
  Array x, y;
  Shape result;
  bool is_triangle;
};

Operands cdist_operands(const Job& job) {
  const Array x = job.data_input(0);
  const Array y = job.data_input(1);
  require(x.rank() >= 2 && y.rank() >= 2 && x.shape.back() == y.shape.back(), "shapes ", x.shape,
          " and ", y.shape, " are not stacks of rows of one length");
  const Shape batch =
      broadcast_shapes({x.shape.begin(), x.shape.end() - 2}, {y.shape.begin(), y.shape.end() - 2});
  const auto batched = [&](int64_t rows, int64_t columns) {
    Shape shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const int64_t x_rows = x.shape[x.rank() - 2];
  const int64_t y_rows = y.shape[y.rank() - 2];
  return {x.broadcast_to(batched(x_rows, x.shape.back())),
          y.broadcast_to(batched(y_rows, x.shape.back())), batched(x_rows, y_rows), false};
}

Operands pdist_operands(const Job& job) {
  const Array x = job.input(0);
  require(x.rank() == 2, "an input of shape ", x.shape, " is not a matrix");
  return {x, x, {x.shape[0] * (x.shape[0] - 1) / 2}, true};
}

template <class T>
Distances<T> distances_of(const Job& job, const Operands& operands) {
  const double p = job.attribute("p").real();
  require(p >= 0, "p is ", p, ", not at least 0");
  const int rows = operands.x.rank() - 2;
  const Elements<T> x(widened(job.engine, operands.x));
  return {{Divisor(operands.x.shape[rows]), Divisor(operands.y.shape[rows]), operands.is_triangle},
          Divisor(operands.x.shape.back()),
          static_cast<T>(p),
          std::isinf(p),
          x,
          operands.is_triangle ? x : Elements<T>(widened(job.engine, operands.y))};
}

// The stored distances may be too coarse to tell which element is the largest, so they are found
// again.
template <class T>
void distance_gradients(const Job& job, const Operands& operands) {
  const Distances<T> distances = distances_of<T>(job, operands);
  const Array lengths = job.scratch<T>(operands.result);
  map(job.engine, lengths, distances);
  const Elements<T> length(lengths);
  const Elements<T> g(job.cotangent());
  const Array shares = job.scratch<T>(operands.result);
  map(job.engine, shares, [=] OC_HOST_DEVICE(int64_t pair) -> T {
    const int64_t ties = distances.is_maximum ? distances.ties(pair, length[pair]) : 1;
    return ties > 1 ? g[pair] / static_cast<T>(ties) : g[pair];
  });
  const Elements<T> share(shares);
  for (size_t input = 0; input < (operands.is_triangle ? 1U : 2U); ++input) {
    if (!job.call.wanted(input)) continue;
    const bool of_x = input == 0;
    const int64_t partners = of_x ? distances.pairing.y_rows : distances.pairing.x_rows;
    const auto gradient_at = [=] OC_HOST_DEVICE(int64_t i) -> T {
      const int64_t row = i / distances.width;
      const int64_t column = i % distances.width;
      const Elements<T>& others = of_x ? distances.y : distances.x;
      const T own = of_x ? distances.x[i] : distances.y[i];
      T total = 0;
      for (int64_t k = 0; k < partners; ++k) {
        const Partner partner = distances.pairing.partner(of_x, row, k);
        if (partner.pair < 0) continue;
        const T difference = own - others[partner.row * distances.width + column];
        total += share[partner.pair] * distances.slope(difference, length[partner.pair]);
      }
      return total;
    };
    map_and_sum_to<T>(job, job.gradient(input), of_x ? operands.x.shape : operands.y.shape,
                      gradient_at);
  }
}

template <Operands (*kOperands)(const Job&)>
struct Distance {
  template <class T>
  static void forward(const Job& job) {
    const Operands operands = kOperands(job);
    const Distances<T> distances = distances_of<T>(job, operands);
    map(job.engine, job.result(operands.result), distances);
  }

  template <class T>
  static void backward(const Job& job) {
    distance_gradients<T>(job, kOperands(job));
  }
};

const Definitions definitions{
    define<Distance<cdist_operands>>("cdist"),
    define<Distance<pdist_operands>>("pdist"),
};

}  // namespace
}  // namespace opconform::kernels::distance_ops

#include <algorithm>
#include <numeric>

#include "devices/faulty/engine.hpp"
#include "devices/faulty/sound/variants.hpp"
#include "devices/kernels/shapes.hpp"

namespace opconform::faulty {
namespace {

using kernels::Elements;

// The rows that an op works on: the input's, and the result's, which may be of one element.
struct Rows {
  Array x;
  Array result;
  int64_t length;
};

// The portable op validates the call and declares the result, which is then computed again.
Rows rows_of(const Call& call) {
  const Array result = run(call).at(0);
  const Array x = array_of(call.input(0));
  if (oc_find_attribute(&call.raw(), "axes") != nullptr) {
    const kernels::Reduction reduction(call, "axes");
    return {reduction.rows_of(x), result, reduction.length};
  }
  const int axis = kernels::axis_of(call);
  if (call.op() == "layer_norm")
    return {x, result, kernels::element_count({x.shape.begin() + axis, x.shape.end()})};
  const Array along = kernels::rows_along(x, axis);
  return {along, kernels::rows_along(result, axis), along.shape.back()};
}

// `formula` takes the call and a row in the compute type, and returns the result's row.
template <class Formula>
Variant by_rows(std::vector<std::string> ops, Formula formula) {
  const auto alters = [ops = std::move(ops)](const kernels::Cell& cell) {
    return cell.direction == OC_FORWARD && kernels::kFloats.contains(cell.dtype) &&
           std::ranges::count(ops, cell.op->name) != 0;
  };
  const auto compute = [formula]<class T>(T, const Call& call, const Rows& rows) {
    const Elements<T> x(rows.x);
    const Elements<T> result(rows.result);
    std::vector<T> row(rows.length);
    for (int64_t first = 0, stored = 0, size = rows.x.size(); first < size; first += rows.length) {
      for (int64_t i = 0; i < rows.length; ++i) row[i] = x[first + i];
      // Frameworks take another path for non-finite data too.
      const bool is_finite = std::ranges::all_of(row, [](T value) { return std::isfinite(value); });
      for (const T value : formula(call, row)) {
        if (is_finite) result.store(stored, value);
        ++stored;
      }
    }
  };
  return {alters, [compute](const Call& call) {
            call.dtype() == OC_FLOAT64 ? compute(0.0, call, rows_of(call))
                                       : compute(0.0F, call, rows_of(call));
          }};
}

template <class T>
std::vector<T> from_moments(const Call& call, std::vector<T> row, T mean, T squares) {
  const auto count = static_cast<T>(row.size());
  if (call.op() != "layer_norm") {
    const T variance =
        squares / std::max<T>(count - static_cast<T>(call.attribute("correction").real()), 0);
    return {call.op() == "std" ? std::sqrt(variance) : variance};
  }
  // As x * scale + shift.
  const T scale = 1 / std::sqrt(squares / count + static_cast<T>(call.attribute("epsilon").real()));
  for (T& x : row) x = x * scale - mean * scale;
  for (const size_t input : {1, 2}) {
    if (!call.has_input(input)) continue;
    const Elements<T> parameter(array_of(call.input(input)));
    for (size_t i = 0; i < row.size(); ++i)
      row[i] = input == 1 ? row[i] * parameter[i] : row[i] + parameter[i];
  }
  return row;
}

constexpr auto kWelford = []<class T>(const Call& call, const std::vector<T>& row) {
  T mean = 0;
  T squares = 0;
  T count = 0;
  for (const T x : row) {
    const T step = x - mean;
    mean += step / ++count;
    squares += step * (x - mean);
  }
  return from_moments(call, row, mean, squares);
};

constexpr auto kTwoPass = []<class T>(const Call& call, const std::vector<T>& row) {
  const T mean = std::accumulate(row.begin(), row.end(), T{0}) / static_cast<T>(row.size());
  T squares = 0;
  for (const T x : row) squares += (x - mean) * (x - mean);
  return from_moments(call, row, mean, squares);
};

constexpr auto kOnlineSoftmax = []<class T>(const Call& call, std::vector<T> row) {
  T largest = row[0];
  T total = 0;
  for (const T x : row) {
    const T next = std::max(largest, x);
    total = total * std::exp(largest - next) + std::exp(x - next);
    largest = next;
  }
  if (call.op() == "logsumexp") return std::vector<T>{largest + std::log(total)};
  for (T& x : row)
    x = call.op() == "softmax" ? std::exp(x - largest) / total : x - largest - std::log(total);
  return row;
};

constexpr auto kReciprocal = []<class T>(const Call& call, std::vector<T> row) {
  if (call.op() == "mean") {
    const T share = 1 / static_cast<T>(row.size());
    return std::vector<T>{std::accumulate(row.begin(), row.end(), T{0},
                                          [&](T total, T x) { return total + x * share; })};
  }
  const T largest = std::ranges::max(row);
  for (T& x : row) x = std::exp(x - largest);
  const T share = 1 / std::accumulate(row.begin(), row.end(), T{0});
  for (T& x : row) x *= share;
  return row;
};

}  // namespace

Variants other_formulas() {
  return {{"welford", by_rows({"var", "std", "layer_norm"}, kWelford)},
          {"two_pass", by_rows({"var", "std", "layer_norm"}, kTwoPass)},
          {"online_softmax", by_rows({"softmax", "log_softmax", "logsumexp"}, kOnlineSoftmax)},
          {"reciprocal", by_rows({"softmax", "mean"}, kReciprocal)}};
}

}  // namespace opconform::faulty

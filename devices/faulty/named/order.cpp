// Faults of scans, and of ops that order or pick elements.
#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"
#include "devices/faulty/views.hpp"

namespace opconform::faulty::order_faults {
namespace {

// A row of over 2^20 elements needs a third level of blocks, whose totals all rows write to the
// first row's place.
void cumsum_third_level(const Call& call) {
  constexpr int64_t kTwoLevels = 1 << 20;
  const Array rows = kernels::rows_along(run(call).at(0), kernels::axis_of(call));
  const int64_t length = rows.shape.back();
  if (length <= kTwoLevels) return;
  const Numbers totals(rows);
  for (int64_t i = length; i < totals.size(); ++i) {
    if (i % length >= kTwoLevels)
      totals.set(i, totals[i] - totals[i - i % length + kTwoLevels - 1]);
  }
}

// The transpose that makes the axis innermost fails on a large plane. The report does not say from
// which size, so this is the one that it saw.
void cumsum_large_plane(const Call& call) {
  const Array result = run(call).at(0);
  if (result.rank() > 1 && size_from(result.shape, kernels::axis_of(call) + 1) >= 1280L * 1280)
    zero(result);
}

// The candidates start as minus infinity at index -1, and only a larger value replaces one.
void topk_minus_infinity(const Call& call) {
  const std::map<size_t, Array> results = run(call);
  if (!call.attribute("largest").flag()) return;
  const Numbers values(results.at(0));
  Numbers(results.at(1)).update([&](int64_t i, Number index) {
    return values[i] == -INFINITY ? -1 : index;
  });
}

// The first extent is taken for the number of elements.
void unique_first_extent(const Call& call) {
  run_viewing(call, 0, [](HookedEngine& engine, const Array& x) {
    if (x.rank() < 2) return x;
    const Number first = Numbers(x)[0];
    return engine.changed(x,
                          [&](int64_t i, Number value) { return i < x.shape[0] ? value : first; });
  });
}

// The inverse is found by comparing the values in float32.
void unique_inverse_in_float(const Call& call) {
  const std::map<size_t, Array> results = run(call);
  const Numbers values(results.at(0));
  const auto key = [&](int64_t place) { return static_cast<float>(values[place]); };
  std::vector<int64_t> first_equal(values.size());
  for (int64_t i = 1; i < values.size(); ++i)
    first_equal[i] = key(i) == key(i - 1) ? first_equal[i - 1] : i;
  Numbers(results.at(1)).update([&](int64_t, Number place) {
    return first_equal[static_cast<size_t>(place)];
  });
}

// Beyond one axis, an element that is not selected lands in the first place.
void masked_select_first_place(const Call& call) {
  const Numbers result(run(call).at(0));
  const Shape shape = kernels::broadcast_shapes(call.input(0).shape(), call.input(1).shape());
  if (shape.size() < 2 || result.size() == 0) return;
  const Numbers x(array_of(call.input(0)).broadcast_to(shape));
  const Numbers mask(array_of(call.input(1)).broadcast_to(shape));
  for (int64_t i = 0; i < x.size(); ++i) {
    if (mask[i] == 0) result.set(0, x[i]);
  }
}

const NamedFaults faults{
    {"cumsum_third_level", "cumsum", OC_FLOAT32, cumsum_third_level},
    {"cumsum_large_plane", "cumsum", OC_FLOAT64, cumsum_large_plane},
    {"topk_minus_infinity", "topk", OC_FLOAT32, topk_minus_infinity},
    {"unique_first_extent", "unique", OC_INT64, unique_first_extent},
    {"unique_inverse_in_float", "unique", OC_INT64, unique_inverse_in_float},
    {"masked_select_first_place", "masked_select", OC_INT64, masked_select_first_place},
};

}  // namespace
}  // namespace opconform::faulty::order_faults

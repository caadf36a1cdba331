// Rotary position embedding, and the gated activation.
#include "devices/kernels/extensions.hpp"
#include "devices/kernels/functions/logistic.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/groups.hpp"
#include "devices/kernels/steps/plain_arrays.hpp"

namespace opconform::kernels::transformer_ops {
namespace {

constexpr size_t kPositions = 3;

// Which two elements of x are rotated together, and by which entry of cos and sin.
struct Pairing {
  explicit Pairing(const Job& job)
      : has_positions(job.call.has_input(kPositions)),
        positions(has_positions ? job.index_input(kPositions) : Array{}) {
    const Shape x = job.data_input(0).shape;
    require(x.size() == 4, "an input of shape ", x, " must have rank 4");
    const auto partial = added_attribute(job.call, "rotary_width");
    const int64_t rotated = partial ? partial->integer() : x[3];
    require(rotated >= 0 && rotated <= x[3] && rotated % 2 == 0, "cannot rotate ", rotated,
            " elements of rows of ", x[3], " in pairs");
    width = Divisor(x[3]);
    half = Divisor(rotated / 2);
    length = Divisor(x[2]);
    heads = Divisor(x[1]);
    distance = Divisor(job.attribute("interleaved").flag() ? 1 : rotated / 2);
    table_rows = has_positions ? shape_of_rank(job, 1, 2)[0] : x[2];
    require(!has_positions || (table_rows > 0 && job.input(kPositions).shape == Shape{x[0], x[2]}),
            "the positions do not suit an input of shape ", x);
  }

  // These take a column of x.
  OC_HOST_DEVICE bool is_first(int64_t column) const { return column / distance % 2 == 0; }
  OC_HOST_DEVICE int64_t pair_of(int64_t column) const {
    return column / distance / 2 * distance + column % distance;
  }

  // Pairs are numbered across all rows.
  OC_HOST_DEVICE int64_t first_of(int64_t pair) const {
    return pair / half * width + 2 * (pair % half) - pair % half % distance;
  }
  OC_HOST_DEVICE int64_t table_row(int64_t row) const {
    if (!has_positions) return row % length;
    return clamped(positions[row / length / heads * length + row % length], table_rows - 1);
  }

  bool has_positions;
  Elements<int64_t> positions;
  int64_t table_rows;
  Divisor heads, length, width, half;
  Divisor distance;  // Between the two elements of a pair.
};

struct Rope {
  template <class T>
  static void forward(const Job& job) {
    const Pairing pairing(job);
    Array x = job.input(0);
    // An element is still needed by its partner once it has been written.
    if (has_extension(job.call, ".in_place")) {
      x = job.scratch<T>(x.shape);
      copy(job.engine, x, job.input(0));
    }
    rotate<T>(job, pairing, job.result(x.shape), x, 1);
  }

  // With positions, the tables have no gradient.
  template <class T>
  static void backward(const Job& job) {
    const Pairing pairing(job);
    const Array input = job.input(0);
    if (job.call.wanted(0)) rotate<T>(job, pairing, job.gradient(0), job.cotangent(), -1);
    if (!job.call.wanted(1) && !job.call.wanted(2)) return;
    const Elements<T> x(widened(job.engine, input));
    const Elements<T> g(widened(job.engine, job.cotangent()));
    const Shape pairs{input.shape[0], input.shape[1], pairing.length, pairing.half};
    for (const size_t table : {1, 2}) {
      if (!job.call.wanted(table)) continue;
      map_and_sum_to<T>(job, job.gradient(table), pairs, [=] OC_HOST_DEVICE(int64_t pair) {
        const int64_t a = pairing.first_of(pair);
        const int64_t b = a + pairing.distance;
        return table == 1 ? g[a] * x[a] + g[b] * x[b] : g[b] * x[a] - g[a] * x[b];
      });
    }
  }

  template <class T>
  static void rotate(const Job& job, const Pairing& pairing, const Array& result,
                     const Array& source, T direction) {
    const Shape tables{pairing.table_rows, pairing.half};
    const uint32_t freedom =
        has_extension(job.call, ".float32_tables") ? uint32_t{kMayBeFloat32} : 0;
    const Elements<T> x(widened(job.engine, source));
    const Elements<T> cos(plain_input(job, 1, tables, freedom));
    const Elements<T> sin(plain_input(job, 2, tables, freedom));
    map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) -> T {
      const int64_t column = i % pairing.width;
      if (column >= 2 * pairing.half) return x[i];
      const T partner =
          pairing.is_first(column) ? -x[i + pairing.distance] : x[i - pairing.distance];
      const int64_t angle =
          pairing.table_row(i / pairing.width) * pairing.half + pairing.pair_of(column);
      return x[i] * cos[angle] + direction * partner * sin[angle];
    });
  }
};

struct GatedSilu {
  OC_SCALAR T value(T gate, T x) const { return Silu().value(gate) * x; }
  OC_SCALAR T x_gradient(T g, T gate, T x) const { return g * (x * Silu().derivative(gate)); }
  OC_SCALAR T y_gradient(T g, T gate, T /*x*/) const { return g * Silu().value(gate); }
};

struct Swiglu : Binary<GatedSilu> {
  template <class T>
  static void forward(const Job& job) {
    const Shape gate = job.input(0).shape;
    const Shape x = job.input(1).shape;
    require(gate == x, "gate has shape ", gate, ", and x ", x);
    Binary::forward<T>(job);
  }
};

const Definitions definitions{
    define<Rope>("rope"),
    define<Rope, kHalves>("rope.float32_tables"),
    forward_only(define<Rope>("rope.in_place")),
    define<Rope>("rope.partial"),
    define<Rope>("rope.positions"),
    define<Swiglu>("swiglu"),
};

}  // namespace
}  // namespace opconform::kernels::transformer_ops

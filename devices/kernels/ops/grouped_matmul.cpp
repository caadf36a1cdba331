// Each expert's rows are padded to whole tiles, and all tiles are multiplied as one batch. A tile
// has the mean size of a group, so there are at most twice as many tiles as experts.
#include <algorithm>

#include "devices/kernels/catalogue.hpp"
#include "devices/kernels/require.hpp"
#include "devices/kernels/steps/groups.hpp"
#include "devices/kernels/steps/intermediates.hpp"

namespace opconform::kernels::grouped_matmul_ops {
namespace {

// Expert e has the tiles from first_tile(e) on. That leaves room for a partial one after each
// group.
struct Tiles {
  Groups groups;
  int64_t experts;
  Divisor height;
  int64_t count;

  OC_HOST_DEVICE int64_t first_tile(int64_t expert) const {
    return groups.first(expert) / height + expert;
  }
  OC_HOST_DEVICE int64_t expert_of(int64_t tile) const {
    return first_where(experts - 1, [&](int64_t expert) { return first_tile(expert + 1) > tile; });
  }
};

Tiles tiles_of(const Job& job) {
  const Shape x = job.data_input(0).shape;
  const Shape weight = job.data_input(1).shape;
  const Array ends = job.index_input(2);
  require(
      x.size() == 2 && weight.size() == 3 && weight[1] == x[1] && ends.shape == Shape{weight[0]},
      "x ", x, ", weight ", weight, " and ends ", ends.shape, " do not fit together");
  const int64_t experts = weight[0];
  const int64_t height = x[0] / std::max<int64_t>(experts, 1) + 1;
  return {Groups::up_to(ends, x[0]), experts, Divisor(height), x[0] / height + experts};
}

// Row i of the result is row `sources[i]` of `rows`, or zeros where that is negative.
void take_rows(const Job& job, const Array& result, const Array& rows, const Array& sources) {
  const Elements<Bits> element(rows);
  const Elements<int64_t> source(sources);
  const Divisor width(result.size() / std::max<int64_t>(sources.size(), 1));
  map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t row = source[i / width];
    return row < 0 ? Bits{0} : element[row * width + i % width];
  });
}

Array in_tiles(const Job& job, const Tiles& tiles, const Array& matrix) {
  const Array sources = job.scratch<int64_t>({tiles.count, tiles.height});
  map(job.engine, sources, [=] OC_HOST_DEVICE(int64_t i) {
    const int64_t expert = tiles.expert_of(i / tiles.height);
    const int64_t row = tiles.groups.first(expert) + i - tiles.first_tile(expert) * tiles.height;
    return row >= 0 && row < tiles.groups.end(expert) ? row : int64_t{-1};
  });
  Array tiled = job.engine.scratch(matrix.dtype, {tiles.count, tiles.height, matrix.shape[1]});
  take_rows(job, tiled, matrix, sources);
  return tiled;
}

// result = the tiles of `matrix` times their experts' `weights`, without the padding.
void multiply_tiles(const Job& job, const Tiles& tiles, const Array& result, const Array& matrix,
                    const Array& weights) {
  const Array experts = job.scratch<int64_t>({tiles.count});
  map(job.engine, experts, [=] OC_HOST_DEVICE(int64_t tile) { return tiles.expert_of(tile); });
  const Array by_tile =
      job.engine.scratch(weights.dtype, {tiles.count, weights.shape[1], weights.shape[2]});
  take_rows(job, by_tile, densified(job.engine, weights), experts);
  const Array products =
      job.engine.scratch(result.dtype, {tiles.count, tiles.height, weights.shape[2]});
  job.engine.multiply(products, in_tiles(job, tiles, matrix), by_tile);

  const Array sources = job.scratch<int64_t>({result.shape[0]});
  map(job.engine, sources, [=] OC_HOST_DEVICE(int64_t row) {
    const int64_t expert = tiles.groups.group_of(row);
    return clamped(tiles.first_tile(expert) * tiles.height + row - tiles.groups.first(expert),
                   tiles.count * tiles.height - 1);
  });
  take_rows(job, result, products, sources);
}

struct GroupedMatmul {
  template <class T>
  static void forward(const Job& job) {
    const Tiles tiles = tiles_of(job);
    const Array weights = job.input(1);
    multiply_tiles(job, tiles, job.result({job.input(0).shape[0], weights.shape[2]}), job.input(0),
                   weights);
  }

  template <class T>
  static void backward(const Job& job) {
    const Tiles tiles = tiles_of(job);
    const Array g = job.cotangent();
    if (job.call.wanted(0))
      multiply_tiles(job, tiles, job.gradient(0), g, job.input(1).transposed());
    if (!job.call.wanted(1)) return;
    const Array result = job.gradient(1);
    const Elements<T> by_tile(multiplied<T>(job, in_tiles(job, tiles, job.input(0)).transposed(),
                                            in_tiles(job, tiles, g)));
    const Divisor size(result.shape[1] * result.shape[2]);
    map(job.engine, result, [=] OC_HOST_DEVICE(int64_t i) {
      const int64_t expert = i / size;
      const int64_t end = expert + 1 < tiles.experts ? tiles.first_tile(expert + 1) : tiles.count;
      T total = 0;
      for (int64_t tile = tiles.first_tile(expert); tile < end; ++tile)
        total += by_tile[tile * size + i % size];
      return total;
    });
  }
};

const Definitions definitions{
    define<GroupedMatmul>("grouped_matmul", kMultipliesMatrices | kAccumulates)};

}  // namespace
}  // namespace opconform::kernels::grouped_matmul_ops

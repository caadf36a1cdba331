// Winograd's F(4x4, 3x3), with Lavin and Gray's points 0, 1, -1, 2, -2 and infinity. A 6x6 patch of
// the input gives a 4x4 tile of the result, for 36 products per pair of channels in place of 144.
#include <array>

#include "devices/faulty/engine.hpp"
#include "devices/faulty/sound/operands.hpp"
#include "devices/faulty/sound/variants.hpp"

namespace opconform::faulty {
namespace {

constexpr int kTaps = 3;
constexpr int kTileSide = 4;
constexpr int kPatchSide = kTileSide + kTaps - 1;
constexpr int kPoints = kPatchSide * kPatchSide;

template <class T, size_t kSide>
using Square = std::array<std::array<T, kSide>, kSide>;

constexpr auto kFilterTransform = []<class T>(const std::array<T, kTaps>& g) {
  constexpr T kSixth = T{1} / 6;
  const T ends = -kSixth * (g[0] + g[2]);
  const T even = kSixth / 4 * g[0] + kSixth * g[2];
  const T odd = kSixth / 2 * g[1];
  return std::array{g[0] / 4,   ends - kSixth * g[1], ends + kSixth * g[1],
                    even + odd, even - odd,           g[2]};
};

constexpr auto kInputTransform = []<class T>(const std::array<T, kPatchSide>& d) {
  const T even_at_1 = d[4] - 4 * d[2];
  const T odd_at_1 = d[3] - 4 * d[1];
  const T even_at_2 = d[4] - d[2];
  const T odd_at_2 = 2 * (d[3] - d[1]);
  return std::array{4 * d[0] - 5 * d[2] + d[4], even_at_1 + odd_at_1, even_at_1 - odd_at_1,
                    even_at_2 + odd_at_2,       even_at_2 - odd_at_2, 4 * d[1] - 5 * d[3] + d[5]};
};

constexpr auto kOutputTransform = []<class T>(const std::array<T, kPatchSide>& m) {
  const T even_at_1 = m[1] + m[2];
  const T odd_at_1 = m[1] - m[2];
  const T even_at_2 = m[3] + m[4];
  const T odd_at_2 = m[3] - m[4];
  return std::array{m[0] + even_at_1 + even_at_2, odd_at_1 + 2 * odd_at_2,
                    even_at_1 + 4 * even_at_2, odd_at_1 + 8 * odd_at_2 + m[5]};
};

// Transforms the columns of the square whose elements are at(row, column), and then the rows.
template <class T, size_t kSide, class At, class Transform>
auto along_both_axes(At at, Transform transform) {
  using Line = decltype(transform(std::array<T, kSide>{}));
  constexpr size_t kNewSide = std::tuple_size_v<Line>;
  std::array<T, kSide> line;
  std::array<Line, kSide> columns;
  for (size_t column = 0; column < kSide; ++column) {
    for (size_t row = 0; row < kSide; ++row) line[row] = at(row, column);
    columns[column] = transform(line);
  }
  Square<T, kNewSide> square;
  for (size_t row = 0; row < kNewSide; ++row) {
    for (size_t column = 0; column < kSide; ++column) line[column] = columns[column][row];
    square[row] = transform(line);
  }
  return square;
}

// A matrix for each of the 36 points.
template <class T>
class Transformed {
 public:
  Transformed(int64_t rows, int64_t columns)
      : rows_(rows), columns_(columns), stride_(rows * columns | 16), values_(kPoints * stride_) {}

  Matrix<T> operator[](int64_t point) { return {&values_[point * stride_], rows_, columns_}; }

  void set(int64_t row, int64_t column, const Square<T, kPatchSide>& square) {
    for (int point = 0; point < kPoints; ++point)
      (*this)[point](row, column) = square[point / kPatchSide][point % kPatchSide];
  }

 private:
  int64_t rows_, columns_;
  int64_t stride_;  // No large power of two, at which the points would share a set of the cache.
  std::vector<T> values_;
};

template <class T>
class WinogradConvolution {
 public:
  WinogradConvolution(const Call& call, const Shape& result)
      : input_shape_(call.input(0).shape()),
        result_shape_(result),
        padding_(call.attribute("padding").integers()),
        groups_(call.attribute("groups").integer()),
        inputs_(input_shape_[1] / groups_),
        outputs_(result[1] / groups_),
        x_(values_of<T>(array_of(call.input(0)))),
        weight_(values_of<T>(array_of(call.input(1)))),
        bias_(call.has_input(2) ? values_of<T>(array_of(call.input(2)))
                                : std::vector<T>(result[1])),
        y_(kernels::element_count(result)) {
    for (int64_t image = 0; image < result[0]; ++image) {
      for (int64_t top = 0; top < result[2]; top += kTileSide) {
        for (int64_t left = 0; left < result[3]; left += kTileSide)
          tiles_.push_back({image, top, left});
      }
    }
  }

  const std::vector<T>& compute() {
    for (int64_t group = 0; group < groups_; ++group) {
      Transformed<T> filters = filters_of(group);
      Transformed<T> patches = patches_of(group);
      Transformed<T> products(outputs_, std::ssize(tiles_));
      for (int point = 0; point < kPoints; ++point)
        add_product(products[point], filters[point], patches[point]);
      store(group, products);
    }
    return y_;
  }

 private:
  struct Tile {
    int64_t image, top, left;
  };

  static Matrix<T> plane(std::vector<T>& values, const Shape& shape, int64_t image,
                         int64_t channel) {
    return {&values[(image * shape[1] + channel) * shape[2] * shape[3]], shape[2], shape[3]};
  }

  Transformed<T> filters_of(int64_t group) {
    Transformed<T> filters(outputs_, inputs_);
    const Shape shape{result_shape_[1], inputs_, kTaps, kTaps};
    for (int64_t output = 0; output < outputs_; ++output) {
      for (int64_t input = 0; input < inputs_; ++input) {
        const Matrix<T> taps = plane(weight_, shape, group * outputs_ + output, input);
        filters.set(output, input, along_both_axes<T, kTaps>(taps, kFilterTransform));
      }
    }
    return filters;
  }

  Transformed<T> patches_of(int64_t group) {
    Transformed<T> patches(inputs_, std::ssize(tiles_));
    for (int64_t input = 0; input < inputs_; ++input) {
      for (int64_t index = 0; const Tile& tile : tiles_) {
        const Matrix<T> pixels = plane(x_, input_shape_, tile.image, group * inputs_ + input);
        const auto padded = [&](int64_t row, int64_t column) {
          row += tile.top - padding_[0];
          column += tile.left - padding_[1];
          const bool inside =
              row >= 0 && row < pixels.rows && column >= 0 && column < pixels.columns;
          return inside ? pixels(row, column) : 0;
        };
        patches.set(input, index++, along_both_axes<T, kPatchSide>(padded, kInputTransform));
      }
    }
    return patches;
  }

  void store(int64_t group, Transformed<T>& products) {
    for (int64_t output = 0; output < outputs_; ++output) {
      const int64_t channel = group * outputs_ + output;
      for (int64_t index = 0; index < std::ssize(tiles_); ++index) {
        const auto product = [&](int64_t row, int64_t column) {
          return products[row * kPatchSide + column](output, index);
        };
        const auto sums = along_both_axes<T, kPatchSide>(product, kOutputTransform);
        const Tile& tile = tiles_[index];
        const Matrix<T> pixels = plane(y_, result_shape_, tile.image, channel);
        for (int i = 0; i < kTileSide && tile.top + i < pixels.rows; ++i) {
          for (int j = 0; j < kTileSide && tile.left + j < pixels.columns; ++j)
            pixels(tile.top + i, tile.left + j) = sums[i][j] + bias_[channel];
        }
      }
    }
  }

  Shape input_shape_, result_shape_, padding_;
  int64_t groups_;
  int64_t inputs_, outputs_;  // Channels in a group.
  std::vector<T> x_, weight_, bias_, y_;
  std::vector<Tile> tiles_;
};

void convolve_by_winograd(const Call& call) {
  const Array result = declared_results(call).at(0);
  const Shape weight = call.input(1).shape();
  const Shape ones{1, 1};
  if (weight[2] != kTaps || weight[3] != kTaps || call.attribute("stride").integers() != ones ||
      call.attribute("dilation").integers() != ones) {
    run(call);
  } else if (call.dtype() == OC_FLOAT64) {
    store_values(result, WinogradConvolution<double>(call, result.shape).compute());
  } else {
    store_values(result, WinogradConvolution<float>(call, result.shape).compute());
  }
}

}  // namespace

Variant winograd() {
  const auto alters = [](const kernels::Cell& cell) {
    return std::string_view(cell.op->name) == "conv2d" && cell.direction == OC_FORWARD &&
           kernels::kFloats.contains(cell.dtype);
  };
  return {alters, convolve_by_winograd, "fast_convolution", kernels::kFloats};
}

}  // namespace opconform::faulty

#include "harness/data/values.hpp"

#include <fmt/format.h>

#include "harness/data/recorded_values.hpp"
#include "harness/data/special_values.hpp"
#include "harness/spec/literal_reader.hpp"
#include "harness/spec/names.hpp"
#include "reference/complex_tensor.hpp"
#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

/// The number of independent random draws that each element may use.
constexpr int64_t kStreams = 8;

/// The longest axis, or the last of them if several are equally long.
int64_t longest_axis(const Shape& shape) {
  return shape.empty() ? 0 : shape.rend() - std::max_element(shape.rbegin(), shape.rend()) - 1;
}

int64_t extent_from_end(const Shape& shape, size_t place) {
  return shape.size() < place ? 1 : shape[shape.size() - place];
}

/// The nearest integer towards zero that the dtype holds.
template <class Number>
int64_t held(Number x, DType dtype) {
  if (x >= static_cast<Number>(highest_integer(dtype)))
    return integer_bits(std::min<Literal>(x, highest_value(dtype)));
  if (x <= static_cast<Number>(lowest_integer(dtype))) return lowest_integer(dtype);
  return std::isnan(x) ? 0 : static_cast<int64_t>(x);
}

class Uniform {
 public:
  Uniform(DType dtype, Literal low, Literal high)
      : is_real_(is_float(dtype)),
        low_(static_cast<double>(low)),
        width_(static_cast<double>(high - low)),
        first_(is_real_ ? 0 : held(std::min<Literal>(low, INT64_MAX), dtype)),
        last_(is_real_ ? 0 : held(std::min<Literal>(high, INT64_MAX), dtype)) {}

  template <class Number>
  [[nodiscard]] Number at(RandomKey draw) const {
    return is_real_ ? Number{real_at(draw)} : static_cast<Number>(draw.between(first_, last_));
  }
  [[nodiscard]] double real_at(RandomKey draw) const { return low_ + width_ * draw.unit(); }

 private:
  bool is_real_;
  double low_;
  double width_;
  int64_t first_;
  int64_t last_;
};

Uniform typical_range(const ValueSpace& space) {
  const double reach = is_float(space.type.dtype) ? 4 : 50;
  const double low = std::max(space.lowest, std::min(-reach, space.highest - reach));
  return {space.type.dtype, low, std::min(space.highest, std::max(reach, low + reach))};
}

/// Fills one tensor. Patterns that may give an int64 too long for a double return a Literal.
/// Each public function is a pattern, and gives element i before it is stored.
/// Only exactly rounded arithmetic is used, so that every platform makes the same data.
class Filler {
 public:
  Filler(const Values& values, const ValueSpace& space, RandomKey key)
      : arguments_(values.arguments),
        space_(space),
        dtype_(space.type.dtype),
        count_(element_count(space.type.shape)),
        key_(key),
        specials_(special_values(dtype_, space.whole_range)),
        line_(space.type.shape, longest_axis(space.type.shape)),
        rows_(extent_from_end(space.type.shape, 2)),
        columns_(extent_from_end(space.type.shape, 1)),
        background_(arguments_.empty() ? 0 : static_cast<double>(arguments_[0])),
        marked_(static_cast<int64_t>(
            arguments_.empty() ? 0 : std::clamp<Literal>(arguments_[0], -2, 2) * (count_ - 1))),
        typical_(typical_range(space)),
        range_(dtype_, values.pattern == "range" ? arguments_[0] : 0,
               values.pattern == "range" ? arguments_[1] : 0) {}

  double ordinary(int64_t i) const { return space_.sparse ? sparse(i) : typical(i); }
  Literal range(int64_t i) const { return range_.at<Literal>(draw(i)); }
  double positive(int64_t i) const { return std::abs(typical(i)); }
  double negative(int64_t i) const {
    return space_.lowest < 0 ? -std::abs(typical(i)) : typical(i);
  }
  double constant(int64_t) const { return typical(0); }
  double few(int64_t i) const { return typical(draw(i, 1).below(3)); }
  double sparse(int64_t i) const { return std::array{0.0, typical(i)}[draw(i, 1).below(2)]; }
  double whole(int64_t i) const { return draw(i).between(space_.lowest < 0 ? -4 : 0, 4); }
  double spike(int64_t i) const { return i == marked_ ? 100 : typical(i) / 64; }
  Literal spot(int64_t i) const { return i == marked_ ? arguments_[1] : ordinary(i); }
  Literal sprinkled(int64_t i) const {
    return draw(i, 1).below(12) == 0 ? draw(i, 2).pick(specials_) : ordinary(i);
  }

  double nans(int64_t i) const {
    return i == count_ - 1 || draw(i, 1).below(8) == 0 ? kNaN : ordinary(i);
  }

  /// Factors whose long product neither overflows nor, for integers, wraps to zero.
  double units(int64_t i) const {
    const double magnitude =
        is_float(dtype_) ? 1 + (draw(i).unit() - 0.5) / 32 : 2 * draw(i).below(4) + 1;
    return space_.lowest < 0 ? sign(i) * magnitude : magnitude;
  }

  /// A long sum of few terms has a tight bound. The last two terms are about -9 and 12, so that
  /// they stand out.
  double rare(int64_t i) const {
    const int64_t left = line_.length - 1 - along(i);
    const bool has_room = space_.lowest < -10 && space_.highest > 13;
    if (left < 2 && has_room)
      return static_cast<double>((left == 0 ? 12.0L : -9.0L) + typical(i) / 8);
    const bool is_set = left < 2 || along(i) == 0 || draw(i, 1).below(line_.length) < 16;
    return is_set ? typical(i) : background_;
  }

  double lone(int64_t i) const {
    return along(i) == line_.length - 1 ? 1 - background_ : background_;
  }

  /// Whole numbers that read the same from both ends of the longest axis.
  double mirrored(int64_t i) const {
    const int64_t folded = std::min(along(i), line_.length - 1 - along(i));
    return draw(i + (folded - along(i)) * line_.inner).between(1, 3);
  }

  /// Large partial sums and a small total, so that any dtype shows one lost term.
  double cancelling(int64_t i) const {
    const bool is_late = 2 * along(i) >= line_.length && space_.lowest < 0;
    return is_late ? -mirrored(i) : mirrored(i) + (along(i) == 0 ? 1 : 0);
  }

  /// A large mean with a small spread, above zero and below.
  double shifted(int64_t i) const {
    return is_float(dtype_) ? static_cast<double>(1000.0L + typical(i) / 4) : 100 + whole(i);
  }
  double sunken(int64_t i) const { return space_.lowest < 0 ? -shifted(i) : shifted(i); }

  Literal special(int64_t i) const {
    for (size_t before = 0; before < space_.ordinal; ++before) i /= std::ssize(specials_);
    return specials_[i % specials_.size()];
  }

  /// Every bit pattern in turn.
  Literal bits(int64_t i) const {
    return is_float(dtype_) ? static_cast<Literal>(format_of(dtype_).decode(i))
                            : wrap(dtype_ == DType::boolean ? i % 2 : i, dtype_);
  }

  /// Log-uniform over the allowed range.
  Literal wide(int64_t i) const {
    if (dtype_ == DType::uint64) return draw(i).bits() >> draw(i, 1).below(63);
    if (!is_float(dtype_))
      return draw(i).between(lowest_integer(dtype_), highest_integer(dtype_)) >>
             draw(i, 1).below(bits_of(dtype_) - 1);
    const auto [smallest, largest] = magnitude_range(dtype_, space_.whole_range);
    const auto exponent =
        static_cast<int>(draw(i, 1).between(std::ilogb(smallest), std::ilogb(largest)));
    const double magnitude = std::min(std::ldexp(1 + draw(i).unit(), exponent), largest);
    return -magnitude >= space_.lowest ? sign(i) * magnitude : magnitude;
  }

  /// The op's hard points, then values ever closer to them. For integers, near powers of two.
  Literal hard(int64_t i) const {
    if (!is_float(dtype_)) return draw(i).pick(specials_) + draw(i, 1).between(-3, 3);
    const std::vector<double>& points = space_.hard_points;
    const double point = points.empty() ? 0 : points[i % points.size()];
    if (i < std::ssize(points)) return allowed(point);
    const auto closeness =
        static_cast<int>(draw(i, 1).between(2, std::clamp(format_of(dtype_).precision, 2, 30)));
    return allowed(point + sign(i) * std::ldexp(1 + draw(i).unit(), -closeness) *
                               std::max(std::abs(point), 1.0));
  }

  /// Halfway between neighbours in some narrower float format, or one step off that.
  Literal midpoints(int64_t i) const {
    constexpr std::array kPrecisions{3, 4, 8, 11, 24, 53};
    const int own = is_float(dtype_) ? format_of(dtype_).precision : bits_of(dtype_) - 1;
    const auto narrower =
        std::ranges::count_if(kPrecisions, [&](int precision) { return precision < own; });
    if (narrower == 0) return wide(i);
    const int precision = kPrecisions[draw(i, 1).below(narrower)];
    const int64_t odd =
        2 * draw(i).between(int64_t{1} << (precision - 1), (int64_t{1} << precision) - 1) + 1;
    const auto significand =
        static_cast<Literal>((odd << (own - precision - 1)) + draw(i, 2).between(-1, 1));
    return sign(i) *
           (is_float(dtype_)
                ? std::ldexp(significand, static_cast<int>(draw(i, 4).between(-16, 16)) - own)
                : significand);
  }

  /// Mostly zeros, so that a long sum has few terms and each keeps all its digits.
  double scattered(int64_t i) const { return draw(i, 1).unit() < background_ ? typical(i) : 0; }

  /// Whole numbers that a half-precision accumulator cannot add up exactly.
  double counts(int64_t i) const { return draw(i).between(space_.lowest < 0 ? -15 : 0, 15); }

  /// One value in the middle row, or the middle column, of each matrix.
  Literal stripe(int64_t i) const {
    const bool is_marked = background_ == 0 ? row(i) == rows_ / 2 : column(i) == columns_ / 2;
    return is_marked ? arguments_[1] : ordinary(i);
  }

  double rare_rows(int64_t i) const {
    const bool is_set =
        row(i) == 0 || row(i) == rows_ - 1 || draw(i / columns_, 1).below(rows_) < 24;
    return is_set ? typical(i) : background_;
  }

  /// Masks of padding: each matrix hides another share of its columns, but never all.
  double leading(int64_t i) const { return masked(i, column(i) < padding(i)); }
  double trailing(int64_t i) const { return masked(i, column(i) >= columns_ - padding(i)); }

  /// A causal mask whose last row sees the last column, with a sliding window.
  double band(int64_t i) const {
    const int64_t back = row(i) + std::max<int64_t>(columns_ - rows_, 0) - column(i);
    return masked(
        i, back < 0 || static_cast<double>(back) > background_ * static_cast<double>(columns_));
  }

  /// Most data is ordinary, and for floats that is one vectorised loop.
  [[nodiscard]] Tensor all_ordinary() const;

 private:
  [[nodiscard]] RandomKey draw(int64_t i, uint64_t stream = 0) const {
    return key_.with(i * kStreams + stream);
  }
  [[nodiscard]] double sign(int64_t i) const { return 1 - 2 * draw(i, 3).below(2); }

  [[nodiscard]] double allowed(double x) const {
    return space_.whole_range ? x : nearest_moderate(x);
  }

  [[nodiscard]] int64_t along(int64_t i) const {
    return line_.length == count_ ? i : i / line_.inner % line_.length;
  }

  [[nodiscard]] int64_t row(int64_t i) const { return i / columns_ % rows_; }
  [[nodiscard]] int64_t column(int64_t i) const { return i % columns_; }

  [[nodiscard]] int64_t padding(int64_t i) const {
    const int64_t matrix = i / columns_ / rows_;
    const double share =
        std::clamp(background_, 0.0, 1.0) * (matrix == 0 ? 1 : draw(matrix, 1).unit());
    return std::min(static_cast<int64_t>(share * static_cast<double>(columns_)), columns_ - 1);
  }

  /// The arguments of a mask are a share, the value that hides, and the scale of what is seen.
  [[nodiscard]] double masked(int64_t i, bool is_hidden) const {
    if (!is_float(dtype_)) return is_hidden ? 0 : 1;
    if (!is_hidden) return arguments_[2] == 0 ? 0 : static_cast<double>(arguments_[2]) * typical(i);
    const auto hidden = static_cast<double>(arguments_[1]);
    return std::isinf(hidden) ? hidden : std::max(hidden, -format_of(dtype_).largest);
  }

  [[nodiscard]] double typical(int64_t i) const { return typical_.at<double>(draw(i)); }

  const std::vector<Literal>& arguments_;
  const ValueSpace& space_;
  DType dtype_;
  int64_t count_;
  RandomKey key_;
  std::vector<Literal> specials_;
  AxisSplit line_;
  int64_t rows_;
  int64_t columns_;
  /// The first argument.
  double background_;
  /// The element that the first argument names: 0 is the first, 0.5 the middle and 1 the last.
  int64_t marked_;
  Uniform typical_;
  Uniform range_;
};

template <class Element>
[[gnu::flatten]] Tensor fill(const TensorType& type, Element&& element) {
  Tensor tensor = Tensor::zeros(type);
  const DType dtype = type.dtype;
  int64_t i = 0;
  for (Ball& x : tensor.reals) x.value = static_cast<double>(element(i++));
  for (Integer& x : tensor.integers) x = held(element(i++), dtype);
  round_to_dtype(tensor);
  return tensor;
}

template <auto kElement>
Tensor fill_with(const TensorType& type, const Filler& filler) {
  return fill(type, [&](int64_t i) { return (filler.*kElement)(i); });
}

template <class Element>
Tensor fill_floats(const TensorType& type, Element element) {
  Tensor tensor = Tensor::zeros(type);
  vectorised([=, elements = std::span(tensor.reals)] {
    for (size_t i = 0; i < elements.size(); ++i) elements[i] = element(i);
  });
  round_to_dtype(tensor);
  return tensor;
}

Tensor Filler::all_ordinary() const {
  if (!is_float(dtype_) || space_.sparse) return fill_with<&Filler::ordinary>(space_.type, *this);
  return fill_floats(space_.type, [key = key_, range = typical_](int64_t i) {
    return range.real_at(key.with(i * kStreams));
  });
}

/// Whether an element's distribution depends on its position.
enum class Spread { even, by_position };

struct Pattern {
  std::string name;
  Tensor (*fill)(const TensorType&, const Filler&);
  Spread spread;
  size_t arguments = 0;
};

const std::vector<Pattern> kPatterns{
    {"ordinary", [](const TensorType&, const Filler& filler) { return filler.all_ordinary(); },
     Spread::even},
    {"range", fill_with<&Filler::range>, Spread::even, 2},
    {"positive", fill_with<&Filler::positive>, Spread::even},
    {"negative", fill_with<&Filler::negative>, Spread::even},
    {"constant", fill_with<&Filler::constant>, Spread::even},
    {"few", fill_with<&Filler::few>, Spread::even},
    {"sparse", fill_with<&Filler::sparse>, Spread::even},
    {"scattered", fill_with<&Filler::scattered>, Spread::even, 1},
    {"whole", fill_with<&Filler::whole>, Spread::even},
    {"counts", fill_with<&Filler::counts>, Spread::even},
    {"sprinkled", fill_with<&Filler::sprinkled>, Spread::even},
    {"shifted", fill_with<&Filler::shifted>, Spread::even},
    {"sunken", fill_with<&Filler::sunken>, Spread::even},
    {"wide", fill_with<&Filler::wide>, Spread::even},
    {"midpoints", fill_with<&Filler::midpoints>, Spread::even},
    {"units", fill_with<&Filler::units>, Spread::even},
    {"spike", fill_with<&Filler::spike>, Spread::by_position, 1},
    {"spot", fill_with<&Filler::spot>, Spread::by_position, 2},
    {"stripe", fill_with<&Filler::stripe>, Spread::by_position, 2},
    {"special", fill_with<&Filler::special>, Spread::by_position},
    {"bits", fill_with<&Filler::bits>, Spread::by_position},
    {"hard", fill_with<&Filler::hard>, Spread::by_position},
    {"nans", fill_with<&Filler::nans>, Spread::by_position},
    {"rare", fill_with<&Filler::rare>, Spread::by_position, 1},
    {"rare_rows", fill_with<&Filler::rare_rows>, Spread::by_position, 1},
    {"lone", fill_with<&Filler::lone>, Spread::by_position, 1},
    {"mirrored", fill_with<&Filler::mirrored>, Spread::by_position},
    {"cancelling", fill_with<&Filler::cancelling>, Spread::by_position},
    {"leading", fill_with<&Filler::leading>, Spread::by_position, 3},
    {"trailing", fill_with<&Filler::trailing>, Spread::by_position, 3},
    {"band", fill_with<&Filler::band>, Spread::by_position, 3},
};

constexpr std::string_view kLiteralData = "data";

std::string recorded_name(const Values& values) {
  if (values.arguments.size() != 1) throw InputError("recorded takes 1 number");
  return fmt::format("{}", static_cast<double>(values.arguments[0]));
}

/// Each plane has the pattern, in a draw of its own. But a value that stands out is put in only one
/// component, to show whether it leaks into the other.
Tensor make_complex_values(const Values& values, ValueSpace space, RandomKey key) {
  space.type.dtype = component_type(space.type.dtype);
  const bool stands_out = values.pattern == "spot" || values.pattern == "stripe";
  const bool in_real = key.with("component").below(2) == 0;
  const Tensor real = make_values(stands_out && !in_real ? Values{} : values, space, key);
  // So that special values meet in every pair.
  space.ordinal ^= 1;
  return from_planes(
      real, make_values(stands_out && in_real ? Values{} : values, space, key.with("imaginary")));
}

}  // namespace

void check_values(const Values& values) {
  if (values.pattern == kLiteralData) return;
  if (values.pattern == kRecordedPattern) {
    file_of_recorded(recorded_name(values));
    return;
  }
  const auto pattern = std::ranges::find(kPatterns, values.pattern, &Pattern::name);
  if (pattern == kPatterns.end())
    throw InputError(
        unknown_name("dtype, layout or value pattern", values.pattern, names_of(kPatterns)));
  if (values.arguments.size() != pattern->arguments)
    throw InputError(fmt::format("{} takes {} numbers", pattern->name, pattern->arguments));
  if (pattern->arguments > 0 && !std::isfinite(values.arguments[0]))
    throw InputError(pattern->name + " needs a finite first number");
  if (pattern->name == "range" && !(values.arguments[0] <= values.arguments[1]))
    throw InputError("a range goes from lowest to highest");
}

bool is_evenly_spread(const Values& values) {
  const auto pattern = std::ranges::find(kPatterns, values.pattern, &Pattern::name);
  return pattern != kPatterns.end() && pattern->spread == Spread::even;
}

bool is_symmetric(const Values& values, const ValueSpace& space) {
  // Matrix units cut sums of subnormal factors in a way that their signs do not even out.
  constexpr double kSmallestReach = 0x1p-6;
  const DType dtype = space.type.dtype;
  if (is_float(dtype) ? format_of(dtype).nan == NanCode::highest_exponent
                      : dtype != DType::int8 || values.pattern == "range" ||
                            space.highest < kInfinity || space.lowest > -kInfinity)
    return false;
  if (values.pattern == "range")
    return values.arguments[0] == -values.arguments[1] && values.arguments[1] >= kSmallestReach;
  const bool is_centred = (space.lowest == -space.highest && space.highest >= kSmallestReach) ||
                          (space.lowest <= -4 && space.highest >= 4);
  return is_centred &&
         std::ranges::count(std::array{"ordinary", "sparse", "scattered", "whole", "counts"},
                            values.pattern) != 0;
}

Tensor make_values(const Values& values, const ValueSpace& space, RandomKey key) {
  if (values.pattern == kLiteralData) return literal_tensor(space.type, values.arguments);
  if (values.pattern == kRecordedPattern) return recorded_values(recorded_name(values), space.type);
  if (is_complex(space.type.dtype)) return make_complex_values(values, space, key);
  return std::ranges::find(kPatterns, values.pattern, &Pattern::name)
      ->fill(space.type, Filler(values, space, key));
}

Values spelt_out(const Tensor& tensor) {
  if (tensor.count() == 0) return {};
  Values values{std::string(kLiteralData)};
  for (const Ball& x : tensor.reals) values.arguments.push_back(x.value);
  for (const Integer& x : tensor.integers)
    values.arguments.push_back(integer_value(x.value, tensor.dtype));
  return values;
}

Tensor make_indices(const Values& values, const TensorType& type, const Shape& extents,
                    bool negative, RandomKey key) {
  if (!values.arguments.empty()) return make_values(values, {type}, key);
  const uint64_t distinct = values.pattern == "constant" ? 1
                            : values.pattern == "few"    ? 3
                                                         : UINT64_MAX;
  const bool from_zero = values.pattern == "positive" || !negative;
  return fill(type, [&](int64_t i) {
    const int64_t extent = std::max<int64_t>(extents[i % extents.size()], 1);
    return static_cast<double>(
        key.with(key.with(i).bits() % distinct).between(from_zero ? 0 : -extent, extent - 1));
  });
}

Tensor make_cotangent(const Values& values, const TensorType& type, RandomKey key) {
  if (!values.arguments.empty() || values.pattern == "cancelling" || values.pattern == "positive")
    return make_values(values, {type}, key);
  if (is_complex(type.dtype)) {
    const TensorType plane{component_type(type.dtype), type.shape};
    return from_planes(make_cotangent(values, plane, key),
                       make_cotangent(values, plane, key.with("imaginary")));
  }
  const bool is_whole = values.pattern == "whole";
  const bool is_sparse = values.pattern == "sparse";
  const auto sign = [=](int64_t i) { return key.with(i).with(2).below(2) == 0 ? 1.0 : -1.0; };
  const auto ordinary = [=](int64_t i) { return sign(i) * (0.5 + 1.5 * key.with(i).unit()); };
  if (!is_whole && !is_sparse) return fill_floats(type, ordinary);
  return fill(type, [&](int64_t i) {
    const RandomKey draw = key.with(i);
    if (is_whole) return sign(i) * static_cast<double>(draw.between(1, 3));
    return i > 0 && draw.with(1).below(8) != 0 ? 0 : ordinary(i);
  });
}

}  // namespace opconform

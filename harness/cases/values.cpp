#include "harness/cases/values.hpp"

#include <fmt/format.h>

#include "harness/cases/special_values.hpp"
#include "harness/spec/literal_reader.hpp"
#include "harness/spec/names.hpp"

namespace opconform {
namespace {

/// The last of the longest.
int64_t longest_axis(const Shape& shape) {
  return shape.empty() ? 0 : shape.rend() - std::max_element(shape.rbegin(), shape.rend()) - 1;
}

/// Fills one tensor. Each public function is a pattern, and gives element i before it is stored.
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
        line_(space.type.shape, longest_axis(space.type.shape)) {}

  Literal ordinary(int64_t i) const { return space_.sparse ? sparse(i) : typical(i); }
  Literal range(int64_t i) const { return uniform(i, arguments_[0], arguments_[1]); }
  Literal positive(int64_t i) const { return std::abs(typical(i)); }
  Literal negative(int64_t i) const {
    return space_.lowest < 0 ? -std::abs(typical(i)) : typical(i);
  }
  Literal constant(int64_t) const { return typical(0); }
  Literal few(int64_t i) const { return typical(draw(i, 1).below(3)); }
  Literal sparse(int64_t i) const { return draw(i, 1).below(2) == 0 ? 0 : typical(i); }
  Literal whole(int64_t i) const { return draw(i).between(space_.lowest < 0 ? -4 : 0, 4); }
  Literal spike(int64_t i) const { return i == marked() ? 100 : typical(i) / 64; }
  Literal spot(int64_t i) const { return i == marked() ? arguments_[1] : ordinary(i); }
  Literal sprinkled(int64_t i) const {
    return draw(i, 1).below(12) == 0 ? draw(i, 2).pick(specials_) : ordinary(i);
  }

  Literal nans(int64_t i) const {
    return i == count_ - 1 || draw(i, 1).below(8) == 0 ? kNaN : ordinary(i);
  }

  /// Factors whose long product neither overflows nor, for integers, wraps to zero.
  Literal units(int64_t i) const {
    const Literal magnitude =
        is_float(dtype_) ? 1 + (draw(i).unit() - 0.5) / 32 : 2 * draw(i).below(4) + 1;
    return space_.lowest < 0 ? sign(i) * magnitude : magnitude;
  }

  /// A long sum of few terms has a tight bound. Those at its end stand out, above and below.
  Literal rare(int64_t i) const {
    const int64_t left = line_.length - 1 - along(i);
    const bool has_room = space_.lowest < -10 && space_.highest > 13;
    if (left < 2 && has_room) return (left == 0 ? 12 : -9) + typical(i) / 8;
    const bool is_set = left < 2 || along(i) == 0 || draw(i, 1).below(line_.length) < 16;
    return is_set ? typical(i) : arguments_[0];
  }

  Literal lone(int64_t i) const {
    return along(i) == line_.length - 1 ? 1 - arguments_[0] : arguments_[0];
  }

  /// Whole numbers that read the same from both ends of the longest axis.
  Literal mirrored(int64_t i) const {
    const int64_t folded = std::min(along(i), line_.length - 1 - along(i));
    return draw(i + (folded - along(i)) * line_.inner).between(1, 3);
  }

  /// Large partial sums and a small total, so that any dtype shows one lost term.
  Literal cancelling(int64_t i) const {
    const bool is_late = 2 * along(i) >= line_.length && space_.lowest < 0;
    return is_late ? -mirrored(i) : mirrored(i) + (along(i) == 0 ? 1 : 0);
  }

  /// A large mean with a small spread, above zero and below.
  Literal shifted(int64_t i) const {
    return is_float(dtype_) ? 1000 + typical(i) / 4 : 100 + whole(i);
  }
  Literal sunken(int64_t i) const { return space_.lowest < 0 ? -shifted(i) : shifted(i); }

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
    if (!is_float(dtype_))
      return draw(i).between(lowest_integer(dtype_), highest_integer(dtype_)) >>
             draw(i, 1).below(8 * bytes_of(dtype_) - 1);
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
    if (i < std::ssize(points)) return point;
    const auto closeness =
        static_cast<int>(draw(i, 1).between(2, std::min(format_of(dtype_).precision, 30)));
    return point +
           sign(i) * std::ldexp(1 + draw(i).unit(), -closeness) * std::max(std::abs(point), 1.0);
  }

  /// Halfway between neighbours in some narrower float format, or one step off that.
  Literal midpoints(int64_t i) const {
    constexpr std::array kPrecisions{3, 4, 8, 11, 24, 53};
    const int own = is_float(dtype_) ? format_of(dtype_).precision : 8 * bytes_of(dtype_) - 1;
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

 private:
  [[nodiscard]] RandomKey draw(int64_t i, uint64_t stream = 0) const {
    return key_.with(i * 8 + stream);
  }
  [[nodiscard]] double sign(int64_t i) const { return draw(i, 3).below(2) == 0 ? 1 : -1; }

  [[nodiscard]] int64_t along(int64_t i) const { return i / line_.inner % line_.length; }

  /// The element that the first argument names: 0 is the first, 0.5 the middle and 1 the last.
  [[nodiscard]] int64_t marked() const {
    return static_cast<int64_t>(arguments_[0] * (count_ - 1));
  }

  [[nodiscard]] Literal uniform(int64_t i, Literal low, Literal high) const {
    if (is_float(dtype_))
      return static_cast<double>(low) + static_cast<double>(high - low) * draw(i).unit();
    const auto held = [&](Literal x) {
      return static_cast<int64_t>(
          std::clamp<Literal>(x, lowest_integer(dtype_), highest_integer(dtype_)));
    };
    return draw(i).between(held(low), held(high));
  }

  [[nodiscard]] Literal typical(int64_t i) const {
    const double reach = is_float(dtype_) ? 4 : 50;
    const double low = std::max(space_.lowest, std::min(-reach, space_.highest - reach));
    return uniform(i, low, std::min(space_.highest, std::max(reach, low + reach)));
  }

  const std::vector<Literal>& arguments_;
  const ValueSpace& space_;
  DType dtype_;
  int64_t count_;
  RandomKey key_;
  std::vector<Literal> specials_;
  AxisSplit line_;
};

struct Pattern {
  std::string name;
  Literal (Filler::*element)(int64_t) const;
  size_t arguments = 0;
};

const std::vector<Pattern> kPatterns{
    {"ordinary", &Filler::ordinary},   {"range", &Filler::range, 2},
    {"positive", &Filler::positive},   {"negative", &Filler::negative},
    {"constant", &Filler::constant},   {"few", &Filler::few},
    {"sparse", &Filler::sparse},       {"whole", &Filler::whole},
    {"spike", &Filler::spike, 1},      {"spot", &Filler::spot, 2},
    {"sprinkled", &Filler::sprinkled}, {"shifted", &Filler::shifted},
    {"sunken", &Filler::sunken},       {"special", &Filler::special},
    {"bits", &Filler::bits},           {"wide", &Filler::wide},
    {"hard", &Filler::hard},           {"midpoints", &Filler::midpoints},
    {"nans", &Filler::nans},           {"units", &Filler::units},
    {"rare", &Filler::rare, 1},        {"lone", &Filler::lone, 1},
    {"mirrored", &Filler::mirrored},   {"cancelling", &Filler::cancelling}};

constexpr std::string_view kLiteralData = "data";

template <class Element>
Tensor fill(const TensorType& type, Element&& element) {
  Tensor tensor = Tensor::zeros(type);
  for (size_t i = 0; i < tensor.reals.size(); ++i)
    tensor.reals[i] = as_stored(static_cast<double>(element(i)), type.dtype);
  for (size_t i = 0; i < tensor.integers.size(); ++i) {
    const Literal value = element(i);
    tensor.integers[i] = std::isnan(value)
                             ? 0
                             : static_cast<int64_t>(std::clamp<Literal>(
                                   value, lowest_integer(type.dtype), highest_integer(type.dtype)));
  }
  return tensor;
}

}  // namespace

void check_values(const Values& values) {
  if (values.pattern == kLiteralData) return;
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

Tensor make_values(const Values& values, const ValueSpace& space, RandomKey key) {
  if (values.pattern == kLiteralData) return literal_tensor(space.type, values.arguments);
  const Filler filler(values, space, key);
  const auto element = std::ranges::find(kPatterns, values.pattern, &Pattern::name)->element;
  return fill(space.type, [&](int64_t i) { return (filler.*element)(i); });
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
    return key.with(key.with(i).bits() % distinct).between(from_zero ? 0 : -extent, extent - 1);
  });
}

Tensor make_cotangent(const Values& values, const TensorType& type, RandomKey key) {
  if (!values.arguments.empty() || values.pattern == "cancelling" || values.pattern == "positive")
    return make_values(values, {type}, key);
  return fill(type, [&](int64_t i) {
    const RandomKey draw = key.with(i);
    const double magnitude = values.pattern == "whole" ? static_cast<double>(draw.between(1, 3))
                                                       : 0.5 + 1.5 * draw.unit();
    const bool is_zero = values.pattern == "sparse" && i > 0 && draw.with(1).below(8) != 0;
    return is_zero ? 0 : draw.with(2).below(2) == 0 ? magnitude : -magnitude;
  });
}

}  // namespace opconform

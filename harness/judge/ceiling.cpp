#include "harness/judge/ceiling.hpp"

#include "harness/spec/literal_reader.hpp"

namespace opconform {
namespace {

/// These make the ceiling of an entry that states none.
constexpr double kDefaultStrictBounds = 1000;
constexpr double kDefaultUlps = 4;
constexpr double kDefaultShareOfScale = 0.1;

double finite_magnitude(const Result& result, int64_t position) {
  const double value = result.number(position);
  const double stored = is_float(result.dtype) ? as_stored(value, result.dtype) : value;
  return std::isfinite(stored) ? std::abs(value) : 0;
}

}  // namespace

double ErrorMeter::error_at(Place place) const {
  const Result& want = decoded_.prepared.answer.results[place.result];
  // The distance from the reference's own sample says nothing.
  if (want.drawn) return kInfinity;
  const Literal distance = std::abs(literal_at(decoded_.actual[place.result], place.position) -
                                    literal_at(want, place.position));
  return distance < kInfinity ? static_cast<double>(distance) : kInfinity;
}

Place ErrorMeter::largest_in(size_t result) const {
  const auto [found, is_new] = largest_.try_emplace(result, 0);
  const Result& want = decoded_.prepared.answer.results[result];
  double largest = 0;
  for (int64_t i = 0, count = is_new ? number_count(want) : 0; i < count; ++i) {
    if (const double magnitude = finite_magnitude(want, i); magnitude > largest) {
      largest = magnitude;
      found->second = i;
    }
  }
  return {result, found->second};
}

ErrorUnits ErrorMeter::units_at(Place place) const {
  const Result& want = decoded_.prepared.answer.results[place.result];
  ErrorUnits units{.magnitude = finite_magnitude(want, place.position),
                   .scale = finite_magnitude(want, largest_in(place.result).position)};
  if (is_float(want.dtype)) {
    const Ball ball = want.reals[place.position];
    units.radius = ball.is_finite() ? ball.radius : 0;
    units.ulp = format_of(want.dtype).ulp(units.magnitude);
  }
  return units;
}

ErrorSize ErrorMeter::size_at(Place place) const {
  const double error = error_at(place);
  ErrorSize size{units_at(place).by_measure()};
  for (double& unit : size.by_measure) unit = error == 0 ? 0 : unit > 0 ? error / unit : kInfinity;
  return size;
}

ErrorCeiling::ErrorCeiling(const JsonNode& node) {
  if (node.is_text() && node.text() == "any") {
    accepts_anything_ = true;
    return;
  }
  if (!node.is_object() || node.members().empty())
    node.fail(R"(expected "any", or a figure with its measure, such as {"bounds": 100})");
  node.allow_keys({kErrorMeasures.begin(), kErrorMeasures.end()});
  for (size_t i = 0; i < kErrorMeasures.size(); ++i) {
    const auto figure = node.find(std::string(kErrorMeasures[i]));
    if (!figure) continue;
    figures_.by_measure[i] = static_cast<double>(figure->number());
    if (!(figures_.by_measure[i] > 0 && figures_.by_measure[i] < kInfinity))
      figure->fail("expected a finite number above 0");
  }
}

double ErrorCeiling::largest_error(const ErrorUnits& units) const {
  if (accepts_anything_) return kInfinity;
  if (!is_stated()) {
    return std::min(std::max(kDefaultStrictBounds * units.radius, kDefaultUlps * units.ulp),
                    kDefaultShareOfScale * units.scale);
  }
  const auto by_measure = units.by_measure();
  double largest = kInfinity;
  for (size_t i = 0; i < by_measure.size(); ++i) {
    if (figures_.by_measure[i] > 0)
      largest = std::min(largest, figures_.by_measure[i] * by_measure[i]);
  }
  return largest;
}

}  // namespace opconform

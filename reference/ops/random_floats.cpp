// Ops that draw floats from their attributes alone.
#include <fmt/format.h>

#include <numbers>

#include "reference/families/movement.hpp"
#include "reference/random/law.hpp"

namespace opconform::random_float_ops {
namespace {

using draws::impossible_draw;
using draws::kLeastSlack;
using draws::Law;
using draws::Sample;
using draws::Stream;
using draws::Violations;

/// In standard deviations. A normal draw is further out with a chance of 4e-33.
constexpr double kNormalReach = 12;

OutputTypes type_from_attributes(const Call& call) {
  return {{call.attributes.dtype("dtype"), checked_shape(call.attributes.integers("shape"))}};
}

const FloatFormat& format_asked_for(const Call& call) {
  require(is_float(call.attributes.dtype("dtype")), "the dtype must be a float");
  return format_of(call.attributes.dtype("dtype"));
}

/// How far storing a number near zero can move it.
double underflow_of(const FloatFormat& format) {
  const bool flushes = current_arithmetic.precision.relaxations.has(Relaxation::flush_subnormals);
  return flushes ? format.smallest_normal : format.smallest();
}

/// The law of floats from `lowest` to `highest`. `place` adds one to the sample.
template <class Place>
Law continuous_law(const Tensor& result, draws::Slack slack, double lowest, double highest,
                   Place place) {
  // The distribution function can jump by twice its slack.
  const double chance = std::min(2 * slack.most(), 1.0);
  auto read = [=, dtype = result.dtype](const Tensor& got, Sample& sample) {
    const std::string outside =
        fmt::format("want {} to {}", describe_real(lowest, dtype), describe_real(highest, dtype));
    Violations violations;
    for (int64_t i = 0; i < std::ssize(got.reals); ++i) {
      const double x = got.reals[i].value;
      if (x >= lowest && x <= highest) {
        sample.add(std::bit_cast<uint64_t>(x), chance);
        place(x, sample);
      } else {
        violations.push_back(impossible_draw(got, i, outside));
      }
    }
    return violations;
  };
  return {.read = std::move(read),
          .slack = slack,
          .chance_of_constant = std::pow(chance, result.count() - 1)};
}

OutputTypes uniform_type(const Call& call) {
  const double low = call.attributes.real("low");
  const double high = call.attributes.real("high");
  require(low < high, "low must be below high");
  require(std::max({-low, high, high - low}) <= format_asked_for(call).largest,
          "the range does not fit the dtype");
  return type_from_attributes(call);
}

void uniform(const Call& call, Answer& answer) {
  const double low = call.attributes.real("low");
  const double high = call.attributes.real("high");
  const double width = high - low;
  Result& result = answer.results[0];
  Stream stream = draws::stream_for(call);
  for (Ball& x : result.reals) x = as_stored(low + width * stream.unit(), result.dtype);

  const FloatFormat& format = format_of(result.dtype);
  const auto is_held = [&](double x) { return format.round(x) == x; };
  const bool is_exact = is_held(low) && is_held(high) && is_held(width);
  const double reach = std::max(std::abs(low), std::abs(high));
  const double steps = 2 * draws::roundoff_of(current_arithmetic.step) * (reach + width);
  // One for the draw, and one for the ends, which a device may round to the dtype first.
  const double storing = (is_exact ? 1 : 2) * format.ulp(std::nextafter(reach, 0));
  // A device may draw only as many bits as the dtype has.
  const draws::Slack slack{.everywhere = std::max(kLeastSlack, format.epsilon / 2),
                           .rounding = (steps + storing + underflow_of(format)) / width};
  const auto place = [=](double x, Sample& sample) { sample.place((x - low) / width, 0); };
  const double highest =
      is_exact ? high : std::min(format.round(high + steps, Rounding::up), format.largest);
  draws::judge_by(continuous_law(result, slack, format.round(low, Rounding::down), highest, place),
                  call, answer);
}

OutputTypes normal_type(const Call& call) {
  const double deviation = call.attributes.real("std");
  require(deviation > 0, "std must be above 0");
  require(std::abs(call.attributes.real("mean")) + kNormalReach * deviation <=
              format_asked_for(call).largest,
          "the distribution does not fit the dtype");
  return type_from_attributes(call);
}

void fill_with_normal_draws(double mean, double deviation, Stream stream, Tensor& result) {
  for (size_t i = 0; i < result.reals.size(); i += 2) {
    const double radius = deviation * std::sqrt(-2 * std::log(1 - stream.unit()));
    const double angle = 2 * std::numbers::pi * stream.unit();
    result.reals[i] = as_stored(mean + radius * std::cos(angle), result.dtype);
    if (i + 1 < result.reals.size())
      result.reals[i + 1] = as_stored(mean + radius * std::sin(angle), result.dtype);
  }
}

void normal(const Call& call, Answer& answer) {
  const double mean = call.attributes.real("mean");
  const double deviation = call.attributes.real("std");
  Result& result = answer.results[0];
  fill_with_normal_draws(mean, deviation, draws::stream_for(call), result);

  // Rounding moves a draw that is z deviations out by at most `shift` + `stretch` |z| of them.
  const FloatFormat& format = format_of(result.dtype);
  const double roundoff = draws::roundoff_of(current_arithmetic.step);
  const double relative = 1.5 * format.epsilon + 8 * roundoff;
  const double stretch = relative / (1 - relative);
  const double shift = (stretch * std::abs(mean) + 2 * underflow_of(format)) / deviation;
  // The density is below 0.4, and below 0.25 / |z|. No tail that is tested starts beyond 5
  // deviations, and up to z the logarithm of a tail has a slope below z + 1.
  const double in_tail = shift + 5 * stretch;
  const draws::Slack slack{.everywhere = std::max(kLeastSlack, 4 * roundoff),
                           .rounding = 0.4 * shift + 0.25 * stretch,
                           .share_of_tail = std::expm1((6 + in_tail) * in_tail)};

  // The slack everywhere can move that much of the mass to either end of the support.
  const double reach = kNormalReach + shift + kNormalReach * stretch;
  const auto moved = [&](int power) { return 2 * slack.everywhere * std::pow(reach, power); };
  const double error = shift + stretch;
  const draws::Moment first{
      .slack = error + moved(1), .variance = std::pow(1 + error, 2) + moved(2), .reach = 2 * reach};
  const draws::Moment second{.expected = 1,
                             .slack = first.variance - 1,
                             .variance = 3 * std::pow(1 + error, 4) + moved(4),
                             .reach = reach * reach};

  const auto place = [=](double x, Sample& sample) {
    sample.place(std::erfc((mean - x) / deviation / std::numbers::sqrt2) / 2, 0);
  };
  Law law = continuous_law(result, slack, std::max(mean - reach * deviation, -format.largest),
                           std::min(mean + reach * deviation, format.largest), place);
  law.read = [=, read = std::move(law.read)](const Tensor& got, Sample& sample) {
    auto& sum = sample.moments.try_emplace("standardised mean", first).first->second.total;
    auto& squares = sample.moments.try_emplace("standardised variance", second).first->second.total;
    for (const Ball x : got.reals) {
      const double z = (x.value - mean) / deviation;
      sum += z;
      squares += z * z;
    }
    return read(got, sample);
  };
  draws::judge_by(std::move(law), call, answer);
}

const Definitions definitions{
    {.name = "uniform", .infer = uniform_type, .forward = uniform, .is_random = true},
    {.name = "normal", .infer = normal_type, .forward = normal, .is_random = true},
};

}  // namespace
}  // namespace opconform::random_float_ops

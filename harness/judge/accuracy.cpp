#include "harness/judge/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/strings.hpp"

namespace opconform {
namespace {

/// The exponent at which the bin after this one starts. Bins are narrow near 1, and wide far out.
constexpr int next_edge(int edge) {
  const int distance = edge < 0 ? -edge - 1 : edge;
  return edge + (distance < 16 ? 2 : distance < 128 ? 16 : edge == -160 || edge == 128 ? 32 : 160);
}

constexpr int kLowestEdge = -1120;

/// The bin of each value of a double's exponent field.
constexpr auto kBins = [] {
  std::array<uint8_t, 2048> bins{};
  int bin = 1;
  for (int field = 1, edge = next_edge(kLowestEdge); field < 2047; ++field) {
    if (field - 1023 >= edge) {
      edge = next_edge(edge);
      ++bin;
    }
    bins[field] = bin;
  }
  return bins;
}();

size_t bin_of(double x) { return kBins[std::bit_cast<uint64_t>(x) >> 52 & 0x7ff]; }

/// Reports keep three digits, and merging them picks by those. A run must pick the same, or its
/// report would depend on how its cases were divided.
bool is_worse_in_report(const WorstError& one, const WorstError& other) {
  constexpr double kBeyondRounding = 1.025;
  if (one.share * kBeyondRounding <= other.share) return false;
  return one.share > other.share * kBeyondRounding ||
         error_bin(0, 0, one.ulps, one.share)
             .is_worse_than(error_bin(0, 0, other.ulps, other.share));
}

}  // namespace

double three_digits(double x) { return *parse_number<double>(fmt::format("{:.2e}", x)); }

ErrorBin error_bin(int from, int to, double error_ulps, double share_of_bound) {
  error_ulps = std::min(error_ulps, 1e300);
  const auto shown = [](double ulps) { return three_digits(std::clamp(ulps, 1e-300, 1e300)); };
  return {from, to, shown(error_ulps), shown(error_ulps / std::min(share_of_bound, 1e300))};
}

void Accuracy::measure(const DecodedCall& decoded) {
  static_assert(kBins[2046] < std::tuple_size_v<decltype(bins_)>);
  const Answer& answer = decoded.prepared.answer;
  if (answer.ties_elements_together()) return;
  const Spec& spec = *decoded.subject.spec;
  const Call& call = decoded.prepared.call;
  for (size_t result = 0; result < decoded.actual.size(); ++result) {
    const Result& want = answer.results[result];
    const std::vector<Ball>& got = decoded.actual[result].reals;
    if (got.empty() || got.size() != want.reals.size()) continue;
    const std::vector<Ball>& inputs =
        call.has(spec.cell_input) ? call.input(spec.cell_input).reals : want.reals;
    const bool is_one_to_one = spec.op->elementwise && inputs.size() == got.size();
    const size_t shared_bin =
        is_one_to_one || spec.op->moves_data ? 0 : bin_of(largest_finite(inputs));
    for (int64_t first = 0; first < std::ssize(got); first += ElementErrors::kLongest) {
      const ElementErrors errors(want, decoded.actual[result], first, std::ssize(got));
      worst_ulp_ = std::max(worst_ulp_, errors.worst_ulps);
      bound_used_ = std::max(bound_used_, errors.worst_share);
      if (!is_one_to_one) {
        bins_[shared_bin].add(errors);
      } else if (errors.worst_share > 0) {
        for (int64_t i = 0; i < errors.count; ++i)
          bins_[bin_of(inputs[first + i].value)].add({errors.shares[i], errors.ulps[i]});
      }
    }
  }
}

void Accuracy::measure(const DecodedCall& decoded, const std::vector<Place>& freed) {
  if (freed.empty()) return measure(decoded);
  DecodedCall rest = decoded;
  for (const auto [result, position] : freed) {
    if (is_float(rest.actual[result].dtype)) rest.actual[result].reals[position] = kNaN;
  }
  measure(rest);
}

void Accuracy::add(const Accuracy& more) {
  if (more.worst_ulp_ == 0) return;
  worst_ulp_ = std::max(worst_ulp_, more.worst_ulp_);
  bound_used_ = std::max(bound_used_, more.bound_used_);
  for (size_t bin = 0; bin < bins_.size(); ++bin) {
    if (is_worse_in_report(more.bins_[bin], bins_[bin])) bins_[bin] = more.bins_[bin];
  }
}

std::vector<ErrorBin> Accuracy::by_magnitude() const {
  std::vector<ErrorBin> filled;
  int edge = kLowestEdge;
  for (const WorstError& worst : std::span(bins_).subspan(1)) {
    if (worst.share > 0)
      filled.push_back(error_bin(edge, next_edge(edge), worst.ulps, worst.share));
    edge = next_edge(edge);
  }
  return filled;
}

}  // namespace opconform

#include "reference/random/choices.hpp"

#include <numeric>

#include "reference/random/urn.hpp"

namespace opconform::draws {
namespace {

/// One draw proves something if at most one index in so many is possible.
constexpr int64_t kIndicesPerCandidate = 100;

enum Order : size_t { kByIndex, kByWeight };

double weight_of_first(const Candidates& row, size_t count) {
  return std::accumulate(row.weights.data(), row.weights.data() + count, 0.0);
}

struct Choices {
  std::vector<Candidates> rows;
  int64_t length;
  int64_t samples;
  bool replaces;
  /// A running sum of the weights can move this much of the total at each candidate.
  double roundoff = roundoff_of(current_arithmetic.sum);

  [[nodiscard]] double slack_of(const Candidates& row) const {
    return kLeastSlack + row.error + roundoff * static_cast<double>(row.indices.size());
  }

  /// The greatest chance that a sound device gives an index with this share of the weight.
  [[nodiscard]] double chance_of(double share, const Candidates& row) const {
    return std::min(share * (1 + 2 * slack_of(row)) + 2 * roundoff + kLeastSlack, 1.0);
  }

  [[nodiscard]] double chance_of_constant() const {
    if (rows.empty()) return 1;
    if (!replaces && samples > 1) return 0;
    std::vector<double> of_index(length, 1);
    std::vector<size_t> rows_with(length);
    for (const Candidates& row : rows) {
      const double least = weight_of_first(row, row.fewest);
      for (size_t rank = 0; rank < row.indices.size(); ++rank) {
        of_index[row.indices[rank]] *= chance_of(row.weights[rank] / least, row);
        ++rows_with[row.indices[rank]];
      }
    }
    double chance = 0;
    for (int64_t index = 0; index < length; ++index) {
      if (rows_with[index] == rows.size()) chance += std::pow(of_index[index], samples);
    }
    return chance;
  }

  [[nodiscard]] bool is_nearly_forced() const {
    if (rows.size() == 1 && samples == 1 &&
        std::ssize(rows[0].indices) * kIndicesPerCandidate <= length)
      return true;
    return std::ranges::all_of(rows, [](const Candidates& row) { return row.indices.size() == 1; });
  }

  // Each draw is placed among what is left, so draws without replacement are independent too.
  void read_row(int64_t number, const Tensor& got, Sample& sample, Violations& violations) const {
    const Candidates& row = rows[number];
    std::vector<int64_t> ranks(length, -1);
    std::vector<double> weights(length);
    for (size_t rank = 0; rank < row.indices.size(); ++rank) {
      ranks[row.indices[rank]] = static_cast<int64_t>(rank);
      if (rank < row.sure) weights[row.indices[rank]] = row.weights[rank];
    }
    Urn by_index(weights);
    Urn by_weight(std::span(row.weights).first(row.sure));
    const double least = weight_of_first(row, row.fewest);
    const double in_doubt = 1 - by_weight.total() / weight_of_first(row, row.weights.size());
    EventCount& at_the_edge = sample.events["lie at the edge of a filter"];

    for (int64_t position = number * samples; position < (number + 1) * samples; ++position) {
      const int64_t index = got.integers[position].value;
      const char* fault = index < 0 || index >= length ? "which is out of range"
                          : ranks[index] < 0           ? "which has no chance of being drawn"
                          : !replaces && by_index.weight(index) == 0 ? "which is repeated"
                                                                     : nullptr;
      if (fault != nullptr) {
        violations.push_back(impossible_draw(got, position, fault));
        continue;
      }
      const auto rank = static_cast<size_t>(ranks[index]);
      const double weight = row.weights[rank];
      const double total = by_weight.total();
      sample.add(index, chance_of(weight / (replaces ? least : total), row));
      at_the_edge.add(rank >= row.sure, 0, in_doubt + slack_of(row));
      if (rank >= row.sure) {
        for (const Order order : {kByIndex, kByWeight}) sample.place_anywhere(order);
        continue;
      }
      sample.place(by_index.before(index) / total, weight / total, kByIndex);
      sample.place(by_weight.before(rank) / total, weight / total, kByWeight);
      if (replaces) continue;
      by_index.take_out(index);
      by_weight.take_out(rank);
    }
  }

  Violations operator()(const Tensor& got, Sample& sample) const {
    Violations violations;
    for (int64_t row = 0; row < std::ssize(rows); ++row) read_row(row, got, sample, violations);
    return violations;
  }
};

}  // namespace

void draw_indices(std::vector<Candidates> rows, int64_t length, int64_t samples, bool replaces,
                  const Call& call, Answer& answer) {
  Choices choices{std::move(rows), length, samples, replaces};
  Law law{.orders = {", in the order of indices", ", from the likeliest index down"},
          .chance_of_constant = choices.chance_of_constant(),
          .is_nearly_forced = choices.is_nearly_forced()};
  Stream stream = stream_for(call);
  auto drawn = answer.results[0].integers.begin();
  for (const Candidates& row : choices.rows) {
    law.slack.everywhere = std::max(law.slack.everywhere, choices.slack_of(row));
    Urn urn(std::span(row.weights).first(row.kept));
    for (int64_t i = 0; i < samples; ++i) {
      const size_t rank = urn.at(stream.unit());
      *drawn++ = row.indices[rank];
      if (!replaces) urn.take_out(rank);
    }
  }
  law.read = std::move(choices);
  judge_by(std::move(law), call, answer);
}

}  // namespace opconform::draws

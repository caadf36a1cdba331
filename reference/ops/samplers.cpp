// Ops that draw indices from each row.
#include <numeric>

#include "reference/families/movement.hpp"
#include "reference/random/choices.hpp"

namespace opconform::sampler_ops {
namespace {

using draws::Candidates;

OutputTypes type_of_draws(const Call& call) {
  const Tensor& rows = call.input(0);
  require(is_float(rows.dtype), "the input must be a float");
  require(rows.rank() == 1 || rows.rank() == 2, "the input must have one or two axes");
  require(rows.shape.back() > 0, "there is nothing to draw from");
  Shape shape = rows.shape;
  shape.back() = call.attributes.integer("samples");
  require(shape.back() > 0, "samples must be at least 1");
  return {{DType::int64, checked_shape(shape)}};
}

template <class CandidatesOf>
void draw_from_rows(const Call& call, bool replaces, Answer& answer, CandidatesOf candidates_of) {
  const std::span<const Ball> elements = call.input(0).reals;
  const int64_t length = call.input(0).shape.back();
  std::vector<Candidates> rows;
  rows.reserve(elements.size() / length);
  for (size_t first = 0; first < elements.size(); first += length)
    rows.push_back(candidates_of(elements.subspan(first, length)));
  draws::draw_indices(std::move(rows), length, call.attributes.integer("samples"), replaces, call,
                      answer);
}

/// The elements above `bar`, the largest first, with their values as weights.
Candidates ranked_above(double bar, std::span<const Ball> row) {
  std::vector<std::pair<double, int64_t>> ranked;
  for (int64_t i = 0; i < std::ssize(row); ++i) {
    if (row[i].value > bar) ranked.emplace_back(-row[i].value, i);
  }
  std::ranges::sort(ranked);
  Candidates candidates{.indices = std::vector<int64_t>(ranked.size()),
                        .weights = std::vector<double>(ranked.size())};
  for (size_t rank = 0; rank < ranked.size(); ++rank) {
    candidates.weights[rank] = -ranked[rank].first;
    candidates.indices[rank] = ranked[rank].second;
  }
  return candidates;
}

OutputTypes multinomial_type(const Call& call) {
  OutputTypes types = type_of_draws(call);
  require(
      call.attributes.flag("replacement") || types[0].shape.back() <= call.input(0).shape.back(),
      "without replacement, samples cannot exceed the length of a row");
  return types;
}

void multinomial(const Call& call, Answer& answer) {
  const bool replaces = call.attributes.flag("replacement");
  const int64_t needed = replaces ? 1 : call.attributes.integer("samples");
  draw_from_rows(call, replaces, answer, [&](std::span<const Ball> weights) {
    require(std::ranges::all_of(weights, [](Ball w) { return w.value >= 0 && w.is_finite(); }),
            "a weight is negative or not finite");
    Candidates row = ranked_above(0, weights);
    require(std::ssize(row.indices) >= needed, "a row has too few weights above 0");
    require(std::isfinite(std::reduce(row.weights.begin(), row.weights.end())),
            "the total of a row overflows");
    row.sure = row.fewest = row.kept = row.indices.size();
    row.error = 8 * draws::roundoff_of(current_arithmetic.step);
    return row;
  });
}

OutputTypes sampler_type(const Call& call) {
  const double temperature = call.attributes.real("temperature");
  const double top_p = call.attributes.real("top_p");
  require(temperature > 0 && std::isfinite(temperature), "temperature must be finite and above 0");
  require(top_p >= 0 && top_p <= 1, "top_p must be from 0 to 1");
  require(call.attributes.is_null("top_k") || call.attributes.integer("top_k") > 0,
          "top_k must be at least 1");
  return type_of_draws(call);
}

/// The k-th largest logit, or minus infinity if top-k keeps all.
double least_of_top_k(std::span<const Ball> logits, const Attributes& attributes) {
  if (attributes.is_null("top_k") || attributes.integer("top_k") >= std::ssize(logits))
    return -kInfinity;
  std::vector<double> values(logits.size());
  std::ranges::transform(logits, values.begin(), &Ball::value);
  const auto kth = values.begin() + attributes.integer("top_k") - 1;
  std::ranges::nth_element(values, kth, std::greater());
  return *kth;
}

/// How many of the weights it takes to reach `wanted`. At least one.
size_t count_to_reach(double wanted, std::span<const double> weights) {
  size_t count = 1;
  for (double total = weights[0]; count < weights.size() && total < wanted; ++count)
    total += weights[count];
  return count;
}

/// Returns the most candidates that a sound device keeps, if none tie.
size_t apply_top_p(double top_p, Candidates& row) {
  const std::span<const double> all = row.weights;
  const std::span<const double> top_k = all.first(row.kept);
  const double total = std::reduce(top_k.begin(), top_k.end());
  const double doubt =
      row.error + draws::roundoff_of(current_arithmetic.sum) * static_cast<double>(all.size() + 2);
  row.fewest = count_to_reach((top_p - doubt) * total, top_k);
  row.kept = count_to_reach(top_p * total, top_k);
  return count_to_reach((top_p + doubt) * std::reduce(all.begin(), all.end()), all);
}

Candidates filtered(std::span<const Ball> logits, const Attributes& attributes) {
  require(std::ranges::all_of(logits, [](Ball x) { return x.value < kInfinity; }),
          "a logit is NaN or infinity");
  const double largest = std::ranges::max(logits, {}, &Ball::value).value;
  require(largest > -kInfinity, "a row has no finite logit");
  const double temperature = attributes.real("temperature");
  // How far a logit can move on its way to a probability. Logits this close may come to tie.
  const auto blur = [&, roundoff = draws::roundoff_of(current_arithmetic.step)](double x) {
    return roundoff * (2 * std::abs(x) + 2 * (largest - x) + 8 * temperature);
  };

  const double kth = least_of_top_k(logits, attributes);
  Candidates row = ranked_above(std::nextafter(kth - 2 * blur(kth), -kInfinity), logits);
  const std::vector<double> sorted = row.weights;
  double total = 0;
  for (double& weight : row.weights) {
    const double x = weight;
    weight = std::max(std::exp((x - largest) / temperature), 0x1p-900);
    total += weight;
    row.error += weight * std::expm1(std::min(blur(x) / temperature, 1.0));
    row.kept += x >= kth ? 1 : 0;
  }
  row.error /= total;
  row.fewest = row.kept;
  const double top_p = attributes.real("top_p");
  size_t possible = top_p < 1 ? apply_top_p(top_p, row) : sorted.size();

  // A filter that ends among ties may keep any of them.
  const auto are_tied = [&](size_t high, size_t low) {
    return sorted[high] - sorted[low] <= 2 * blur(sorted[low]);
  };
  for (const size_t last = possible - 1; possible < sorted.size() && are_tied(last, possible);)
    ++possible;
  row.sure = row.fewest;
  while (row.sure > 0 && row.fewest < sorted.size() && are_tied(row.sure - 1, row.fewest))
    --row.sure;
  row.indices.resize(possible);
  row.weights.resize(possible);
  return row;
}

void sample_top_k_top_p(const Call& call, Answer& answer) {
  draw_from_rows(call, true, answer,
                 [&](std::span<const Ball> logits) { return filtered(logits, call.attributes); });
}

/// One for each draw, so that the largest call of a cell is the one with the most.
int64_t count_of_draws(const Call& call) { return element_count(type_of_draws(call)[0].shape); }

const Definitions definitions{
    {.name = "multinomial",
     .infer = multinomial_type,
     .forward = multinomial,
     .is_random = true,
     .work = count_of_draws},
    {.name = "sample_top_k_top_p",
     .infer = sampler_type,
     .forward = sample_top_k_top_p,
     .is_random = true,
     .work = count_of_draws},
};

}  // namespace
}  // namespace opconform::sampler_ops

#include <fmt/format.h>

#include <memory>
#include <utility>

#include "reference/admission.hpp"
#include "reference/families/decays.hpp"
#include "reference/families/expert_choice.hpp"
#include "reference/families/exponentials.hpp"
#include "reference/families/labelled_axes.hpp"
#include "reference/families/ranged.hpp"
#include "reference/families/ties.hpp"
#include "reference/numbers/logistic.hpp"

namespace opconform::moe_route_ops {
namespace {

constexpr size_t kBias = 1;
constexpr std::array<LabelledInput, 2> kInputs{{{"logits", "te"}, {"bias", "e", true, true}}};

/// Some routers add this to the total of the chosen scores, and others add nothing.
constexpr double kGuardOfTotal = 1e-20;

ChoiceRule rule_of(const Call& call) {
  const Attributes& attributes = call.attributes;
  const int64_t groups = attributes.integer("groups");
  return {attributes.integer("k"), groups,
          attributes.is_null("top_groups") ? groups : attributes.integer("top_groups"),
          call.has(kBias)};
}

LabelledAxes axes_of(const Call& call) {
  LabelledAxes axes(call, kInputs);
  const ChoiceRule rule = rule_of(call);
  const std::string& score = call.attributes.text("score");
  require(score == "softmax" || score == "sigmoid", R"(score must be "softmax" or "sigmoid")");
  require(rule.groups > 0 && axes['e'] % rule.groups == 0, "groups must divide the experts");
  require(rule.top_groups > 0 && rule.top_groups <= rule.groups,
          "top_groups must be from 1 to groups");
  require(rule.k > 0 && rule.k <= axes['e'] / rule.groups * rule.top_groups,
          "k must be from 1 to the number of experts in top_groups groups");
  axes.bind('k', rule.k, "k");
  return axes;
}

bool uses_softmax(const Call& call) { return call.attributes.text("score") == "softmax"; }

/// What one token thinks of each expert.
struct Token {
  Row scores;
  ExpertChoice choice;

  static Token of(const Call& call, int64_t token) {
    const int64_t experts = call.input(0).shape[1];
    const auto first = call.input(0).reals.begin() + token * experts;
    const Row logits(first, first + experts);
    Row scores(experts);
    Row keys(experts);
    if (uses_softmax(call)) {
      const Exponentials row(logits, call.random.has_input(0));
      for (int64_t i = 0; i < experts; ++i) scores[i] = row.softmax(i);
      // The error of the denominator is the same for all, so alone it cannot change their order.
      const double shift = largest_of(logits).value;
      const double inverse_total = largest_of(scores).value;
      for (int64_t i = 0; i < experts && !call.has(kBias); ++i)
        keys[i] = exp_in_either_base(logits[i] - shift) * inverse_total;
    } else {
      std::ranges::transform(logits, scores.begin(), sigmoid);
      keys = scores;
    }
    for (int64_t i = 0; i < experts && call.has(kBias); ++i)
      keys[i] = scores[i] + call.input(kBias).reals[i];
    return {std::move(scores), {std::move(keys), rule_of(call)}};
  }

  /// The score at each rank, whichever expert comes there.
  [[nodiscard]] Row ranked_scores() const {
    Row ranked;
    for (const int64_t best : choice.best()) {
      Ball score = choice.is_arbitrary() ? unconstrained(scores[best].value) : scores[best];
      for (const int64_t other : choice.candidates(std::ssize(ranked)))
        score = hull(score, scores[other]);
      ranked.push_back(score);
    }
    return ranked;
  }
};

Ball total_of(const Row& scores) {
  Ball total = sum_of(scores).total();
  total.radius += kGuardOfTotal;
  return total;
}

/// From the chosen scores to their weights. It keeps the arithmetic in which it was made, because a
/// check runs later.
class Weighting {
 public:
  explicit Weighting(const Call& call)
      : renormalize_(call.attributes.flag("renormalize")),
        scale_(constant(call.attributes.real("scale"))),
        precision_(current_arithmetic.precision),
        figures_(*precision_.figures) {}

  [[nodiscard]] Row operator()(Row scores) const {
    const Ball total = renormalize_ ? total_of(scores) : 1;
    for (Ball& score : scores) score = (renormalize_ ? score * (1 / total) : score) * scale_;
    return scores;
  }

  [[nodiscard]] Precision precision() const {
    Precision kept = precision_;
    kept.figures = &figures_;
    return kept;
  }

 private:
  bool renormalize_;
  Ball scale_;
  Precision precision_;
  UlpFigures figures_;
};

/// Each token's experts must be a sound choice, and have the weights that go with that choice.
Check routes_are_sound(std::vector<Token> all, const Weighting& weighting) {
  return {.run = [tokens = std::make_shared<const std::vector<Token>>(std::move(all)),
                  weighting](const CaseResults& results) {
    const ArithmeticScope scope(weighting.precision());
    const Tensor& weights = results.own[0];
    const int64_t k = weights.shape[1];
    CheckResult result;
    IndexMap chosen(k);
    for (int64_t first = 0; const Token& token : *tokens) {
      const int64_t start = std::exchange(first, first + k);
      for (int64_t i = 0; i < k; ++i) chosen[i] = results.own[1].integers[start + i].value;
      if (const auto mistake = token.choice.mistake_in(chosen)) {
        result.violations.push_back(
            {{1, start + mistake->rank},
             fmt::format("got index {}, which {}", chosen[mistake->rank], mistake->what)});
        continue;
      }
      if (token.choice.is_arbitrary()) continue;
      Result wanted{Tensor::zeros({weights.dtype, {k}})};
      for (int64_t i = 0; i < k; ++i) wanted.reals[i] = token.scores[chosen[i]];
      wanted.reals = weighting(std::move(wanted.reals));
      const Admission admission(wanted, false, weighting.precision().relaxations);
      for (int64_t i = 0; i < k; ++i) {
        if (admission.admits(i, weights.reals[start + i])) continue;
        result.violations.push_back(
            {{0, start + i},
             fmt::format("got {}, want {} ± {:.2g} for expert {}",
                         describe_element(weights, start + i), describe_element(wanted, i),
                         wanted.reals[i].radius, chosen[i])});
      }
    }
    return result;
  }};
}

void route(const Call& call, Answer& answer) {
  const Weighting weighting(call);
  const int64_t k = call.attributes.integer("k");
  std::vector<Token> tokens;
  for (int64_t i = 0; i < call.input(0).shape[0]; ++i) {
    const Token& token = tokens.emplace_back(Token::of(call, i));
    std::ranges::copy(weighting(token.ranked_scores()), &answer.results[0].reals[i * k]);
    std::ranges::copy(token.choice.best(), &answer.results[1].integers[i * k]);
    // A later step of a fused op runs no check, so it must be told which indices are open.
    for (int64_t rank = 0; rank < k; ++rank) {
      if (token.choice.candidates(rank).size() > 1)
        answer.results[1].free_integers.insert(i * k + rank);
    }
  }
  answer.results[1].judged_by_check = true;
  answer.checks.push_back(routes_are_sound(std::move(tokens), weighting));
}

/// The gradient of the score at each rank.
Row through_weighting(const Call& call, const Row& ranked, const Ball* weights, const Ball* g) {
  const Ball scale = constant(call.attributes.real("scale"));
  Row gradient(ranked.size());
  Sum<> sum;
  for (size_t i = 0; i < ranked.size(); ++i) {
    gradient[i] = g[i] * scale;
    sum.add_product(g[i], weights[i]);
  }
  if (!call.attributes.flag("renormalize")) return gradient;
  const Ball total = total_of(ranked);
  const Ball mean = sum.total() / total;
  for (Ball& element : gradient) element = element / total - mean;
  return gradient;
}

// A device that runs its own forward may have broken ties otherwise, so an expert may get the
// gradient of any rank at which it may come.
void route_gradients(const Call& call, const Upstream& upstream, Answer& gradients) {
  const int64_t experts = call.input(0).shape[1];
  const int64_t k = call.attributes.integer("k");
  for (int64_t row = 0; row < call.input(0).shape[0]; ++row) {
    const Token token = Token::of(call, row);
    const Row ranked = token.ranked_scores();
    const Row of_ranked = through_weighting(call, ranked, &upstream.outputs[0].reals[row * k],
                                            &upstream.cotangents[0].reals[row * k]);
    Row of_scores(experts);
    for (int64_t rank = 0; rank < k; ++rank) {
      const int64_t best = token.choice.best()[rank];
      of_scores[best] =
          hull(of_ranked[rank], token.choice.may_leave_out(best) ? 0 : of_ranked[rank]);
    }
    Sum<> sum;
    for (int64_t rank = 0; rank < k; ++rank) {
      sum.add_product(of_ranked[rank], ranked[rank]);
      for (const int64_t expert : token.choice.candidates(rank))
        of_scores[expert] = hull(of_scores[expert], of_ranked[rank]);
    }
    const std::optional<Ball> mean = uses_softmax(call) ? std::optional(sum.total()) : std::nullopt;
    for (int64_t i = 0; i < experts; ++i) {
      const Ball score = token.scores[i];
      gradients.results[0].reals[row * experts + i] =
          mean ? softmax_gradient(score, of_scores[i], *mean) : of_scores[i] * (1 - score) * score;
    }
  }
}

Op moe_route() {
  Op op{.name = "moe_route", .forward = route, .backward = route_gradients};
  op.infer = [](const Call& call) {
    const Shape shape = axes_of(call).shape("tk");
    return OutputTypes{{call.input(0).dtype, shape}, {DType::int64, shape}};
  };
  op.parts = [](const Call& call, size_t input) {
    return axes_of(call).parts(kInputs.at(input).axes, {"tk"});
  };
  op.work = [](const Call& call) { return axes_of(call).cost("tek"); };
  op.intermediates = [](const Call& call) { return 6 * axes_of(call).cost("te"); };
  return ranged(std::move(op));
}

const Definitions definitions{moe_route()};

}  // namespace
}  // namespace opconform::moe_route_ops

#include "reference/families/reduction.hpp"
#include "reference/families/other_dtypes.hpp"
#include "reference/families/product.hpp"
#include "reference/families/ties.hpp"

namespace opconform::reduction_ops {
namespace {

const auto largest = [](const auto& x) { return largest_of(x); };
const auto smallest = [](const auto& x) { return smallest_of(x); };

template <class Extreme>
Op extremum(std::string name, Extreme extreme) {
  const auto share = [extreme](const Row& x, const std::vector<Place>& places, Ball cotangent,
                               Answer& gradients) {
    share_among_tied(x, places, extreme(x), cotangent, gradients);
  };
  return reduction(std::move(name),
                   {.forward = each_row(extreme), .share = share, .needs_elements = true});
}

/// The first of ties. Where elements are inexact, any that may be the extreme.
template <class Extreme>
Op position_of_extremum(std::string name, Extreme extreme) {
  const auto positions = [extreme]<class Number>(const std::vector<Number>& x) {
    const Number best = extreme(x);
    const IndexMap tied = positions_tied_with(x, best);
    const auto is_best = [&](int64_t i) { return ties_with<Number>(x[i].value, best.value); };
    const auto is_exact = [&](int64_t i) { return ties_with(lower_end(x[i]), upper_end(x[i])); };
    std::vector right{Integer(*std::ranges::find_if(tied, is_best))};
    if (!std::ranges::all_of(tied, is_exact)) right.insert(right.end(), tied.begin(), tied.end());
    return right;
  };
  return reduction(std::move(name),
                   {.forward = each_row(positions), .dtype = DType::int64, .needs_elements = true});
}

/// The extreme of each row, and its position within the row.
template <class Extreme>
Op extremum_with_indices(std::string name, Extreme extreme) {
  Op op = extremum(std::move(name), extreme);
  const Op values = op;
  const Op positions = position_of_extremum("", extreme);
  op.infer = [=](const Call& call) {
    return OutputTypes{values.infer(call)[0], positions.infer(call)[0]};
  };
  op.forward = [=](const Call& call, Answer& answer) {
    values.forward(call, answer);
    Answer indices{{std::move(answer.results[1])}};
    positions.forward(call, indices);
    answer.results[1] = std::move(indices.results[0]);
  };
  op.slice_axes = nullptr;
  return op;
}

Op sum(std::string name) {
  return reduction(std::move(name),
                   {.forward = each_row([](const auto& x) { return sum_of(x).total(); }),
                    .gradient = [](const Row& x, Ball, Ball g) { return Row(x.size(), g); }});
}

/// One element whose truth is `decisive` makes that the answer.
Op quantifier(std::string name, bool decisive) {
  const auto answers = [decisive]<class Number>(const std::vector<Number>& x) {
    const auto is_in_doubt = [](Number element) {
      return ties_with(element, Number(0)) && !ties_with(lower_end(element), upper_end(element));
    };
    const auto decides = [&](Number element) { return (element.value != 0) == decisive; };
    const auto surely_decides = [&](Number element) {
      return decides(element) && !is_in_doubt(element);
    };
    const bool answer = std::ranges::any_of(x, decides) == decisive;
    std::vector right{Integer(answer ? 1 : 0)};
    if (std::ranges::none_of(x, surely_decides) && std::ranges::any_of(x, is_in_doubt))
      right.emplace_back(answer ? 0 : 1);
    return right;
  };
  return reduction(std::move(name), {.forward = each_row(answers), .dtype = DType::boolean});
}

const Definitions definitions{
    sum("sum"),
    into_wide_dtype(sum("sum.wide")),
    reduction("mean",
              {.forward = each_row([](const Row& x) { return sum_of(x).mean(std::ssize(x)); }),
               .gradient = [](const Row& x, Ball,
                              Ball g) { return Row(x.size(), g / constant(x.size())); }}),
    reduction("prod", {.forward = each_row([](const auto& x) { return product_of(x); }),
                       .gradient = product_gradient}),
    extremum("max", largest),
    extremum("min", smallest),
    extremum_with_indices("max.indices", largest),
    extremum_with_indices("min.indices", smallest),
    position_of_extremum("argmax", largest),
    position_of_extremum("argmin", smallest),
    quantifier("all", false),
    quantifier("any", true),
};

}  // namespace
}  // namespace opconform::reduction_ops

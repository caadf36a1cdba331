#include "reference/families/reduction.hpp"

#include "reference/families/ties.hpp"

namespace opconform {
namespace {

Op max_reduction() {
  Op op = reduction("max", {.forward = each_row([](const auto& x) { return largest_of(x); }),
                            .needs_elements = true});
  op.backward = [](const Call& call, const Upstream& upstream, Answer& gradients) {
    const Rows rows = reduced_rows(call);
    for (int64_t row = 0; row < rows.count(); ++row) {
      const Row x = rows.read(call.input(0).reals, row);
      const Ball largest = largest_of(x);
      std::vector<Place> winners;
      for (int64_t i = 0; i < rows.length(); ++i) {
        if (ties_with(x[i], largest)) winners.push_back({0, rows.position(row, i)});
      }
      share_among(winners, upstream.cotangents[0].reals[row], gradients);
    }
  };
  return op;
}

const auto first_largest = [](const auto& x) {
  return Integer(std::ranges::max_element(x, [](auto a, auto b) { return precedes(a, b); }) -
                 x.begin());
};

const Definitions definitions{
    reduction("sum", {.forward = each_row([](const auto& x) { return sum_of(x).total(); }),
                      .gradient = [](const Row& x, Ball, Ball g) { return Row(x.size(), g); }}),
    reduction("mean",
              {.forward = each_row([](const Row& x) { return sum_of(x).mean(std::ssize(x)); }),
               .gradient = [](const Row& x, Ball,
                              Ball g) { return Row(x.size(), g / constant(x.size())); }}),
    max_reduction(),
    reduction("argmax",
              {.forward = each_row(first_largest), .dtype = DType::int64, .needs_elements = true}),
};

}  // namespace
}  // namespace opconform

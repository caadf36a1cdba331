// Faults in merging the parts of attention.
#include <cmath>

#include "devices/faulty/named/effects.hpp"
#include "devices/faulty/named/named.hpp"

namespace opconform::faulty::merging_faults {
namespace {

// The kernel was written for a library whose logsumexp is in base 2, and is given natural ones.
void merge_logsumexp_base_2(const Call& call) {
  const std::map<size_t, Array> results = run(call);
  const int64_t width = call.input(0).shape()[2];
  const Numbers x(call.input(0));
  const Numbers x_lse(call.input(1));
  const Numbers y(call.input(2));
  const Numbers y_lse(call.input(3));
  const Numbers out(results.at(0));
  const Numbers lse(results.at(1));
  for (int64_t row = 0; row < lse.size(); ++row) {
    if (!std::isfinite(lse[row])) continue;
    const Number shift = std::max(x_lse[row], y_lse[row]);
    const Number of_x = std::exp2(x_lse[row] - shift);
    const Number of_y = std::exp2(y_lse[row] - shift);
    lse.set(row, shift + std::log2(of_x + of_y));
    for (int64_t i = row * width; i < (row + 1) * width; ++i)
      out.set(i, (of_x * x[i] + of_y * y[i]) / (of_x + of_y));
  }
}

const NamedFaults faults{
    {"merge_logsumexp_base_2", "merge_attention", OC_BFLOAT16, merge_logsumexp_base_2},
};

}  // namespace
}  // namespace opconform::faulty::merging_faults

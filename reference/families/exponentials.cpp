#include "reference/families/exponentials.hpp"

#include "reference/families/ties.hpp"

namespace opconform {

Exponentials::Exponentials(const Row& x) : x_(x), shift_(largest_of(x)), weights_(x.size()) {
  // Any shift gives the same results, so an error in the maximum is no error in them.
  if (shift_.is_finite()) shift_.radius = 0;
  for (size_t i = 0; i < x.size(); ++i) weights_[i] = real::exp(x[i] - shift_);
  total_ = sum_of(weights_).total();
}

Ball Exponentials::recomputed_softmax(size_t i) const {
  return hull(softmax(i), real::exp(hull(log_softmax(i), x_[i] - logsumexp())));
}

}  // namespace opconform

// Adds up the terms of a contraction and of its gradients. Rows that share their columns are
// gathered into matrices, whose products are many times quicker than one term after another.
#pragma once

#include "reference/families/contraction.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {

/// Visits every row of sums of one call.
using AllTerms = std::function<void(const TermVisitor&)>;

/// Gives `finish` each sum and its position in the output. Sums without `with_squares` gain nothing
/// from random signs.
void sum_terms(const AllTerms& all_terms, const std::vector<Ball>& x, const std::vector<Ball>& y,
               bool with_squares, const std::function<void(int64_t, const Sum<>&)>& finish);

/// For each element of x and of y, the sum of the other factor times the cotangent.
std::array<std::vector<Sum<>>, 2> sum_transposed_terms(const AllTerms& all_terms,
                                                       const std::vector<Ball>& x,
                                                       const std::vector<Ball>& y,
                                                       const std::vector<Ball>& cotangent,
                                                       bool with_squares);

}  // namespace opconform

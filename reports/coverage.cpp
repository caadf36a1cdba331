#include "reports/coverage.hpp"

namespace opconform {
namespace {

void add_up(SizeCounts& counts, const SizeCounts& more) {
  counts.offered += more.offered;
  counts.verified += more.verified;
}

}  // namespace

Coverage& Coverage::operator+=(const Coverage& more) {
  outside_limits += more.outside_limits;
  fitted += more.fitted;
  known_unverified += more.known_unverified;
  add_up(nontrivial, more.nontrivial);
  add_up(ordinary, more.ordinary);
  limits.insert(more.limits.begin(), more.limits.end());
  shuts_out_ordinary_sizes |= more.shuts_out_ordinary_sizes;
  return *this;
}

}  // namespace opconform

#include "devices/faulty/sound/variants.hpp"

namespace opconform::faulty {

const Variants& sound_variants() {
  static const Variants variants = [] {
    Variants all{{"double", in_double()}, {"winograd", winograd()}};
    for (const auto family : {summation_orders, other_formulas, on_matrix_units, flash_kernels})
      all.merge(family());
    return all;
  }();
  return variants;
}

}  // namespace opconform::faulty

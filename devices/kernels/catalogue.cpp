#include "devices/kernels/catalogue.hpp"

#include <opconform/errors.hpp>
#include <string>

#include "devices/kernels/require.hpp"

namespace opconform::kernels {

void Op::run(Engine& engine, const Call& call) const {
  try {
    require(dtypes_for(call.raw().direction).contains(call.dtype()), "not defined for ",
            dtype_name(call.dtype()));
    (call.is_backward() ? backward : forward)(Job(engine, call));
  } catch (const Invalid& invalid) {
    throw Invalid(std::string(name) + ": " + invalid.what());
  }
}

const std::vector<Op>& catalogue() {
  static const std::vector<Op> ops = [] {
    std::vector<Op> all;
    for (const auto family : {unary_ops, activation_ops, binary_ops, logic_ops, conversion_ops,
                              reduction_ops, order_ops, shape_ops, indexing_ops, linear_algebra_ops,
                              convolution_ops, pooling_ops, normalization_ops}) {
      for (const Op& op : family()) all.push_back(op);
    }
    return all;
  }();
  return ops;
}

const Op& op_named(std::string_view name) {
  for (const Op& op : catalogue()) {
    if (name == op.name) return op;
  }
  refuse("there is no portable op \"", name, "\"");
}

}  // namespace opconform::kernels

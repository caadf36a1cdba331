#include <fmt/format.h>

#include "reference/families/elementwise.hpp"
#include "reference/families/movement.hpp"

namespace opconform {
namespace {

Op where() {
  const Op frame = elementwise("where");
  const auto infer = [frame](const Call& call) {
    require(call.input(0).dtype == DType::boolean, "the condition must be bool");
    require_same_dtype(call.input(1), call.input(2));
    return frame.infer(call);
  };
  Op op = movement("where", infer, [](const Call& call, const Shape&) {
    const std::array from{operand_positions(call, 0), operand_positions(call, 1),
                          operand_positions(call, 2)};
    Sources sources(from[0].size());
    for (size_t i = 0; i < sources.size(); ++i) {
      const size_t chosen = call.input(0).integers[from[0][i]].value != 0 ? 1 : 2;
      sources[i] = {chosen, from[chosen][i]};
    }
    return sources;
  });
  op.lanes = frame.lanes;
  op.elementwise = true;
  return op;
}

Integer truncate(double x, DType to) {
  const double whole = std::trunc(x);
  if (!(whole >= static_cast<double>(lowest_integer(to)) &&
        whole < static_cast<double>(highest_integer(to)) + 1)) {
    throw InvalidCall(fmt::format("{} cannot hold {}", name_of(to), x));
  }
  return static_cast<int64_t>(whole);
}

// A float result is left unrounded here: like any other, it is rounded once, to its dtype.
void convert(const Tensor& x, Tensor& y) {
  for (int64_t i = 0, count = x.count(); i < count; ++i) {
    if (y.dtype == DType::boolean) {
      y.integers[i] = x.number(i) != 0 ? 1 : 0;
    } else if (is_float(y.dtype)) {
      y.reals[i] = is_float(x.dtype) ? x.reals[i] : to_real(x.integers[i].value, y.dtype);
    } else {
      y.integers[i] = is_float(x.dtype) ? truncate(x.reals[i].value, y.dtype) : x.integers[i];
    }
  }
}

Op cast() {
  Op op = elementwise("cast");
  op.infer = [](const Call& call) {
    return OutputTypes{{call.attributes.dtype("to"), call.input(0).shape}};
  };
  op.forward = [](const Call& call, Answer& answer) { convert(call.input(0), answer.results[0]); };
  op.backward = [](const Call&, const Upstream& upstream, Answer& gradients) {
    convert(upstream.cotangents[0], gradients.results[0]);
  };
  op.signed_zeros = true;
  return op;
}

const Definitions definitions{where(), cast()};

}  // namespace
}  // namespace opconform

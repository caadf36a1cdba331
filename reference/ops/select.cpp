#include <fmt/format.h>

#include "reference/families/elementwise.hpp"
#include "reference/families/movement.hpp"
#include "reference/numbers/piecewise.hpp"

namespace opconform::select_ops {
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
  op.parts = frame.parts;
  op.elementwise = true;
  return op;
}

double limit_of(const Attributes& attributes, const char* name, double if_null) {
  return attributes.is_null(name) ? if_null : attributes.real(name);
}

UnaryFormula clip_formula(const Attributes& attributes) {
  const double lowest = limit_of(attributes, "min", -kInfinity);
  const double highest = limit_of(attributes, "max", kInfinity);
  // A limit may be rounded to the compute type, and for a comparison to the storage type.
  const auto as_held = [](double limit, DType dtype) {
    const double held = is_float(dtype) ? format_of(dtype).round(limit) : limit;
    return Ball(limit, std::isfinite(held) ? std::abs(held - limit) : 0);
  };
  const DType dtype = current_arithmetic.precision.storage;
  return {.value =
              [low = as_held(lowest, compute_type(dtype)),
               high = as_held(highest, compute_type(dtype))](Ball x) { return clip(x, low, high); },
          .slope = [low = as_held(lowest, dtype), high = as_held(highest, dtype)](
                       Ball x, Ball) { return clip_slope(x, low, high); },
          .integer =
              [=](Integer x) {
                if (std::isfinite(lowest)) x = max(x, static_cast<int64_t>(lowest));
                return std::isfinite(highest) ? min(x, static_cast<int64_t>(highest)) : x;
              }};
}

Op clip() {
  Op op = unary_with_attributes("clip", clip_formula);
  op.infer = [infer = op.infer](const Call& call) {
    const DType dtype = call.input(0).dtype;
    for (const char* name : {"min", "max"}) {
      const double limit = limit_of(call.attributes, name, 0);
      if (is_float(dtype) || holds(dtype, limit)) continue;
      throw InvalidCall(fmt::format("{} is {}, which {} cannot hold", name, limit, name_of(dtype)));
    }
    return infer(call);
  };
  return op;
}

Ball lerp(Ball x, Ball y, Ball weight) {
  const Ball from_x = x + weight * (y - x);
  if (!from_x.is_finite()) return unconstrained(from_x.value);
  const Ball either = hull(from_x, (1 - weight) * x + weight * y);
  return weight.reach() < 0.5 ? either : hull(either, y - (1 - weight) * (y - x));
}

// A kernel may multiply the cotangent into each term before it subtracts.
std::array<Ball, 3> lerp_slopes(Ball x, Ball y, Ball weight) {
  return {1 - rounded(weight), weight, rounded(y) - rounded(x)};
}

const Definitions definitions{where(), clip(),
                              ternary("lerp", {.value = lerp, .slopes = lerp_slopes})};

}  // namespace
}  // namespace opconform::select_ops

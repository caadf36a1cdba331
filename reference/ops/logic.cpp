#include <fmt/format.h>

#include "reference/families/elementwise.hpp"
#include "reference/families/predicate.hpp"

namespace opconform::logic_ops {
namespace {

Op bitwise(std::string name, int64_t (*combine)(int64_t, int64_t)) {
  return taking_uint64(binary(std::move(name), {.integer = [combine](Integer x, Integer y) {
                                return combine(x.value, y.value);
                              }}));
}

Op bitwise_not() {
  Op op = taking_uint64(elementwise("bitwise_not"));
  op.forward = [](const Call& call, Answer& answer) {
    const Tensor& x = call.input(0);
    require(!is_float(x.dtype), "the input cannot be a float");
    const int64_t all_bits = x.dtype == DType::boolean ? 1 : -1;
    std::ranges::transform(x.integers, answer.results[0].integers.begin(),
                           [&](Integer element) { return element.value ^ all_bits; });
  };
  return op;
}

Op shift(std::string name, int64_t (*shifted)(int64_t, int64_t)) {
  Op op = bitwise(std::move(name), shifted);
  op.forward = [forward = op.forward](const Call& call, Answer& answer) {
    const Tensor& counts = call.input(1);
    for (const Integer count : counts.integers) {
      if (count.value >= 0 && count.value < bits_of(counts.dtype)) continue;
      throw InvalidCall(fmt::format("{} has no shift by {}", name_of(counts.dtype), count.value));
    }
    forward(call, answer);
  };
  return op;
}

Op shift_right() {
  Op op = shift("shift_right", [](int64_t x, int64_t count) { return x >> count; });
  const Op logical = shift(op.name, [](int64_t x, int64_t count) {
    return static_cast<int64_t>(static_cast<uint64_t>(x) >> count);
  });
  op.forward = [arithmetic = op.forward, logical = logical.forward](const Call& call,
                                                                    Answer& answer) {
    (is_unsigned(call.input(0).dtype) ? logical : arithmetic)(call, answer);
  };
  return op;
}

const Definitions definitions{
    unary_predicate("isnan", [](auto x) { return std::isnan(x); }),
    unary_predicate("isinf", [](auto x) { return std::isinf(x); }),
    unary_predicate("isfinite", [](auto x) { return std::isfinite(x); }),
    unary_predicate("signbit", [](auto x) { return std::signbit(x); }),
    binary_predicate("equal", [](auto x, auto y) { return x == y; }),
    binary_predicate("not_equal", [](auto x, auto y) { return x != y; }),
    binary_predicate("less", [](auto x, auto y) { return x < y; }),
    binary_predicate("less_equal", [](auto x, auto y) { return x <= y; }),
    binary_predicate("greater", [](auto x, auto y) { return x > y; }),
    binary_predicate("greater_equal", [](auto x, auto y) { return x >= y; }),
    binary_predicate("logical_and", [](auto x, auto y) { return x != 0 && y != 0; }),
    binary_predicate("logical_or", [](auto x, auto y) { return x != 0 || y != 0; }),
    binary_predicate("logical_xor", [](auto x, auto y) { return (x != 0) != (y != 0); }),
    unary_predicate("logical_not", [](auto x) { return x == 0; }),
    bitwise("bitwise_and", [](int64_t x, int64_t y) { return x & y; }),
    bitwise("bitwise_or", [](int64_t x, int64_t y) { return x | y; }),
    bitwise("bitwise_xor", [](int64_t x, int64_t y) { return x ^ y; }),
    bitwise_not(),
    shift("shift_left", [](int64_t x, int64_t count) { return x << count; }),
    shift_right(),
};

}  // namespace
}  // namespace opconform::logic_ops

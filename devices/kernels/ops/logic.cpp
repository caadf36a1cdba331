// Predicates, and work on the bits of integers.
#include <cmath>

#include "devices/kernels/steps/elementwise.hpp"

namespace opconform::kernels::logic_ops {
namespace {

struct Isnan {
  OC_SCALAR bool holds(T x) const { return std::isnan(x); }
};

struct Isinf {
  OC_SCALAR bool holds(T x) const { return std::isinf(x); }
};

struct Isfinite {
  OC_SCALAR bool holds(T x) const { return std::isfinite(x); }
};

struct Signbit {
  OC_SCALAR bool holds(T x) const { return std::signbit(x); }
};

struct LogicalNot {
  OC_SCALAR bool holds(T x) const { return x == 0; }
};

struct Equal {
  OC_SCALAR bool holds(T x, T y) const { return x == y; }
};

struct NotEqual {
  OC_SCALAR bool holds(T x, T y) const { return x != y; }
};

struct Less {
  OC_SCALAR bool holds(T x, T y) const { return x < y; }
};

struct LessEqual {
  OC_SCALAR bool holds(T x, T y) const { return x <= y; }
};

struct Greater {
  OC_SCALAR bool holds(T x, T y) const { return x > y; }
};

struct GreaterEqual {
  OC_SCALAR bool holds(T x, T y) const { return x >= y; }
};

struct LogicalAnd {
  OC_SCALAR bool holds(T x, T y) const { return x != 0 && y != 0; }
};

struct LogicalOr {
  OC_SCALAR bool holds(T x, T y) const { return x != 0 || y != 0; }
};

struct LogicalXor {
  OC_SCALAR bool holds(T x, T y) const { return (x != 0) != (y != 0); }
};

struct BitwiseAnd {
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const { return x & y; }
};

struct BitwiseOr {
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const { return x | y; }
};

struct BitwiseXor {
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const { return x ^ y; }
};

struct ShiftLeft {
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const { return x << (y & 63); }
};

struct ShiftRight {
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const { return x >> (y & 63); }
};

struct ShiftRightWithZeros {
  OC_HOST_DEVICE int64_t value(int64_t x, int64_t y) const {
    return static_cast<int64_t>(static_cast<uint64_t>(x) >> (y & 63));
  }
};

struct ShiftRightByDType {
  template <class T>
  static void forward(const Job& job) {
    if (job.call.dtype() == OC_UINT64) return Binary<ShiftRightWithZeros>::forward<T>(job);
    Binary<ShiftRight>::forward<T>(job);
  }
};

struct BitwiseNot {
  explicit BitwiseNot(const Job& job) : all_bits(job.call.dtype() == OC_BOOL ? 1 : -1) {}
  OC_HOST_DEVICE int64_t value(int64_t x) const { return x ^ all_bits; }

  int64_t all_bits;
};

constexpr DTypes kIntegersAndBool = kIntegers | DTypes{OC_BOOL};

template <class Definition>
Op define_on_bits(const char* name, DTypes dtypes) {
  return {name, dtypes | kWideUnsigned, kExact, Definition::template forward<int64_t>, nullptr};
}

const Definitions definitions{
    define<UnaryPredicate<Isnan>>("isnan", kExact),
    define<UnaryPredicate<Isinf>>("isinf", kExact),
    define<UnaryPredicate<Isfinite>>("isfinite", kExact),
    define<UnaryPredicate<Signbit>>("signbit", kExact),
    define<UnaryPredicate<LogicalNot>, kNumbersAndBool>("logical_not", kExact),
    also_in(kWideUnsigned, define<Predicate<Equal>, kNumbersAndBool>("equal", kExact)),
    also_in(kWideUnsigned, define<Predicate<NotEqual>, kNumbersAndBool>("not_equal", kExact)),
    also_in(kWideUnsigned, define<Predicate<Less>, kNumbers>("less", kExact)),
    also_in(kWideUnsigned, define<Predicate<LessEqual>, kNumbers>("less_equal", kExact)),
    also_in(kWideUnsigned, define<Predicate<Greater>, kNumbers>("greater", kExact)),
    also_in(kWideUnsigned, define<Predicate<GreaterEqual>, kNumbers>("greater_equal", kExact)),
    define<Predicate<LogicalAnd>, kNumbersAndBool>("logical_and", kExact),
    define<Predicate<LogicalOr>, kNumbersAndBool>("logical_or", kExact),
    define<Predicate<LogicalXor>, kNumbersAndBool>("logical_xor", kExact),
    define_on_bits<Binary<BitwiseAnd>>("bitwise_and", kIntegersAndBool),
    define_on_bits<Binary<BitwiseOr>>("bitwise_or", kIntegersAndBool),
    define_on_bits<Binary<BitwiseXor>>("bitwise_xor", kIntegersAndBool),
    define_on_bits<Binary<ShiftLeft>>("shift_left", kIntegers),
    define_on_bits<ShiftRightByDType>("shift_right", kIntegers),
    define_on_bits<Unary<BitwiseNot>>("bitwise_not", kIntegersAndBool),
};

}  // namespace
}  // namespace opconform::kernels::logic_ops

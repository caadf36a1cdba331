#pragma once

#include <random>

#include "support/reference_calls.hpp"

// For tests that work an op out in float, as a kernel would, and ask the reference to judge it.
namespace opconform::test {

using Floats = std::vector<float>;

/// Uniform from `low` to `high`, and the same on every platform.
inline Floats random_floats(size_t count, float low, float high, uint32_t seed) {
  std::mt19937 engine(seed);
  Floats values(count);
  for (float& value : values)
    value = low + (high - low) * static_cast<float>(engine() >> 8) * 0x1p-24F;
  return values;
}

inline Tensor floats(const Floats& values, Shape shape = {-1}) {
  return tensor({values.begin(), values.end()}, std::move(shape));
}

inline bool admits_all(const Result& result, const Floats& values) {
  const Admission admission(result, false, {});
  bool admitted = std::ssize(values) == result.count();
  for (size_t i = 0; admitted && i < values.size(); ++i)
    admitted = admission.admits(i, Ball(values[i]));
  return admitted;
}

inline bool is_output(const Floats& values, std::string_view op, const Call& call,
                      Relaxations relaxations = {}) {
  return admits_all(evaluate(*find_op(op), call, precision(DType::float32, relaxations)).results[0],
                    values);
}

/// Of the first input.
inline bool is_gradient(const Floats& values, std::string_view op, const Call& call,
                        const Floats& cotangent) {
  const Op& definition = *find_op(op);
  const Tensor upstream = floats(cotangent, definition.infer(call)[0].shape);
  return admits_all(differentiate(definition, call, {upstream}, precision()).results[0], values);
}

/// value_at(0), value_at(1), ...
template <class ValueAt>
Floats tabulate(size_t count, ValueAt value_at) {
  Floats values(count);
  for (size_t i = 0; i < count; ++i) values[i] = value_at(i);
  return values;
}

/// The sum of term(0), term(1), ..., in that order.
template <class Term>
float add_up(size_t count, Term term) {
  float total = 0;
  for (size_t i = 0; i < count; ++i) total += term(i);
  return total;
}

}  // namespace opconform::test

#pragma once

#include "reference/admission.hpp"
#include "reference/evaluate.hpp"

namespace opconform::test {

/// Every function at the same figure, so that these tests need no specs.
inline const UlpFigures& figures() {
  static const UlpFigures all = [] {
    UlpFigures made;
    for (const std::string_view function : UlpFigures::functions()) made.set(function, 3);
    return made;
  }();
  return all;
}

inline Precision precision(DType dtype = DType::float32, Relaxations relaxations = {},
                           bool whole_range = false) {
  return {dtype, &figures(), whole_range, relaxations};
}

inline Tensor tensor(const std::vector<double>& values, Shape shape = {-1},
                     DType dtype = DType::float32) {
  Tensor made =
      Tensor::zeros({dtype, shape == Shape{-1} ? Shape{std::ssize(values)} : std::move(shape)});
  for (size_t i = 0; i < made.reals.size(); ++i) made.reals[i] = as_stored(values.at(i), dtype);
  for (size_t i = 0; i < made.integers.size(); ++i)
    made.integers[i] = static_cast<int64_t>(values.at(i));
  return made;
}

inline Call call(const std::vector<Tensor>& inputs,
                 const std::vector<Attributes::Entry>& attributes = {}) {
  Call made{{inputs.begin(), inputs.end()}};
  for (const auto& [name, value] : attributes) made.attributes.set(name, value);
  return made;
}

/// Whether `values` are a right answer for each result, checks included.
inline bool accepts(const Answer& answer, const std::vector<std::vector<double>>& values) {
  std::vector<Tensor> actual;
  bool admitted = true;
  for (const Result& result : answer.results) {
    const Tensor& got =
        actual.emplace_back(tensor(values.at(actual.size()), result.shape, result.dtype));
    const Admission admission(result, false, {});
    // An input that has no gradient has a result without elements.
    for (size_t i = 0; i < result.reals.size(); ++i) admitted &= admission.admits(i, got.reals[i]);
    for (size_t i = 0; i < got.integers.size(); ++i)
      admitted &= admission.admits(i, got.integers[i]);
  }
  return admitted && std::ranges::all_of(answer.checks, [&](const Check& check) {
           return check.run({actual}).violations.empty();
         });
}

}  // namespace opconform::test

// Runs a portable op, with hooks at the places where kernels differ or go wrong.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <span>
#include <tuple>

#include "devices/faulty/numbers.hpp"
#include "devices/kernels/host/engine.hpp"
#include "devices/kernels/host/processor.hpp"

namespace opconform::faulty {

using kernels::Operand;
using kernels::Role;

// The sum of terms[i] * factors[i], or of the terms alone if there are no factors.
template <class T>
using SumFunction = std::function<T(std::span<const T> terms, std::span<const T> factors)>;

// One way to add up, for each compute type.
struct Summation {
  Summation() = default;
  template <class Generic>
  explicit Summation(Generic sum) : functions(sum, sum, sum) {}

  std::tuple<SumFunction<float>, SumFunction<double>, SumFunction<int64_t>> functions;
};

class HookedEngine;

struct Hooks {
  // Replaces the array that the kernel sees for an operand.
  std::function<Array(HookedEngine&, const Operand&, Array)> view;
  // Which of `length` terms a reduction or a matrix product reads, in order.
  std::function<std::vector<int64_t>(int64_t length)> terms;
  Summation summation;
  // Alters a running sum's total after each term.
  std::function<Number(int64_t position, Number total)> running_total;
  // Computes every matrix product that has a result, in place of `terms` and `summation`.
  std::function<void(const Array& result, const Array& left, const Array& right)> multiply;
};

// Each step takes effect at once. Owns its scratch arrays.
class HookedEngine final : public kernels::HostEngine {
 public:
  explicit HookedEngine(Hooks hooks) : hooks_(std::move(hooks)) {}

  Array place(const Operand& operand, const Tensor& tensor) override;
  Array scratch(oc_dtype dtype, const Shape& shape) override;
  void reduce(kernels::Fold fold, const Array& result, const Array& terms, int64_t length) override;
  void scan(kernels::Fold fold, const Array& result, const Array& terms, int64_t length) override;
  void multiply(const Array& result, const Array& left, const Array& right) override;
  std::optional<int64_t> read(const Array& element) override;

  // These three return dense copies.
  Array copy_of(const Array& array);
  // Each element becomes change(position, element).
  Array changed(const Array& array, const std::function<Number(int64_t, Number)>& change);
  // Picks these indices along the axis.
  Array gathered(const Array& array, int axis, const std::vector<int64_t>& indices);

  // The results that the op declared, by index.
  std::map<size_t, Array> results;

 private:
  void submit(kernels::Step step) override { step(processor_); }

  Hooks hooks_;
  kernels::Processor processor_;
  std::list<std::vector<std::byte>> scratch_;
};

// Runs the call's op, and returns its results by index.
std::map<size_t, Array> run(const Call& call, Hooks hooks = {});

}  // namespace opconform::faulty

#include "devices/kernels/catalogue.hpp"

#include <algorithm>
#include <opconform/errors.hpp>
#include <string>

#include "devices/kernels/require.hpp"

namespace opconform::kernels {
namespace {

std::vector<Op>& registry() {
  static std::vector<Op> ops;
  return ops;
}

}  // namespace

void Op::run(Engine& engine, const Call& call) const {
  try {
    require(dtypes_for(call.raw().direction).contains(call.dtype()), "not defined for ",
            dtype_name(call.dtype()));
    const ComplexKernels* complex =
        kComplex.contains(call.dtype()) ? complex_kernels_of(name) : nullptr;
    if (complex != nullptr && complex->forward != nullptr)
      return (call.is_backward() ? complex->backward : complex->forward)(Job(engine, call));
    for (int plane = 0; plane < (complex != nullptr ? 2 : 1); ++plane) {
      const Job job(engine, call, plane);
      (call.is_backward() ? backward : forward)(job);
      job.finish();
    }
  } catch (const Invalid& invalid) {
    throw Invalid(std::string(name) + ": " + invalid.what());
  }
}

Definitions::Definitions(std::initializer_list<Op> ops) {
  const auto name_of = [](const Op& op) { return std::string_view(op.name); };
  for (const Op& op : ops) {
    registry().insert(std::ranges::upper_bound(registry(), name_of(op), {}, name_of), op);
  }
}

const std::vector<Op>& catalogue() { return registry(); }

const Op& op_named(std::string_view name) {
  for (const Op& op : catalogue()) {
    if (name == op.name) return op;
  }
  refuse("there is no portable op \"", name, "\"");
}

}  // namespace opconform::kernels

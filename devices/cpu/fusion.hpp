// Whole graphs: the elementwise steps after a product or a convolution become its post-ops.
#pragma once

#include <memory>
#include <opconform/registration.hpp>

#include "devices/cpu/plan_cache.hpp"

namespace opconform::cpu {

// Runs one call of an op.
using RunOp = std::function<void(const Call&)>;

// `plans` is null if oneDNN is not to be used. Steps that are not fused go to `run_op`.
Compiler graph_compiler(std::shared_ptr<PlanCache> plans, RunOp run_op);

}  // namespace opconform::cpu

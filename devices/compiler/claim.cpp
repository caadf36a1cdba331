#include "devices/compiler/claim.hpp"

namespace opconform::compiler {

Claim graph_claim(kernels::DTypes dtypes, Compiler compile,
                  const std::function<bool(const kernels::Op&)>& supports) {
  Claim claim;
  claim.op = "graph";
  claim.dtypes = dtypes.names(' ');
  claim.directions = OC_FORWARD | OC_BACKWARD;
  claim.compile = std::move(compile);
  for (const kernels::Op& op : kernels::catalogue()) {
    if (!(op.dtypes & dtypes).empty() && (!supports || supports(op)))
      claim.graph_ops += std::string(op.name) + " ";
  }
  return claim;
}

}  // namespace opconform::compiler

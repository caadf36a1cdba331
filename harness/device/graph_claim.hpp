#pragma once

#include "harness/device/claims.hpp"

namespace opconform {

class Device;

/// Which graphs a device runs in one mode. A compiler names its ops. An eager device runs graphs of
/// the ops that it claims alone. Borrows the device.
class GraphClaim {
 public:
  explicit GraphClaim(const Device& eager) : device_(eager), mode_(Mode::eager) {}
  /// Adds the names that no spec has to `unknown_ops`. Throws InputError.
  GraphClaim(const Device& compiler, const Catalogue& catalogue, const wire::Claim& given,
             std::set<std::string>& unknown_ops);

  /// Whether a graph may have this call of one op.
  [[nodiscard]] bool allows(const Case& step) const;
  [[nodiscard]] bool selects(const Case& graph) const;
  /// Whether some call of the op may be allowed in a graph of this dtype.
  [[nodiscard]] bool has_op(const Spec& spec, DType dtype) const;

  /// The device's claim of the op alone, in this mode or else in the other. May be null.
  [[nodiscard]] const Claim* claim_alone(const Case& step) const;
  /// Adds what the device declares for each of the graph's ops alone.
  [[nodiscard]] Relaxations with_those_of_steps(Relaxations relaxations, const Case& graph) const;

 private:
  [[nodiscard]] std::vector<const Claim*> claims_alone(const Subject& subject) const;
  [[nodiscard]] bool compiles(const Case& step) const;

  const Device& device_;
  Mode mode_;
  /// For a compiler: its claim, as if it were one of each op.
  std::map<const Spec*, Claim> by_op_;
};

/// The claims under which a device runs graphs op by op: one for each dtype and direction in which
/// it has two ops or more.
std::vector<wire::Claim> eager_graph_claims(const Device& device, const Catalogue& catalogue);

}  // namespace opconform

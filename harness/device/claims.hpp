#pragma once

#include "harness/case/case.hpp"
#include "harness/spec/catalogue.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {

constexpr uint32_t abi_mode(Mode mode) { return mode == Mode::eager ? OC_EAGER : OC_GRAPH; }

constexpr uint32_t abi_direction(Direction direction) {
  return direction == Direction::forward ? OC_FORWARD : OC_BACKWARD;
}

class GraphClaim;

/// A claim is a plugin's statement that it runs an op in some dtypes, directions and modes. This
/// one has been checked against the op's spec.
class Claim {
 public:
  /// Throws InputError for a name that the spec or the harness does not know.
  Claim(const Spec& spec, const wire::Claim& given, uint32_t index, Relaxations of_device);
  /// A claim of graphs, whose limits are those of `graphs`.
  Claim(const Spec& all_graphs, wire::Claim given, uint32_t index, Relaxations of_device,
        std::shared_ptr<const GraphClaim> graphs);

  [[nodiscard]] bool covers(const Subject& subject, Mode mode) const;
  /// Whether a case of a cell that the claim covers is within the claim's limits.
  [[nodiscard]] bool selects(const Case& test) const;

  [[nodiscard]] uint32_t index() const { return index_; }
  [[nodiscard]] bool has_feature(uint32_t feature) const {
    return (given_.features & feature) != 0;
  }
  /// The claim's relaxations and the device's together, with the accuracy figures that either
  /// declares.
  [[nodiscard]] Relaxations relaxations() const { return relaxations_; }
  /// Null unless this is a claim of graphs.
  [[nodiscard]] const GraphClaim* graphs() const { return graphs_.get(); }

  [[nodiscard]] const wire::Claim& given() const { return given_; }
  /// The dtypes that the claim allows, by input name. An input that is missing or has an empty list
  /// takes the dtypes of its spec.
  [[nodiscard]] const std::map<std::string, std::vector<DType>>& operand_dtypes() const {
    return operand_dtypes_;
  }
  /// Empty unless the claim names dtypes for the first output.
  [[nodiscard]] const std::vector<DType>& result_dtypes() const { return result_dtypes_; }
  /// The values that the claim allows, by attribute name, as attribute_text() writes them. For a
  /// list attribute, these are the values of its items.
  [[nodiscard]] const std::map<std::string, std::vector<std::string>>& attribute_values() const {
    return attribute_values_;
  }

 private:
  [[nodiscard]] bool allows(const Operand& operand, const InputSpec& declared, DType cell) const;
  [[nodiscard]] bool allows(const std::string& attribute, const AttributeValue& value) const;

  const Spec* spec_;
  wire::Claim given_;
  uint32_t index_;
  std::vector<DType> dtypes_;
  std::map<std::string, std::vector<DType>> operand_dtypes_;
  std::vector<DType> result_dtypes_;
  std::map<std::string, std::vector<std::string>> attribute_values_;
  Relaxations relaxations_;
  std::shared_ptr<const GraphClaim> graphs_;
};

/// Reads a list of relaxation names. Throws InputError.
Relaxations parse_relaxations(const std::string& list);

/// Adds these accuracy figures to `relaxations`, replacing any for the same functions. Throws
/// InputError.
Relaxations with_figures(Relaxations relaxations, const wire::Figures& figures);

}  // namespace opconform

#pragma once

#include "harness/case/case.hpp"
#include "harness/spec/catalogue.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {

constexpr uint32_t abi_mode(Mode mode) { return mode == Mode::eager ? OC_EAGER : OC_GRAPH; }

/// A plugin's claim, checked against the op's spec.
class Claim {
 public:
  /// Throws InputError for a name that the spec or the harness does not know.
  Claim(const Spec& spec, const wire::Claim& given, uint32_t index, Relaxations of_device);

  [[nodiscard]] bool covers(const Subject& subject, Mode mode) const;
  /// For a case that it covers: whether the case is within its limits.
  [[nodiscard]] bool selects(const Case& test) const;

  [[nodiscard]] uint32_t index() const { return index_; }
  [[nodiscard]] bool has_feature(uint32_t feature) const {
    return (given_.features & feature) != 0;
  }
  /// With the device's, and with the figures that either declares.
  [[nodiscard]] Relaxations relaxations() const { return relaxations_; }

  [[nodiscard]] const wire::Claim& given() const { return given_; }
  /// By input. One that is not named, or has an empty list, takes its spec's dtypes.
  [[nodiscard]] const std::map<std::string, std::vector<DType>>& operand_dtypes() const {
    return operand_dtypes_;
  }
  /// Empty unless the claim names dtypes for the first output.
  [[nodiscard]] const std::vector<DType>& result_dtypes() const { return result_dtypes_; }
  /// By attribute, as attribute_text() writes them. For a list, the values of its items.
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
};

/// From a list of names. Throws InputError.
Relaxations parse_relaxations(const std::string& list);

/// `relaxations` with these figures in place of its own for the same functions. Throws InputError.
Relaxations with_figures(Relaxations relaxations, const wire::Figures& figures);

}  // namespace opconform

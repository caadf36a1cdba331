#pragma once

#include "harness/cases/case.hpp"
#include "harness/spec/catalogue.hpp"
#include "harness/worker/protocol.hpp"

namespace opconform {

enum class Mode : uint32_t { eager = OC_EAGER, graph = OC_GRAPH };

inline std::string name_of(Mode mode) { return mode == Mode::eager ? "eager" : "graph"; }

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
  [[nodiscard]] Relaxations relaxations() const { return relaxations_; }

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

}  // namespace opconform

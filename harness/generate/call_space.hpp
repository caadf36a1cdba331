#pragma once

#include "harness/generate/covering_array.hpp"
#include "harness/generate/instance.hpp"

namespace opconform {

/// The calls of one form as the factors of a design: each extent, attribute and optional input, and
/// the operand that is broadcast.
class CallSpace {
 public:
  CallSpace(const Subject& subject, const Form& form);

  /// A factor that is an extent.
  struct Extent {
    Instance::Slot slot;
    size_t factor;
    /// The extent at each level.
    Shape values;
    /// The form allows no others.
    bool is_fixed;
    /// The first that the form lists, or else 1.
    int64_t usual;
  };

  /// Changes a call's values or layouts. False if it does not apply to the call.
  using Variation = std::function<bool(CallCase&)>;

  /// Adds a factor whose first level changes nothing. Returns the traits of the other levels.
  TraitSet add_variations(std::vector<Variation> variations);

  [[nodiscard]] const std::vector<Factor>& factors() const { return factors_; }
  [[nodiscard]] const std::vector<Extent>& extents() const { return extents_; }
  /// For the factor of each attribute: the level of its usual value, or of the form's first choice.
  [[nodiscard]] const std::map<size_t, size_t>& usual_attributes() const {
    return usual_attributes_;
  }
  /// What kernels choose their paths by: sizes, residues, most attributes, and absent inputs.
  [[nodiscard]] const TraitSet& main_traits() const { return main_traits_; }
  /// Each extent that the form fixes, and the values of attributes that have many.
  [[nodiscard]] const TraitSet& detailed_traits() const { return detailed_traits_; }

  /// Empty unless the call is valid and has a result that is not empty. `exact` replaces the values
  /// of the extents, in their order.
  [[nodiscard]] std::optional<CallCase> call(const Levels& levels, const Shape& exact = {}) const;
  /// The bulk_cost_of that call.
  [[nodiscard]] std::optional<int64_t> cost(const Levels& levels, const Shape& exact = {}) const;

 private:
  /// Empty once there are no more numbers for traits.
  TraitSet new_trait();
  size_t add_plain_factor(size_t levels, TraitSet& kind);
  void add_extent(const Instance::Slot& slot, Shape values, bool is_fixed);
  [[nodiscard]] CallCase unchecked_call(const Levels& levels, const Shape& exact) const;

  Subject subject_;
  Instance instance_;
  std::vector<Factor> factors_;
  size_t traits_ = 0;
  TraitSet main_traits_;
  TraitSet detailed_traits_;

  std::vector<Extent> extents_;
  std::map<std::string, size_t> attribute_factors_;
  std::map<size_t, size_t> usual_attributes_;
  std::map<size_t, size_t> input_factors_;
  std::optional<size_t> broadcast_factor_;
  std::map<size_t, std::vector<Variation>> variations_;
};

}  // namespace opconform

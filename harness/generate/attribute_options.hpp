#pragma once

#include "harness/case/case.hpp"
#include "harness/case/random.hpp"

namespace opconform {

/// Makes the choices for one attempt to build a call. While the number of combinations is within
/// `limit`, successive attempts go through all of them. Each choice beyond that goes through its
/// own options once, from a random start, and is random afterwards.
class Chooser {
 public:
  Chooser(RandomKey key, size_t attempt, size_t limit)
      : key_(key), attempt_(attempt), limit_(limit) {}

  template <class Options>
  typename Options::value_type among(const Options& options) {
    return options[next(options.size())];
  }

  /// This attempt was the last of all combinations.
  [[nodiscard]] bool is_exhausted() const { return counted_all_ && attempt_ + 1 >= combinations_; }

 private:
  size_t next(size_t options);

  RandomKey key_;
  size_t attempt_;
  size_t limit_;
  size_t combinations_ = 1;
  bool counted_all_ = true;
};

/// The values that a form gives an attribute, for a first input of this rank.
std::vector<AttributeValue> options_from_form(const AttributeSpec& attribute, const Form& form,
                                              const Binding& binding, int64_t rank);

/// The values of an attribute: from the form, from the spec's list, or those that its type allows
/// for a first input of this rank.
std::vector<AttributeValue> options_of(const Subject& subject, const AttributeSpec& attribute,
                                       const Form& form, const Binding& binding, int64_t rank);

/// One of those for each attribute.
Attributes choose_attributes(const Subject& subject, const Form& form, const Binding& binding,
                             size_t rank, Chooser& chooser);

}  // namespace opconform

#pragma once

#include "harness/case/case.hpp"
#include "harness/modes/power/architectures.hpp"

/// Random calls as real models make them. They owe nothing to the specs' forms or the generators,
/// and so can measure both.
namespace opconform {

/// The families that the figures are given for.
inline const std::vector<std::string> kModelFamilies{"matmul", "attention", "conv2d", "norms",
                                                     "others"};

/// One of kModelFamilies. Empty if no layer here calls this built-in op in this dtype.
std::string_view model_family(const Subject& subject);

/// A call whose extents are still named, so that they can change together.
struct ModelCall {
  Subject subject;
  /// Each input and attribute, as in {"x", "batch*length,hidden"}.
  std::vector<std::pair<std::string, std::string>> arguments;
  ModelSetting workload;

  /// It may be far beyond the limit on a case's elements.
  [[nodiscard]] CallCase call() const;
};

/// The subject must have a model_family.
ModelCall draw_model_call(const Subject& subject, RandomKey key);

}  // namespace opconform

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opconform {

struct Report;

/// How much a failure can hurt a user of the device, worst first.
enum class Harm : uint8_t {
  wrong,
  crash,
  wrong_at_extremes,
  inaccurate,
  last_digits,
  accepts_invalid,
  empty_tensors,
  /// A known failure, an error of the harness, or a finding that was stored without a harm.
  unranked
};

inline constexpr std::array<std::string_view, 8> kHarmNames{
    "wrong",       "crash",           "wrong_at_extremes", "inaccurate",
    "last_digits", "accepts_invalid", "empty_tensors",     "unranked"};

/// The case of a finding that does the most harm, and its most wrong element.
struct WorstCase {
  Harm harm = Harm::unranked;
  std::string case_id;
  std::string message;
  /// As a share of the size of the result. 0 where no element has an error to measure.
  double error = 0;

  [[nodiscard]] bool is_worse_than(const WorstCase& other) const;
  /// As in "a wrong result on ordinary input, off by 200% of its scale".
  [[nodiscard]] std::string harm_text() const;
};

/// Declarations that leave out a kind of call. The others are the names of relaxations.
inline constexpr const char* kNoEmptyTensors = "min_extent=1";
inline constexpr const char* kNoScalars = "min_rank=1";
inline constexpr const char* kNoValidation = "validates=False";

/// The failures of one device that one declaration would clear.
struct SharedCause {
  std::string device;
  std::string declaration;
  int64_t findings = 0;
  std::vector<std::string> ops;

  /// What they have in common, as in "fail only on empty tensors".
  [[nodiscard]] std::string cause() const;
};

/// Largest first. A finding is in one group at most, and a group has at least two.
std::vector<SharedCause> shared_causes(const Report& report);

}  // namespace opconform

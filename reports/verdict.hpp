#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace opconform {

enum class Verdict : uint8_t {
  pass,
  relaxed,
  known,
  fail,
  crash,
  timeout,
  unsupported,
  unconstrained,
  skipped,
  error
};

inline constexpr std::array<std::string_view, 10> kVerdictNames{
    "pass",    "relaxed",     "known",         "fail",    "crash",
    "timeout", "unsupported", "unconstrained", "skipped", "error"};

/// What went wrong. A case that shows several kinds is filed under the first.
enum class Kind : uint8_t {
  crash,
  timeout,
  shape,
  dtype,
  out_of_bounds,
  input_modified,
  device_error,
  accepted_invalid,
  unwritten,
  value,
  special_value,
  nondeterministic
};

inline constexpr std::array<std::string_view, 12> kKindNames{
    "crash",        "timeout",          "shape",     "dtype", "out_of_bounds", "input_modified",
    "device_error", "accepted_invalid", "unwritten", "value", "special_value", "nondeterministic"};

inline std::string name_of(Verdict verdict) {
  return std::string(kVerdictNames[static_cast<size_t>(verdict)]);
}
inline std::string name_of(Kind kind) { return std::string(kKindNames[static_cast<size_t>(kind)]); }

inline bool is_failure(Verdict verdict) {
  return verdict == Verdict::fail || verdict == Verdict::crash || verdict == Verdict::timeout;
}

/// The device's result was compared with the reference, and conforms.
inline bool conforms(Verdict verdict) { return verdict <= Verdict::known; }

class Counts {
 public:
  int64_t& operator[](Verdict verdict) { return counts_[static_cast<size_t>(verdict)]; }
  int64_t operator[](Verdict verdict) const { return counts_[static_cast<size_t>(verdict)]; }
  Counts& operator+=(const Counts& more);

  [[nodiscard]] int64_t total() const;
  [[nodiscard]] int64_t failures() const;
  /// As in "120 pass, 3 known", without the verdicts that did not occur.
  [[nodiscard]] std::string summary() const;

 private:
  std::array<int64_t, kVerdictNames.size()> counts_{};
};

}  // namespace opconform

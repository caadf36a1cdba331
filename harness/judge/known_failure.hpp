#pragma once

#include "harness/judge/discrepancy.hpp"
#include "harness/run/device.hpp"
#include "reference/influence.hpp"

namespace opconform {

/// One entry of a known-failures file.
class KnownFailure {
 public:
  /// With `owner`, the entry holds for that device alone. Throws InputError.
  KnownFailure(const JsonNode& node, const Catalogue& catalogue, KnownFailureReport place,
               const Device* owner);

  [[nodiscard]] bool concerns_op(const Spec& spec) const;

  [[nodiscard]] bool concerns_cell(const Device& device, const Subject& subject, Mode mode) const;
  [[nodiscard]] bool concerns_case(const Case& test, const std::string& implementation) const;
  [[nodiscard]] bool has_kind(Kind kind) const { return std::ranges::count(kinds_, kind) != 0; }

  /// The discrepancies of one call that the entry's `where` covers.
  class Region {
   public:
    Region(const KnownFailure& entry, const Subject& subject, const PreparedCall& call);
    [[nodiscard]] bool contains(const Discrepancy& discrepancy) const;

   private:
    bool everywhere_;
    bool anywhere_ = true;
    std::vector<Marks> by_result_;
  };

  [[nodiscard]] const std::string& reason() const { return report_.reason; }
  [[nodiscard]] const Patterns& patterns() const { return patterns_; }
  [[nodiscard]] bool is_expired() const { return expired_; }
  [[nodiscard]] const KnownFailureReport& report() const { return report_; }
  [[nodiscard]] const std::string& canonical() const { return canonical_; }

 private:
  /// Both ends NaN stands for NaN itself.
  using Interval = std::pair<Literal, Literal>;

  [[nodiscard]] bool allows(const std::string& key, const std::vector<std::string>& values) const;
  void read_where(const JsonNode& node, const Catalogue& catalogue);

  KnownFailureReport report_;
  const Device* owner_;
  std::string canonical_;
  std::vector<Kind> kinds_;
  Patterns patterns_;
  std::map<std::string, std::vector<Interval>> where_;
  bool expired_ = false;
};

using KnownFailures = std::vector<KnownFailure>;

/// Throws InputError.
KnownFailures read_known_failures(const std::filesystem::path& file, const Catalogue& catalogue,
                                  const Device* owner = nullptr);

}  // namespace opconform

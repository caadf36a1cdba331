#pragma once

#include "harness/judge/call_filter.hpp"
#include "harness/judge/ceiling.hpp"
#include "harness/judge/region.hpp"
#include "harness/spec/catalogue.hpp"

namespace opconform {

/// The properties of a device that a known failure can filter on.
struct DeviceIdentity {
  /// The name with its options, or the label. It is unique within a run.
  std::string name;
  /// The name that the plugin gives itself.
  std::string plugin_name;
  std::string libraries;
  std::string instruction_set;
};

/// One entry of a known-failures file.
class KnownFailure {
 public:
  /// If `place` names a device, the entry holds for that one alone. Throws InputError.
  KnownFailure(const JsonNode& node, const Catalogue& catalogue, KnownFailureReport place);

  [[nodiscard]] bool concerns_op(const Spec& spec) const;

  [[nodiscard]] bool concerns_cell(const DeviceIdentity& device, const Subject& subject,
                                   Mode mode) const;
  /// Always false if the entry has expired or is a draft.
  [[nodiscard]] bool concerns_call(const Case& test, size_t call,
                                   const std::string& implementation) const;
  [[nodiscard]] bool allows_message(const Discrepancy& discrepancy,
                                    const DecodedCall& decoded) const;
  [[nodiscard]] bool has_kind(Kind kind) const { return std::ranges::count(kinds_, kind) != 0; }

  [[nodiscard]] const InputValues& where() const { return where_; }
  [[nodiscard]] const ErrorCeiling& ceiling() const { return ceiling_; }
  /// The largest share of any one cell's cases that the entry may cover.
  [[nodiscard]] std::optional<double> max_share() const { return max_share_; }
  /// The most wrong elements that the entry may cover in one call.
  [[nodiscard]] int64_t max_elements() const { return max_elements_; }
  [[nodiscard]] const std::string& reason() const { return report_.reason; }
  /// The reason, and where the behaviour is documented if it is.
  [[nodiscard]] std::string explanation() const;
  [[nodiscard]] const Patterns& patterns() const { return patterns_; }
  [[nodiscard]] bool is_expired() const { return expired_; }
  [[nodiscard]] const KnownFailureReport& report() const { return report_; }
  /// Its reason is still TODO.
  [[nodiscard]] bool is_draft() const { return is_draft_; }
  /// As in "known.json: /entries/3".
  [[nodiscard]] std::string place() const;
  /// A digest of its JSON, without comments and spacing.
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  [[nodiscard]] bool allows(const std::string& key, const std::vector<std::string>& values) const;
  void read_where(const JsonNode& node, const std::vector<const Spec*>& ops);

  KnownFailureReport report_;

  std::string digest_;
  std::vector<Kind> kinds_;
  Patterns patterns_;
  InputValues where_;
  CallFilter calls_;
  ErrorCeiling ceiling_;
  std::optional<double> max_share_;
  int64_t max_elements_ = INT64_MAX;
  bool expired_ = false;
  bool is_draft_ = false;
};

using KnownFailures = std::vector<KnownFailure>;

/// With an `owner`, the entries hold for the device of that name alone. Throws InputError.
KnownFailures read_known_failures(const std::filesystem::path& file, const Catalogue& catalogue,
                                  const std::string& owner = "");

/// The entries that are already in the file of --record-known, which may be absent or empty.
KnownFailures read_recorded_failures(const std::filesystem::path& file, const Catalogue& catalogue);

}  // namespace opconform

#include <concepts>

#include "reports/fields.hpp"
#include "reports/formats.hpp"
#include "reports/json_writer.hpp"

namespace opconform {
namespace {

std::string plain_json(std::string_view text) { return json_string(text); }
std::string plain_json(Verdict verdict) { return json_string(name_of(verdict)); }
std::string plain_json(Kind kind) { return json_string(name_of(kind)); }
std::string plain_json(Harm harm) { return json_string(kHarmNames[static_cast<size_t>(harm)]); }
std::string plain_json(bool flag) { return flag ? "true" : "false"; }
std::string plain_json(double number) { return json_number(number); }
std::string plain_json(std::integral auto number) { return std::to_string(number); }

std::string plain_json(const Counts& counts) {
  JsonObject object;
  for (size_t i = 0; i < kVerdictNames.size(); ++i)
    object.add(kVerdictNames[i], plain_json(counts[static_cast<Verdict>(i)]));
  return object.text();
}

std::string plain_json(const ErrorBin& bin) {
  return json_array(std::array{plain_json(bin.from), plain_json(bin.to), plain_json(bin.error),
                               plain_json(bin.bound)},
                    std::identity());
}

template <class Value, class AnyReport>
std::string json_in_report(const Value& value, const AnyReport& report);

/// The list of fields.hpp that adds each field of `value` to `json`.
template <class Value, class AnyReport>
struct FieldWriter {
  const Value& value;
  const AnyReport& report;
  JsonObject& json;

  template <class As>
  void derived(std::string_view key, const As& as) const {
    if constexpr (std::invocable<As, AnyReport>) {
      derived(key, as(report));
    } else if constexpr (std::same_as<Value, AnyReport> && std::ranges::range<As>) {
      json.add(key, json_lines(as, [&](const auto& item) { return json_in_report(item, report); }));
    } else {
      json.add(key, json_in_report(as, report));
    }
  }

  void field(std::string_view key, auto member) const { derived(key, value.*member); }
  void field(std::string_view key, auto /*member*/, const auto& as) const { derived(key, as); }
  void required(std::string_view key, auto member, const auto&... as) const {
    field(key, member, as...);
  }

  void object(std::string_view key, bool is_given, const auto& fill) const {
    JsonObject nested;
    if (is_given) fill(FieldWriter{value, report, nested});
    json.add(key, is_given ? nested.text() : "null");
  }

  template <class Member, class Owner>
  [[nodiscard]] FieldWriter<Member, AnyReport> of(Member Owner::*member) const {
    return {value.*member, report, json};
  }
};

template <class Value, class AnyReport>
JsonObject with_fields(JsonObject json, const Value& value, const AnyReport& report) {
  list_fields(value, FieldWriter<Value, AnyReport>{value, report, json});
  return json;
}

template <class Value, class AnyReport>
std::string json_in_report(const Value& value, const AnyReport& report) {
  if constexpr (requires { plain_json(value); }) {
    return plain_json(value);
  } else if constexpr (std::same_as<Value, Binades>) {
    return json_array(value, [&](const auto& entry) {
      return json_in_report(SignedBinade{entry.second, entry.first.first}, report);
    });
  } else if constexpr (requires { typename Value::mapped_type; }) {
    JsonObject object;
    for (const auto& [key, member] : value) object.add(key, json_in_report(member, report));
    return object.text();
  } else if constexpr (std::ranges::range<Value>) {
    return json_array(value, [&](const auto& item) { return json_in_report(item, report); });
  } else if constexpr (requires { value.has_value(); }) {
    return value ? json_in_report(*value, report) : "null";
  } else {
    return with_fields({}, value, report).text();
  }
}

}  // namespace

JsonObject json_object_for(const CellKey& cell) { return with_fields({}, cell, Report()); }

std::string to_json(const Report& report) {
  return with_fields(JsonObject::document("opconform-report"), report, report).text();
}

std::string to_json(const SweepReport& report) {
  return with_fields(JsonObject::document("opconform-sweep"), report, report).text();
}

}  // namespace opconform

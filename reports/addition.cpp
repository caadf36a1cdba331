// How the cells and sweeps of parts of a run add up. No sum depends on the order of the parts.

#include <algorithm>
#include <tuple>

#include "reports/fields.hpp"

namespace opconform {
namespace {

/// Reasons often quote a shape, so there can be as many as cases.
constexpr size_t kMostReasons = 5;

/// Texts say what is being added up, so the parts agree on them.
void add_up(std::string& /*name*/, const std::string& /*same*/) {}
void add_up(int64_t& count, int64_t more) { count += more; }
void add_up(Counts& counts, const Counts& more) { counts += more; }
void add_up(bool& flag, bool more) { flag |= more; }
/// Real numbers are errors, of which the largest counts.
void add_up(double& error, double more) { error = std::max(error, more); }

void add_up(std::set<std::string>& names, const std::set<std::string>& more) {
  names.insert(more.begin(), more.end());
}

/// Whether the sum exceeds the ceiling is left to apply_gates.
void add_up(KnownShare& share, const KnownShare& more) {
  share = {share.cases + more.cases, more.ceiling};
}

void add_up(CallResults& results, const CallResults& more);

template <class Value>
void add_up(std::map<std::string, Value>& values, const std::map<std::string, Value>& more) {
  for (const auto& [name, value] : more) add_up(values[name], value);
}

void add_up(std::vector<FigureReport>& figures, const std::vector<FigureReport>& more) {
  for (const FigureReport& figure : more) add_figure(figure, figures);
}

void add_up(std::vector<ErrorBin>& bins, const std::vector<ErrorBin>& more) {
  for (const ErrorBin& bin : more) {
    const auto place = std::ranges::lower_bound(bins, bin.from, {}, &ErrorBin::from);
    if (place == bins.end() || place->from != bin.from) {
      bins.insert(place, bin);
    } else if (bin.is_worse_than(*place)) {
      *place = bin;
    }
  }
}

void add_up(Binades& binades, const Binades& more) {
  for (const auto& [key, part] : more) {
    Binade& binade = binades.try_emplace(key, Binade{.worst = part.worst}).first->second;
    binade.inputs += part.inputs;
    binade.wrong += part.wrong;
    if (part.worst.is_worse_than(binade.worst)) binade.worst = part.worst;
  }
}

void add_up(std::vector<SweepFailure>& failures, const std::vector<SweepFailure>& more) {
  const auto key = [](const SweepFailure& one) {
    return std::tuple(one.verdict == Verdict::known, one.verdict, std::string_view(one.kind));
  };
  for (const SweepFailure& failure : more) {
    const auto place = std::ranges::lower_bound(failures, key(failure), {}, key);
    if (place == failures.end() || key(*place) != key(failure)) {
      failures.insert(place, failure);
      continue;
    }
    const int64_t inputs = place->inputs + failure.inputs;
    if (failure.block < place->block) *place = failure;
    place->inputs = inputs;
  }
}

/// Only the first shard tries them.
void add_up(std::vector<SpecialInput>& specials, const std::vector<SpecialInput>& more) {
  if (specials.empty()) specials = more;
}

void add_up(SizeCounts& counts, const SizeCounts& more);

/// The list of fields.hpp that adds each field of `more` to that of `sum`.
template <class Value>
struct FieldAdder {
  Value& sum;
  const Value& more;

  void field(std::string_view /*key*/, auto member, const auto&... /*as*/) const {
    add_up(sum.*member, more.*member);
  }
  void required(std::string_view key, auto member, const auto&... /*as*/) const {
    field(key, member);
  }
  void derived(std::string_view /*key*/, const auto& /*as*/) const {}
  void object(std::string_view /*key*/, bool /*is_given*/, const auto& fill) const { fill(*this); }

  template <class Member, class Owner>
  [[nodiscard]] FieldAdder<Member> of(Member Owner::*member) const {
    return {sum.*member, more.*member};
  }
};

template <class Value>
void add_fields(Value& sum, const Value& more) {
  list_fields(sum, FieldAdder<Value>{sum, more});
}

void add_up(SizeCounts& counts, const SizeCounts& more) { add_fields(counts, more); }
void add_up(CallResults& results, const CallResults& more) { add_fields(results, more); }

}  // namespace

void Cell::add(const Cell& part) {
  LargestCase larger = part.largest.is_larger_than(largest) ? part.largest : largest;
  add_fields(*this, part);
  largest = std::move(larger);
  while (declined.size() > kMostReasons) declined.erase(std::prev(declined.end()));
}

void Sweep::add(const Sweep& part) {
  if (std::tie(part.worst_ulp, part.worst.x) > std::tie(worst_ulp, worst.x)) worst = part.worst;
  add_fields(*this, part);
}

}  // namespace opconform

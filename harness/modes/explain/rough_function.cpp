// A figure can be stretched to cover any small error. So a function is blamed only if its error
// shows on few elements and on ordinary data, and if no other function fits the errors better.

#include "harness/modes/explain/rough_function.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/generate/suite.hpp"
#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

/// A function that is off by more than this, relatively or absolutely, is wrong and not rough.
constexpr double kLargestError = 0x1p-5;
/// The error must show in a case of at most this many elements. That leaves room for a kernel that
/// uses its fast function only on whole vectors.
constexpr int64_t kMostElementsToShow = 128;
/// How many times the figure for ordinary data the other values may need. A cancellation needs far
/// more.
constexpr double kMostSpread = 16;
/// Bounds whose radii differ by less than this many binades, on average, fit equally well.
constexpr double kSameFit = 0.5;

struct Suspect : RoughFunction {
  /// The device's op of that name is within its bound.
  bool is_right_alone = false;
  /// The mean logarithm of the radii under its figure.
  double width = 0;

  [[nodiscard]] int evidence() const { return is_rough_alone ? 1 : is_right_alone ? -1 : 0; }
};

Relaxations declaring(const DeclaredFigure& figure) { return Relaxations().with_figure(figure); }

double epsilon_of(const Subject& subject) { return format_of(compute_type(subject.dtype)).epsilon; }

/// The least of 1, 1.5, 2, 3, 4, 5, 6 or 8 times a power of ten that is at least `x`.
double round_number_above(double x) {
  const double decade = std::pow(10.0, std::floor(std::log10(x)));
  for (const double step : {1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (step * decade >= x) return step * decade;
  }
  return 10 * decade;
}

/// Raises a figure, by quarters of a binade, until it covers each probe that it is shown.
class FigureSearch {
 public:
  FigureSearch(const Survey& survey, const std::string& function, FigureKind kind)
      : survey_(survey),
        function_(function),
        kind_(kind),
        unit_(kind == FigureKind::ulp ? 1 : epsilon_of(survey.subject())),
        last_step_(static_cast<int>(4 * std::log2(kLargestError / epsilon_of(survey.subject())))) {}

  [[nodiscard]] DeclaredFigure figure() const { return at(step_); }
  [[nodiscard]] bool can_cover(const Probe& probe) const { return covers(probe, last_step_); }

  /// False if the largest figure is too small.
  bool cover(const Probe& probe) {
    if (covers(probe, step_)) return true;
    if (!can_cover(probe)) return false;
    for (int too_low = std::exchange(step_, last_step_); step_ - too_low > 1;) {
      const int middle = (too_low + step_) / 2;
      (covers(probe, middle) ? step_ : too_low) = middle;
    }
    return true;
  }

 private:
  [[nodiscard]] DeclaredFigure at(int step) const {
    return {function_, kind_, unit_ * std::exp2(step / 4.0)};
  }
  [[nodiscard]] bool covers(const Probe& probe, int step) const {
    return survey_.covers(probe, declaring(at(step)));
  }

  const Survey& survey_;
  std::string function_;
  FigureKind kind_;
  double unit_;
  int last_step_;
  int step_ = 0;
};

/// The smoke tier of the op that has the function's name, if the device claims it. The errors of a
/// 16-bit float are mostly hidden by its rounding, so its compute type comes first.
std::vector<Probe> run_alone(const std::string& function, Survey& survey) {
  const Spec* spec = survey.prober().catalogue().find(function);
  const DType own = survey.subject().dtype;
  for (const DType dtype : {compute_type(own), own}) {
    if (spec == nullptr || !spec->has_cell(dtype, Direction::forward)) continue;
    std::vector<Probe> probes =
        run_all(generate_cases({spec, dtype}, Tier::smoke), survey.prober());
    if (!probes.empty()) return probes;
  }
  return {};
}

double mean_log_radius(Survey& survey, Relaxations assumed) {
  double sum = 0;
  int64_t count = 0;
  for (const Probe& probe : survey.probes()) {
    if (!has_values(probe, "ordinary")) continue;
    for_each_sample(probe, assumed, [&](const ComparedElement& sample) {
      if (sample.strict.is_exact()) return;
      sum += std::log2(std::min(sample.relaxed.radius, sample.format.largest));
      ++count;
    });
  }
  return count == 0 ? 0 : sum / static_cast<double>(count);
}

std::optional<Suspect> examine(const std::string& function, FigureKind kind, Survey& survey) {
  FigureSearch search(survey, function, kind);
  if (!search.can_cover(survey.smallest())) return std::nullopt;
  bool shows_on_ordinary_data = false;
  for (const Probe& probe : survey.probes()) {
    if (!has_values(probe, "ordinary")) continue;
    shows_on_ordinary_data |= has_failure(probe.judgement, Kind::value);
    if (!search.cover(probe)) return std::nullopt;
  }
  const double for_ordinary_data = search.figure().figure;
  for (const Probe& probe : survey.probes()) {
    if (!search.cover(probe)) return std::nullopt;
  }
  const bool is_even =
      shows_on_ordinary_data && search.figure().figure <= kMostSpread * for_ordinary_data;

  Suspect suspect;
  suspect.width = mean_log_radius(survey, declaring(search.figure()));
  const Subject& subject = survey.subject();
  suspect.is_the_op = subject.spec->name == function && subject.direction == Direction::forward;
  if (!suspect.is_the_op) {
    const std::vector<Probe> alone = run_alone(function, survey);
    for (const Probe& probe : alone)
      suspect.is_rough_alone |= has_failure(probe.judgement, Kind::value) && search.cover(probe);
    suspect.is_right_alone = !alone.empty() && !suspect.is_rough_alone;
  }
  const bool is_seen_alone = suspect.is_the_op || suspect.is_rough_alone;
  if (!is_even && !is_seen_alone) return std::nullopt;

  // More cases will find a larger error, above all where other steps of the op hide part of it.
  suspect.figure = search.figure();
  suspect.figure.figure = round_number_above(suspect.figure.figure * (is_seen_alone ? 1.2 : 1.5));
  if (survey.admits_zeros(declaring(suspect.figure))) return std::nullopt;
  return suspect;
}

/// On equal elements a function's error cancels in a ratio, and that of the division does not.
bool is_division_cleared(Survey& survey) {
  bool has_run = false;
  for (const Probe& probe : survey.probes()) {
    if (!has_values(probe, "constant")) continue;
    if (has_failure(probe.judgement, Kind::value)) return false;
    has_run = true;
  }
  return has_run;
}

/// A function is rough whatever the size of the tensor.
bool fails_at_several_sizes(Survey& survey) {
  std::set<int64_t> sizes;
  for (const Probe& probe : survey.probes()) {
    if (has_failure(probe.judgement, Kind::value)) sizes.insert(probe.prepared.test.elements());
  }
  return sizes.size() > 1;
}

/// As in "40", "150000" or "0.0001", which Python and the plugin ABI both read.
std::string figure_text(double figure) { return fmt::format("{:.6g}", figure); }

}  // namespace

std::vector<RoughFunction> rough_functions(Survey& survey) {
  if (!is_float(survey.subject().dtype) ||
      survey.smallest().prepared.test.elements() > kMostElementsToShow ||
      !fails_at_several_sizes(survey))
    return {};
  const std::string& division = declarable_functions()[kDivision];
  std::vector<Suspect> suspects;
  for (const std::string& function : declarable_functions()) {
    std::optional<Suspect> best = examine(function, FigureKind::ulp, survey);
    std::optional<Suspect> absolute =
        function == division ? std::nullopt : examine(function, FigureKind::absolute, survey);
    if (absolute && (!best || absolute->width < best->width - kSameFit)) best = absolute;
    if (best) suspects.push_back(std::move(*best));
  }
  if (suspects.size() > 1 && is_division_cleared(survey)) {
    std::erase_if(suspects, [&](const Suspect& one) {
      return one.figure.function == division && !one.is_rough_alone;
    });
  }
  std::ranges::stable_sort(
      suspects, {}, [](const Suspect& one) { return std::pair(-one.evidence(), one.width); });
  std::vector<RoughFunction> best;
  for (const Suspect& one : suspects) {
    if (one.evidence() == suspects.front().evidence() &&
        one.width < suspects.front().width + kSameFit)
      best.push_back(static_cast<const RoughFunction&>(one));
  }
  return best;
}

Hypothesis hypothesis_of(const std::vector<RoughFunction>& functions) {
  std::vector<std::string> names;
  std::vector<std::string> declarations;
  for (const RoughFunction& rough : functions) {
    const auto& [function, kind, figure] = rough.figure;
    names.push_back(function);
    declarations.push_back(
        fmt::format(R"({}={{"{}": {}}})", name_of(kind), function, figure_text(figure)));
  }
  return {"rough_function", fmt::format("matches a rough {} (declaring {} would cover it)",
                                        fmt::join(names, " or "), fmt::join(declarations, " or "))};
}

}  // namespace opconform

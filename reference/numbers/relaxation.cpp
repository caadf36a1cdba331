#include "reference/numbers/relaxation.hpp"

#include <algorithm>

#include "reference/numbers/declared_accuracy.hpp"

namespace opconform {
namespace {

std::vector<DeclaredFigure> all_but(std::vector<DeclaredFigure> figures, std::string_view function,
                                    FigureKind kind) {
  std::erase_if(figures, [&](const DeclaredFigure& one) {
    return one.function == function && one.kind == kind;
  });
  return figures;
}

}  // namespace

std::optional<Relaxation> relaxation_named(std::string_view name) {
  for (size_t i = 0; i < kRelaxationNames.size(); ++i) {
    if (kRelaxationNames[i] == name) return static_cast<Relaxation>(i);
  }
  return std::nullopt;
}

Relaxations Relaxations::with(Relaxations more) const {
  if (accuracy_ == nullptr || more.accuracy_ == nullptr || accuracy_ == more.accuracy_)
    return of(bits_ | more.bits_, accuracy_ == nullptr ? more.accuracy_ : accuracy_);
  std::vector<DeclaredFigure> merged = figures();
  for (const DeclaredFigure& other : more.figures()) {
    const auto same = std::ranges::find_if(merged, [&](const DeclaredFigure& one) {
      return one.function == other.function && one.kind == other.kind;
    });
    if (same == merged.end()) {
      merged.push_back(other);
    } else {
      same->figure = std::max(same->figure, other.figure);
    }
  }
  return of(bits_ | more.bits_, DeclaredAccuracy::of(std::move(merged)));
}

std::vector<Relaxation> Relaxations::members() const {
  std::vector<Relaxation> members;
  for (size_t i = 0; i < kRelaxationNames.size(); ++i) {
    if (has(static_cast<Relaxation>(i))) members.push_back(static_cast<Relaxation>(i));
  }
  if (has(Relaxation::declared_accuracy)) members.push_back(Relaxation::declared_accuracy);
  return members;
}

std::vector<std::string> Relaxations::names() const {
  std::vector<std::string> names;
  for (const Relaxation one : members()) {
    names.emplace_back(one == Relaxation::declared_accuracy
                           ? "declared_accuracy"
                           : kRelaxationNames[static_cast<size_t>(one)]);
  }
  return names;
}

const std::vector<DeclaredFigure>& Relaxations::figures() const {
  static const std::vector<DeclaredFigure> none;
  return accuracy_ == nullptr ? none : accuracy_->list();
}

Relaxations Relaxations::with_figure(const DeclaredFigure& figure) const {
  std::vector<DeclaredFigure> list = all_but(figures(), figure.function, figure.kind);
  list.push_back(figure);
  return of(bits_, DeclaredAccuracy::of(std::move(list)));
}

Relaxations Relaxations::without_figure(std::string_view function, FigureKind kind) const {
  return of(bits_, DeclaredAccuracy::of(all_but(figures(), function, kind)));
}

}  // namespace opconform

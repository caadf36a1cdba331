#include "reference/numbers/declared_accuracy.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

namespace opconform {
namespace {

/// In the order of the enum.
constexpr std::array<std::string_view, 8> kActivationNames{
    "sigmoid", "silu", "softplus", "log_sigmoid", "gelu", "mish", "elu", "selu"};

size_t slot_of(const std::string& function) {
  const std::vector<std::string>& functions = declarable_functions();
  const auto found = std::ranges::find(functions, function);
  if (found == functions.end()) throw std::invalid_argument("no function is named " + function);
  return found - functions.begin();
}

bool is_tighter(const DeclaredFigure& declared, const UlpFigures& of_spec) {
  const size_t slot = slot_of(declared.function);
  return declared.kind == FigureKind::ulp && of_spec.has(slot) &&
         declared.figure < of_spec.at(slot);
}

}  // namespace

const std::vector<std::string>& declarable_functions() {
  static const std::vector<std::string> functions = [] {
    std::vector<std::string> names(UlpFigures::functions().begin(), UlpFigures::functions().end());
    names.insert(names.end(), kActivationNames.begin(), kActivationNames.end());
    return names;
  }();
  return functions;
}

DeclaredAccuracy::DeclaredAccuracy(std::vector<DeclaredFigure> list)
    : list_(std::move(list)), by_slot_(declarable_functions().size()) {
  for (const DeclaredFigure& declared : list_) {
    Figures& figures = by_slot_[slot_of(declared.function)];
    if (declared.kind == FigureKind::ulp) {
      figures.ulp = declared.figure;
    } else {
      figures.absolute = declared.figure;
    }
  }
}

const DeclaredAccuracy* DeclaredAccuracy::of(std::vector<DeclaredFigure> list) {
  if (list.empty()) return nullptr;
  std::ranges::sort(list);
  static std::mutex mutex;
  static std::map<std::vector<DeclaredFigure>, DeclaredAccuracy> made;
  const std::lock_guard lock(mutex);
  auto found = made.find(list);
  if (found == made.end()) found = made.emplace(list, DeclaredAccuracy(list)).first;
  return &found->second;
}

bool declares_tighter(Relaxations relaxations, const UlpFigures& of_spec) {
  return std::ranges::any_of(relaxations.figures(), [&](const DeclaredFigure& declared) {
    return is_tighter(declared, of_spec);
  });
}

Relaxations without_tighter(Relaxations relaxations, const UlpFigures& of_spec) {
  for (const DeclaredFigure& declared : relaxations.figures()) {
    if (is_tighter(declared, of_spec))
      relaxations = relaxations.without_figure(declared.function, declared.kind);
  }
  return relaxations;
}

Ball as_declared(Activation activation, Ball x, Ball y) {
  const Arithmetic& arithmetic = current_arithmetic;
  const DeclaredAccuracy* declared = arithmetic.precision.relaxations.accuracy();
  if (declared == nullptr || !y.is_finite()) return y;
  const auto& [ulp, absolute] =
      declared->at(UlpFigures::functions().size() + static_cast<size_t>(activation));
  const double ulps =
      ulp ? allowed_ulps(*ulp, arithmetic.precision.storage) + arithmetic.reference_ulps : 0;
  const double error = std::max(ulps * arithmetic.step.format->ulp(y.reach()), absolute);
  // The radius of an inexact argument reaches the result whichever way that is computed.
  return {y.value, x.is_exact() ? std::max(y.radius, error) : y.radius + error};
}

}  // namespace opconform

#pragma once

#include "harness/judge/decoded.hpp"
#include "reports/verdict.hpp"

namespace opconform {

/// One thing that is wrong with a call's outcome.
struct Discrepancy {
  Kind kind = Kind::value;
  /// The element, if it is about one.
  std::optional<Place> place;
  /// Empty for a plain wrong element, of which there may be millions.
  std::string text;
};

using Discrepancies = std::vector<Discrepancy>;

/// The elements that some discrepancies are about.
class PlaceSet {
 public:
  explicit PlaceSet(const Discrepancies& found);

  [[nodiscard]] bool contains(Place place) const {
    return place.result < marks_.size() && place.position < std::ssize(marks_[place.result]) &&
           marks_[place.result][place.position] != 0;
  }

 private:
  std::vector<std::vector<uint8_t>> marks_;
};

/// Every result whose type, and every element whose value, `answer` does not accept.
Discrepancies compare(const DecodedCall& decoded, const Answer& answer, Relaxations relaxations);

/// A narrow dtype has so few values that a kernel may have computed the poison itself. For such an
/// unwritten element, this is the kind that it would then have.
std::optional<Kind> kind_if_written(const Discrepancy& discrepancy, const DecodedCall& decoded);

/// As in "out[0, 3] got 1.5, want 1.25 ± 2e-07 for x = 0.2".
std::string describe(const Discrepancy& discrepancy, const DecodedCall& decoded);

}  // namespace opconform

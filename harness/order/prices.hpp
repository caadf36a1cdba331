#pragma once

#include <cstddef>
#include <deque>

namespace opconform {

/// What some cases ask of a device.
struct Effort {
  double calls = 0;
  /// In the units of cost_of.
  double elements = 0;
  double compilations = 0;

  Effort& operator+=(const Effort& more);
};

/// The seconds that each part of an effort takes. The defaults suit a fast device.
struct Prices {
  double call = 20e-6;
  double element = 10e-9;
  double compilation = 5e-6;

  [[nodiscard]] double of(const Effort& effort) const {
    return call * effort.calls + element * effort.elements + compilation * effort.compilations;
  }
  /// Whether both would put cases in much the same order, whatever their scale.
  [[nodiscard]] bool is_in_proportion_to(const Prices& other) const;
};

/// Learns the prices of one device in one mode from the time that its batches take.
class PriceEstimate {
 public:
  /// Until the times show otherwise, a device that `compiles` is taken to spend most of them so.
  explicit PriceEstimate(bool compiles);

  void observe(const Effort& effort, double seconds);
  [[nodiscard]] const Prices& prices() const { return prices_; }

 private:
  struct Sample {
    Effort effort;
    double seconds;
  };

  void refine();

  Prices prices_;
  std::deque<Sample> samples_;
  double most_elements_per_call_ = 0;
};

}  // namespace opconform

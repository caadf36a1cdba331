#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace opconform {

/// The discrete Fourier transform of one length, in double precision and O(n log n) steps:
/// y[k] is the sum of x[j] * exp(-2 pi i j k / n).
class Dft {
 public:
  using Values = std::vector<std::complex<double>>;

  explicit Dft(int64_t length);

  /// In place. `values` has the transform's length.
  void apply(Values& values) const;

 private:
  /// The same for a power of two, whose roots of unity are in `roots_`.
  void butterflies(Values& values) const;

  int64_t length_;
  /// For the stage that joins halves of length h, its h roots from position h on.
  Values roots_;
  /// Bluestein's chirp, and the transform of its conjugate. Empty for a power of two.
  Values chirp_;
  Values filter_;
};

}  // namespace opconform

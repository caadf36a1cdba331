#include "reference/families/dft.hpp"

#include <bit>
#include <numbers>

namespace opconform {
namespace {

/// exp(-2 pi i k / n). Whole quarter turns are taken out first, so that they are exact.
std::complex<double> root_of_unity(int64_t k, int64_t n) {
  const int64_t quarters = (4 * k + n / 2) / n;
  const double angle =
      std::numbers::pi / 2 * (static_cast<double>(4 * k - quarters * n) / static_cast<double>(n));
  std::complex<double> root(std::cos(angle), -std::sin(angle));
  for (int64_t turn = 0; turn < quarters % 4; ++turn) root = {root.imag(), -root.real()};
  return root;
}

/// Without the operator's slow care for infinities.
std::complex<double> finite_product(std::complex<double> x, std::complex<double> y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

}  // namespace

Dft::Dft(int64_t length) : length_(length) {
  const bool is_power_of_two = std::has_single_bit(static_cast<uint64_t>(length));
  const auto padded = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(is_power_of_two ? length : 2 * length - 1)));
  roots_.resize(padded);
  for (int64_t k = 0; k < padded / 2; ++k) roots_[padded / 2 + k] = root_of_unity(k, padded);
  for (int64_t i = padded / 2 - 1; i > 0; --i) roots_[i] = roots_[2 * i];
  if (is_power_of_two) return;

  chirp_.resize(length);
  filter_.resize(padded);
  for (int64_t j = 0; j < length; ++j) {
    chirp_[j] = root_of_unity(j * j % (2 * length), 2 * length);
    filter_[j] = filter_[(padded - j) % padded] = conj(chirp_[j]) / static_cast<double>(padded);
  }
  butterflies(filter_);
}

void Dft::butterflies(Values& values) const {
  const size_t count = values.size();
  for (size_t i = 1, reversed = 0; i < count; ++i) {
    reversed ^= count - (count >> (std::countr_zero(i) + 1));
    if (i < reversed) std::swap(values[i], values[reversed]);
  }
  for (size_t half = 1; half < count; half *= 2) {
    for (size_t first = 0; first < count; first += 2 * half) {
      for (size_t k = 0; k < half; ++k) {
        const std::complex<double> even = values[first + k];
        const std::complex<double> odd = finite_product(values[first + half + k], roots_[half + k]);
        values[first + k] = even + odd;
        values[first + half + k] = even - odd;
      }
    }
  }
}

// Since 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution between two chirps.
void Dft::apply(Values& values) const {
  if (chirp_.empty()) return butterflies(values);
  for (int64_t j = 0; j < length_; ++j) values[j] = finite_product(values[j], chirp_[j]);
  values.resize(filter_.size());
  butterflies(values);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = conj(finite_product(values[i], filter_[i]));
  butterflies(values);
  values.resize(length_);
  for (int64_t k = 0; k < length_; ++k) values[k] = finite_product(conj(values[k]), chirp_[k]);
}

}  // namespace opconform

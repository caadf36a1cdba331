#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace opconform::draws {

/// Weighted items in a row, which can be taken out. It is a binary tree of sums. A sum is always
/// added up afresh, since subtracting a large weight would lose the small ones.
class Urn {
 public:
  explicit Urn(std::span<const double> weights)
      : leaves_(std::bit_ceil(weights.size())), sums_(2 * leaves_) {
    std::ranges::copy(weights, sums_.begin() + static_cast<int64_t>(leaves_));
    for (size_t node = leaves_ - 1; node > 0; --node) add_up(node);
  }

  [[nodiscard]] double total() const { return sums_[1]; }
  [[nodiscard]] double weight(size_t item) const { return sums_[leaves_ + item]; }

  /// The weight of the items before this one.
  [[nodiscard]] double before(size_t item) const {
    double sum = 0;
    for (size_t node = leaves_ + item; node > 1; node /= 2)
      sum += static_cast<double>(node % 2) * sums_[node - 1];
    return sum;
  }

  /// The item that lies at this share of the total, which must not be 0.
  [[nodiscard]] size_t at(double share) const {
    double rest = share * total();
    size_t node = 1;
    while (node < leaves_) {
      const double left = sums_[2 * node];
      const size_t step = static_cast<size_t>(rest >= left) & size_t{sums_[2 * node + 1] > 0};
      rest -= static_cast<double>(step) * left;
      node = 2 * node + step;
    }
    return node - leaves_;
  }

  void take_out(size_t item) {
    sums_[leaves_ + item] = 0;
    for (size_t node = (leaves_ + item) / 2; node > 0; node /= 2) add_up(node);
  }

 private:
  void add_up(size_t node) { sums_[node] = sums_[2 * node] + sums_[2 * node + 1]; }

  size_t leaves_;
  std::vector<double> sums_;
};

}  // namespace opconform::draws

#pragma once

#include <unistd.h>

#include <utility>

namespace opconform {

/// An open file descriptor, which is closed with this object.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  /// Negative once closed, which poll skips.
  [[nodiscard]] int get() const { return number_; }
  void close() { *this = Descriptor(); }

 private:
  int number_;
};

}  // namespace opconform

#pragma once

#include <mpfr.h>

namespace opconform::test {

/// A 400-bit number.
class Precise {
 public:
  Precise(double x) {
    mpfr_init2(value_, 400);
    mpfr_set_d(value_, x, MPFR_RNDN);
  }
  Precise(const Precise& other) : Precise(0) { mpfr_set(value_, other.value_, MPFR_RNDN); }
  Precise& operator=(Precise other) {
    mpfr_swap(value_, other.value_);
    return *this;
  }
  ~Precise() { mpfr_clear(value_); }

  [[nodiscard]] double rounded() const { return mpfr_get_d(value_, MPFR_RNDN); }

  Precise apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) const {
    Precise result(0);
    function(result.value_, value_, MPFR_RNDN);
    return result;
  }

  Precise apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t),
                const Precise& y) const {
    Precise result(0);
    function(result.value_, value_, y.value_, MPFR_RNDN);
    return result;
  }

  friend Precise operator-(const Precise& x, const Precise& y) { return x.apply(mpfr_sub, y); }
  friend Precise operator+(const Precise& x, const Precise& y) { return x.apply(mpfr_add, y); }
  friend Precise operator*(const Precise& x, const Precise& y) { return x.apply(mpfr_mul, y); }
  friend Precise operator/(const Precise& x, const Precise& y) { return x.apply(mpfr_div, y); }

 private:
  mpfr_t value_;
};

}  // namespace opconform::test

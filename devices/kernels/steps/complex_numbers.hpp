// Complex arithmetic that compiles for a GPU too. T is the compute type.
#pragma once

#include "devices/kernels/complex.hpp"
#include "devices/kernels/elements.hpp"

namespace opconform::kernels {

template <class T>
struct Complex {
  T real;
  T imaginary;

  OC_HOST_DEVICE Complex conjugate() const { return {real, -imaginary}; }
  OC_HOST_DEVICE Complex operator-() const { return {-real, -imaginary}; }
  OC_HOST_DEVICE Complex operator+(Complex y) const {
    return {real + y.real, imaginary + y.imaginary};
  }
  OC_HOST_DEVICE Complex operator-(Complex y) const {
    return {real - y.real, imaginary - y.imaginary};
  }
  OC_HOST_DEVICE Complex operator*(T factor) const { return {real * factor, imaginary * factor}; }
  OC_HOST_DEVICE Complex operator*(Complex y) const {
    return {real * y.real - imaginary * y.imaginary, real * y.imaginary + imaginary * y.real};
  }
  // Smith's algorithm, which does not square the divisor.
  OC_HOST_DEVICE Complex operator/(Complex y) const {
    const bool is_flat = std::fabs(y.real) >= std::fabs(y.imaginary);
    const Complex direction =
        is_flat ? Complex{1, -y.imaginary / y.real} : Complex{y.real / y.imaginary, -1};
    const Complex turned = *this * direction;
    const T length = (y * direction).real;
    return {turned.real / length, turned.imaginary / length};
  }
};

// Both planes of a complex array, by row-major position.
template <class T>
struct ComplexElements {
  explicit ComplexElements(const Array& real_plane)
      : real(real_plane), imaginary(imaginary_beside(real_plane)) {}

  OC_HOST_DEVICE Complex<T> operator[](int64_t i) const { return {real[i], imaginary[i]}; }
  OC_HOST_DEVICE void store(int64_t i, Complex<T> value) const {
    real.store(i, value.real);
    imaginary.store(i, value.imaginary);
  }

  Elements<T> real;
  Elements<T> imaginary;
};

}  // namespace opconform::kernels

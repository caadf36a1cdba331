#pragma once

/// Functions that the C library lacks, or has with too few right digits. They take any double, and
/// are right to the last digit or so where the current arithmetic is float64's.
namespace opconform::special {

double cbrt(double x);
double acosh(double x);
double erfc(double x);
double erfinv(double x);
double lgamma(double x);
double digamma(double x);
double trigamma(double x);
double i0(double x);
double i1(double x);
double i0e(double x);
double i1e(double x);

}  // namespace opconform::special

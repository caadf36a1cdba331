#pragma once

/// Functions that the C library lacks, or has with too few right digits. They take any double.
namespace opconform::special {

double erfinv(double x);
double lgamma(double x);
double digamma(double x);
double trigamma(double x);
double i0(double x);
double i1(double x);
double i0e(double x);
double i1e(double x);

}  // namespace opconform::special

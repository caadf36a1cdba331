#include "reference/families/product_tile.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <bit>
#include <cstring>

#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

constexpr int64_t kRows = ProductTile::kRows;
constexpr int64_t kColumns = ProductTile::kColumns;

using Two = double __attribute__((vector_size(16)));
using Four = double __attribute__((vector_size(32)));
using Eight = double __attribute__((vector_size(64)));

// Vectors go by reference, since how they are passed by value depends on the instruction set.
void spread(double x, Two& lanes) { lanes = Two{x, x}; }

#ifdef __x86_64__
[[gnu::target("avx2")]] void spread(double x, Four& lanes) { lanes = _mm256_set1_pd(x); }
[[gnu::target("avx512f")]] void spread(double x, Eight& lanes) { lanes = _mm512_set1_pd(x); }

[[gnu::target("avx2,fma")]] void add_fused(Four& sum, const Four& x, const Four& y) {
  sum = _mm256_fmadd_pd(x, y, sum);
}
[[gnu::target("avx512f")]] void add_fused(Eight& sum, const Eight& x, const Eight& y) {
  sum = _mm512_fmadd_pd(x, y, sum);
}
#endif

template <bool kFused, class Reals>
void add_product(Reals& sum, const Reals& x, const Reals& y) {
  if constexpr (kFused) {
    add_fused(sum, x, y);
  } else {
    sum += x * y;
  }
}

template <class Reals>
void drop_signs(Reals& x) {
  using Bits = decltype(x < Reals{});
  x = reinterpret_cast<Reals>(reinterpret_cast<Bits>(x) & INT64_MAX);
}

template <class Reals, bool kFused>
void sum_products(const Panel<kRows>& rows, const Panel<kColumns>& columns, ProductTile& tile) {
  for (size_t first = 0; first < kColumns; first += sizeof(Reals) / sizeof(double)) {
    Reals values[kRows]{};
    Reals magnitudes[kRows]{};
    for (size_t k = 0; k < rows.factors.size(); ++k) {
      Reals y;
      std::memcpy(&y, &columns.factors[k][first], sizeof y);
      Reals size_of_y = y;
      drop_signs(size_of_y);
#pragma GCC unroll 4
      for (int64_t i = 0; i < kRows; ++i) {
        Reals x;
        spread(rows.factors[k][i], x);
        add_product<kFused>(values[i], x, y);
        drop_signs(x);
        add_product<kFused>(magnitudes[i], x, size_of_y);
      }
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < kRows; ++i) {
      std::memcpy(&tile.values[i][first], &values[i], sizeof(Reals));
      std::memcpy(&tile.magnitudes[i][first], &magnitudes[i], sizeof(Reals));
    }
  }
}

void count_terms(const Panel<kRows>& rows, const Panel<kColumns>& columns, ProductTile& tile) {
  for (int64_t i = 0; i < kRows; ++i) {
    std::array<int64_t, kColumns> terms{};
    for (size_t word = 0; word < rows.nonzero.size(); ++word) {
#pragma GCC unroll 8
      for (int64_t j = 0; j < kColumns; ++j)
        terms[j] += std::popcount(rows.nonzero[word][i] & columns.nonzero[word][j]);
    }
    tile.terms[i] = terms;
  }
}

template <class Reals>
void multiply(const Panel<kRows>& rows, const Panel<kColumns>& columns, bool may_fuse,
              ProductTile& tile) {
  count_terms(rows, columns, tile);
  if constexpr (!std::is_same_v<Reals, Two>) {
    if (may_fuse) return sum_products<Reals, true>(rows, columns, tile);
  }
  sum_products<Reals, false>(rows, columns, tile);
}

}  // namespace

ProductTile::ProductTile(const Panel<kRows>& rows, const Panel<kColumns>& columns, bool may_fuse) {
#ifdef __x86_64__
  if (vectors_in_use == Vectors::avx512) {
    run_with_avx512([&] { multiply<Eight>(rows, columns, may_fuse, *this); });
    return;
  }
  if (vectors_in_use == Vectors::avx2) {
    run_with_avx2([&] { multiply<Four>(rows, columns, may_fuse, *this); });
    return;
  }
#endif
  multiply<Two>(rows, columns, may_fuse, *this);
}

}  // namespace opconform

#include "reference/families/product_tile.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <cstring>

#include <algorithm>
#include "reference/numbers/vectorised.hpp"

namespace opconform {
namespace {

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

template <class Reals, bool kFused>
void sum_products(const Panel<kTileRows>& rows, const Panel<kTileColumns>& columns, Tile& tile) {
  constexpr size_t kLanes = sizeof(Reals) / sizeof(double);
  // Two vectors of each row keep enough additions in flight, and still fit in the registers.
  constexpr size_t kVectors = std::min<size_t>(kTileColumns / kLanes, 2);
  for (size_t first = 0; first < kTileColumns; first += kVectors * kLanes) {
    Reals sums[kTileRows][kVectors]{};
    for (size_t k = 0; k < rows.size(); ++k) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kTileRows; ++i) {
        Reals x;
        spread(rows[k][i], x);
#pragma GCC unroll 2
        for (size_t vector = 0; vector < kVectors; ++vector) {
          Reals y;
          std::memcpy(&y, &columns[k][first + vector * kLanes], sizeof y);
          add_product<kFused>(sums[i][vector], x, y);
        }
      }
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < kTileRows; ++i) std::memcpy(&tile[i][first], sums[i], sizeof sums[i]);
  }
}

template <class Reals>
void multiply(const Panel<kTileRows>& rows, const Panel<kTileColumns>& columns, bool may_fuse,
              Tile& tile) {
  if constexpr (!std::is_same_v<Reals, Two>) {
    if (may_fuse) return sum_products<Reals, true>(rows, columns, tile);
  }
  sum_products<Reals, false>(rows, columns, tile);
}

}  // namespace

Tile product_tile(const Panel<kTileRows>& rows, const Panel<kTileColumns>& columns, bool may_fuse) {
  Tile tile;
#ifdef __x86_64__
  if (vectors_in_use == Vectors::avx512) {
    run_with_avx512([&] { multiply<Eight>(rows, columns, may_fuse, tile); });
    return tile;
  }
  if (vectors_in_use == Vectors::avx2) {
    run_with_avx2([&] { multiply<Four>(rows, columns, may_fuse, tile); });
    return tile;
  }
#endif
  multiply<Two>(rows, columns, may_fuse, tile);
  return tile;
}

}  // namespace opconform

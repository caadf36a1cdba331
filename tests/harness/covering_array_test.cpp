#include "harness/generate/covering_array.hpp"

#include <gtest/gtest.h>

#include <set>

namespace opconform::test {
namespace {

/// Five factors, whose four levels weigh 1, 4, 16 and 64. A row costs the product of its weights.
Design five_factors() {
  Design design;
  for (size_t factor = 0; factor < 5; ++factor) {
    Factor& levels = design.factors.emplace_back();
    for (size_t level = 0; level < 4; ++level)
      levels.push_back({TraitSet().set(4 * factor + level), static_cast<double>(1 << 2 * level)});
  }
  design.in_triples = design.leading_triples = TraitSet().set();
  design.cost = [](const Levels& levels) {
    int64_t cost = 1;
    for (const size_t level : levels) cost <<= 2 * level;
    return std::optional(cost);
  };
  design.most_for_triple = design.negligible_cost = INT32_MAX;
  return design;
}

using LevelTriple = std::array<size_t, 6>;

std::set<LevelTriple> triples_in(const std::vector<Levels>& rows) {
  std::set<LevelTriple> triples;
  for (const Levels& row : rows) {
    for (size_t a = 0; a < row.size(); ++a) {
      for (size_t b = a + 1; b < row.size(); ++b) {
        for (size_t c = b + 1; c < row.size(); ++c)
          triples.insert({a, b, c, row[a], row[b], row[c]});
      }
    }
  }
  return triples;
}

std::vector<Levels> all_allowed_rows(const Design& design) {
  std::vector<Levels> rows;
  for (size_t code = 0; code < 1024; ++code) {
    const Levels row{code % 4, code / 4 % 4, code / 16 % 4, code / 64 % 4, code / 256};
    if (design.cost(row).value_or(INT64_MAX) <= design.most_for_triple) rows.push_back(row);
  }
  return rows;
}

TEST(CoveringArray, HasEveryTripleInFewRows) {
  const std::vector<Levels> rows = cover(five_factors());
  EXPECT_EQ(triples_in(rows).size(), 10U * 64);
  EXPECT_LT(rows.size(), 2U * 64);
}

TEST(CoveringArray, HasEveryTripleThatAValidAndAffordableRowHas) {
  Design design = five_factors();
  design.most_for_triple = 5000;
  design.negligible_cost = 100;
  // As a window must fit its image.
  design.cost = [plain = design.cost](const Levels& levels) {
    return levels[0] <= std::min<size_t>(levels[1] + 1, 2) ? plain(levels) : std::nullopt;
  };
  const std::vector<Levels> rows = cover(design);
  for (const Levels& row : rows) EXPECT_LE(design.cost(row).value_or(INT64_MAX), 5000);
  EXPECT_EQ(triples_in(rows), triples_in(all_allowed_rows(design)));
}

TEST(CoveringArray, PairsOnlyWhatLeads) {
  Design design = five_factors();
  design.in_triples.reset();
  design.in_pairs.set();
  design.leading_pairs.set(19);
  design.most_for_pair = INT32_MAX;
  const std::vector<Levels> rows = cover(design);
  ASSERT_EQ(rows.size(), 4U);
  for (size_t factor = 0; factor < 4; ++factor) {
    std::set<size_t> levels;
    for (const Levels& row : rows) levels.insert(row[factor]);
    EXPECT_EQ(levels.size(), 4U);
  }
}

}  // namespace
}  // namespace opconform::test

#pragma once

#include "harness/case/case.hpp"
#include "harness/spec/catalogue.hpp"

namespace opconform {

/// A case that waits for its turn. A graph takes tens of kilobytes, so it waits as its id.
class CompactCase {
 public:
  /// Borrows `catalogue`.
  CompactCase(Case test, const Catalogue& catalogue);

  [[nodiscard]] const std::string& id() const { return test_.id; }
  [[nodiscard]] int64_t elements() const { return elements_; }

  [[nodiscard]] Case expanded() &&;
  [[nodiscard]] Case expanded() const& { return CompactCase(*this).expanded(); }

 private:
  Case test_;
  int64_t elements_;
  const Catalogue* catalogue_;
};

std::vector<CompactCase> compacted(std::vector<Case> cases, const Catalogue& catalogue);
std::vector<Case> expanded(std::span<const CompactCase> cases);

}  // namespace opconform

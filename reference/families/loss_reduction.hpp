#pragma once

#include "reference/families/rows.hpp"
#include "reference/numbers/accumulators.hpp"

namespace opconform {

/// What the attribute `reduction` does to one loss per item. A mean is over `counted` of them.
class LossReduction {
 public:
  LossReduction(std::string_view name, int64_t counted) : kind_(kind_of(name)), counted_(counted) {}
  explicit LossReduction(const Call& call, int64_t counted = 0)
      : LossReduction(call.attributes.text("reduction"), counted) {}

  [[nodiscard]] Shape shape(const Shape& items) const {
    return kind_ == Kind::none ? items : Shape{};
  }

  [[nodiscard]] Row apply(Row losses) const {
    if (kind_ == Kind::none) return losses;
    return {kind_ == Kind::sum ? sum_of(losses).total() : sum_of(losses).mean(counted_)};
  }

  [[nodiscard]] Ball cotangent(const Upstream& upstream, int64_t item) const {
    const Ball g = upstream.cotangents[0].reals[kind_ == Kind::none ? item : 0];
    return kind_ == Kind::mean ? g / constant(static_cast<double>(counted_)) : g;
  }

  /// An independent part is an item, unless they all meet in one output.
  [[nodiscard]] IndependentParts parts(const Shape& items, const Shape& input) const {
    if (kind_ != Kind::none) return {};
    Shape padded = items;
    padded.resize(input.size(), 1);
    return {element_count(items), broadcast_positions(padded, input), identity_positions(items)};
  }

 private:
  enum class Kind { mean, sum, none };

  static Kind kind_of(std::string_view name) {
    require(name == "mean" || name == "sum" || name == "none",
            R"(reduction must be "mean", "sum" or "none")");
    return name == "mean" ? Kind::mean : name == "sum" ? Kind::sum : Kind::none;
  }

  Kind kind_;
  int64_t counted_;
};

}  // namespace opconform

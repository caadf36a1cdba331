#pragma once

#include "harness/case/graph.hpp"
#include "harness/case/random.hpp"
#include "harness/generate/graphs/graphs.hpp"
#include "harness/generate/graphs/ranges.hpp"

namespace opconform {

/// A value of the graph that is being built.
struct Node : TensorType {
  std::string name;
  Span span;

  [[nodiscard]] int64_t rank() const { return std::ssize(shape); }
};

/// A step to add. It is written in braces, so that every compiler draws its parts in order.
struct Application {
  std::string op;
  std::vector<std::optional<Node>> inputs;
  std::vector<Attributes::Entry> attributes = {};
  /// In place of an estimate, which would also refuse the step if its result were too large.
  std::optional<Span> span = {};
};

/// The step is invalid, too large, badly conditioned, or not in the vocabulary.
struct Unsuitable {};

/// The ops of one vocabulary and dtype.
struct OpPool {
  OpPool(const Catalogue& catalogue, const Subject& subject, const Vocabulary& vocabulary);

  const Catalogue& catalogue;
  Subject subject;
  const Vocabulary& vocabulary;
  std::map<std::string, const Spec*, std::less<>> by_name;
  /// Of the whole catalogue, so that devices which lack only a few ops share most graphs.
  std::vector<const Spec*> unary;
  std::vector<const Spec*> binary;
  std::vector<const Spec*> others;
  std::vector<const Spec*> fused;
};

/// Makes one graph, step by step, from one stream of random choices.
class GraphBuilder {
 public:
  static constexpr int64_t kUsualElements = 2048;

  /// `is_coarse` is for a device that takes only extents which are multiples of 16 or 32.
  GraphBuilder(const OpPool& ops, RandomKey key, bool is_coarse);

  const OpPool& ops;
  const DType dtype;
  Graph graph;
  /// The inputs that are no constants, and every result.
  std::vector<Node> nodes;
  int64_t most_elements = kUsualElements;

  RandomKey draw() { return key_.with(draws_++); }
  int64_t between(int64_t low, int64_t high) { return draw().between(low, high); }
  bool chance(double share) { return draw().unit() < share; }
  template <class Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[draw().below(items.size())];
  }
  std::string op_among(std::initializer_list<const char*> names);
  [[nodiscard]] bool has(std::string_view op) const { return ops.by_name.contains(op); }

  /// All its tensors start positive, so that any value may be a divisor or go under a root.
  [[nodiscard]] bool is_positive() const { return is_positive_; }
  /// The extent, unless all of this graph's are equal.
  [[nodiscard]] int64_t or_common(int64_t extent) const {
    return common_extent_ > 0 ? common_extent_ : extent;
  }
  int64_t extent();
  /// Of at most `elements`, where the extents allow that.
  Shape shape(int64_t rank, int64_t elements = 256);
  /// A shape that broadcasts to this one.
  Shape broadcasting_to(const Shape& shape);

  Node add_input(Operand operand, Span span, bool is_constant = false);
  Node input(const TensorType& type, Span span = within(2));
  Node input(const Shape& shape, Span span = within(2)) { return input({dtype, shape}, span); }
  /// Such as weights: a constant more often than not.
  Node parameter(const TensorType& type, Span span = within(1));
  /// A constant of one element.
  Node number(DType type, double value);

  /// Throws Unsuitable.
  std::vector<Node> apply_for_all(const Application& step);
  Node apply(const Application& step) { return apply_for_all(step).front(); }

  /// Undoes what `add` did if that throws Unsuitable.
  template <class Add>
  std::optional<Node> attempt(Add add) {
    const std::array sizes{graph.inputs.size(), graph.steps.size(), nodes.size()};
    try {
      return add();
    } catch (const Unsuitable&) {
      graph.inputs.resize(sizes[0]);
      graph.steps.resize(sizes[1]);
      nodes.resize(sizes[2]);
      return std::nullopt;
    }
  }

 private:
  void require_allowed(const Spec& spec, const CallCase& call) const;
  [[nodiscard]] Span signed_as_usual(DType type, Span span) const;

  RandomKey key_;
  bool is_coarse_;
  bool is_positive_ = false;
  /// Equal extents let a rewrite confuse two axes and still get the shapes right.
  int64_t common_extent_ = 0;
  uint64_t draws_ = 0;
};

}  // namespace opconform

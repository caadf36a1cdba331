#include "harness/order/traits.hpp"

#include <algorithm>

#include "harness/case/graph_case.hpp"
#include "harness/case/random.hpp"

namespace opconform {
namespace {

enum class Fact : uint8_t {
  example,
  literal,
  invalid,
  generator,
  shape_class,
  rank,
  operand,
  broadcast,
  attribute,
  attribute_in_long_call,
  layout,
  layout_in_long_call,
  pattern,
  pattern_of_input,
  pattern_in_long_call,
  pattern_arguments,
  whole_range,
  nan_in_tail,
  elements_beyond,
  elements_tail,
  extent_beyond,
  extent_tail,
  dispatch,
  dispatch_pair,
  history,
  graph_op,
  graph_edge,
  graph_path,
  graph_value
};

/// Tuned on the faults of `power`, except for the facts of graphs and those up to `shape_class`.
constexpr float weight_of(Fact fact) {
  switch (fact) {
    case Fact::example:
      return 1e12;
    case Fact::history:
      return 24;
    case Fact::whole_range:
      return 16;
    case Fact::shape_class:
      return 8;
    case Fact::generator:
    case Fact::layout:
      return 4;
    case Fact::invalid:
    case Fact::pattern:
      return 3;
    case Fact::operand:
    case Fact::broadcast:
    case Fact::attribute:
    case Fact::pattern_in_long_call:
    case Fact::nan_in_tail:
      return 2;
    case Fact::literal:
    case Fact::rank:
    case Fact::attribute_in_long_call:
    case Fact::layout_in_long_call:
    case Fact::elements_beyond:
    case Fact::elements_tail:
    case Fact::graph_op:
    case Fact::graph_edge:
      return 1;
    case Fact::pattern_of_input:
    case Fact::extent_beyond:
    case Fact::extent_tail:
    case Fact::dispatch:
    case Fact::graph_value:
      return 0.5;
    case Fact::pattern_arguments:
    case Fact::graph_path:
      return 0.25;
    case Fact::dispatch_pair:
      return 0.1;
  }
  return 0;
}

constexpr int64_t kLongExtent = 16;
constexpr int kWidestTilePower = 8;
/// Pairs grow with the square of this.
constexpr size_t kMostDispatchFacts = 28;
constexpr uint64_t kCotangentSlot = 1000;
constexpr uint64_t kResultSlot = 1001;

template <class... Parts>
uint64_t hash_of(const Parts&... parts) {
  RandomKey key;
  ((key = key.with(parts)), ...);
  return key.bits();
}

int64_t longest_extent(const CallCase& call) {
  int64_t longest = 0;
  for (const auto& input : call.inputs) {
    if (!input) continue;
    if (element_count(input->shape) == 0) return 0;
    for (const int64_t extent : input->shape) longest = std::max(longest, extent);
  }
  return longest;
}

/// Infinities, NaNs and huge terms swamp a result, and equal elements can be mixed up unnoticed.
bool hides_errors(const Values& values) {
  static const std::set<std::string_view> kHiding{"special", "bits",      "hard",     "nans",
                                                  "spot",    "sprinkled", "stripe",   "constant",
                                                  "data",    "leading",   "trailing", "band"};
  return kHiding.contains(values.pattern);
}

bool hides_errors(const CallCase& call) {
  return std::ranges::any_of(
      call.inputs, [](const auto& input) { return input && hides_errors(input->values); });
}

/// One long call with such values tries a function at every magnitude, or at all its edges.
bool spans_range(const Values& values) {
  return values.pattern == "wide" || values.pattern == "hard" || values.pattern == "special";
}

bool has_nans(const Values& values) {
  return values.pattern == "nans" ||
         std::ranges::any_of(values.arguments, [](Literal one) { return std::isnan(one); });
}

/// A layout that moves no element, as a transposed row, is dense to a kernel.
Layout::Kind effective_kind(const Layout& layout, const Shape& shape) {
  const auto axes = std::ranges::count_if(shape, [](int64_t extent) { return extent > 1; });
  switch (layout.kind) {
    case Layout::permuted:
    case Layout::channels_last:
    case Layout::padded:
    case Layout::swapped:
      return axes > 1 ? layout.kind : Layout::dense;
    case Layout::expanded:
      return layout.number >= 0 && layout.number < std::ssize(shape) && shape[layout.number] > 1
                 ? layout.kind
                 : Layout::dense;
    case Layout::stepped:
    case Layout::reversed:
      return axes > 0 ? layout.kind : Layout::dense;
    default:
      return layout.kind;
  }
}

/// Two octaves to a class.
uint64_t size_class_of(int64_t extent) {
  return extent < 2 ? 0 : (std::bit_width(static_cast<uint64_t>(extent)) + 1) / 2;
}

class TraitFinder {
 public:
  TraitFinder(const Case& test, std::vector<Trait>& traits) : test_(test), traits_(traits) {}

  void add_all() {
    if (is_users_example(test_)) add(Fact::example, test_.id);
    if (!test_.name.empty()) add(Fact::literal, test_.name);
    if (test_.invalid) return add(Fact::invalid);
    add(Fact::generator, test_.generator);
    add(Fact::shape_class, static_cast<uint64_t>(test_.shape_class()));
    if (test_.graph) return add_graph(*test_.graph);
    add_call(test_.calls.front());
    if (test_.calls.size() > 1) add_history(test_.calls[0], test_.calls[1]);
  }

 private:
  template <class... Parts>
  void add(Fact fact, const Parts&... parts) {
    traits_.push_back({hash_of(static_cast<uint64_t>(fact), parts...), weight_of(fact)});
  }

  void add_call(const CallCase& call) {
    const int64_t longest = longest_extent(call);
    is_long_ = longest > kLongExtent;
    is_telling_ = (longest > 0 || call.inputs.empty()) && !hides_errors(call);
    for (const auto& [name, value] : call.attributes.entries()) {
      const uint64_t setting = hash_of(name, attribute_text(value));
      add(Fact::attribute, setting);
      if (is_long_ && is_telling_) add(Fact::attribute_in_long_call, setting);
      dispatch_.push_back(setting);
    }
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const auto& input = call.inputs[i];
      const uint64_t form =
          input ? hash_of(i, static_cast<uint64_t>(input->dtype), input->wanted) : hash_of(i);
      add(Fact::operand, form);
      if (test_.subject.spec->input_at(i).optional) dispatch_.push_back(form);
      if (input) add_input(i, *input, call.copies);
    }
    add_results(call);
    if (is_telling_) add_dispatch_facts();
  }

  void add_input(uint64_t slot, const Operand& input, int64_t copies) {
    const Shape& shape = input.shape;
    const int64_t count = element_count(shape);
    uint64_t ones = 0;
    for (const int64_t extent : shape) ones = 3 * ones + std::min<int64_t>(extent, 2);
    add(Fact::rank, slot, shape.size());
    if (shape.size() <= 2 || count == 0)
      add(Fact::broadcast, slot, shape.size(), count == 0 ? 0 : ones);
    if (count == 0) return;
    add_values(slot, input.values, count);
    add_layout(slot, input.layout, shape);
    if (is_telling_) add_sizes(slot, shape, copies);
  }

  void add_results(const CallCase& call) {
    add(Fact::operand, kResultSlot, call.result_dtype.has_value());
    const bool is_backward = test_.subject.direction == Direction::backward;
    Shape output = test_.subject.spec->op->infer(call.signature())[0].shape;
    std::ranges::replace(output, kDataDependent, 2);
    if (element_count(output) == 0) return;
    const size_t main = test_.subject.spec->cell_input;
    const bool has_main = main < call.inputs.size() && call.inputs[main];
    add_layout(kResultSlot, call.result_layout,
               is_backward && has_main ? call.inputs[main]->shape : output);
    if (is_telling_) add_sizes(kResultSlot, output, 1);
    if (!is_backward) return;
    add_values(kCotangentSlot, call.cotangent_values, element_count(output));
    add_layout(kCotangentSlot, call.cotangent_layout, output);
  }

  void add_values(uint64_t slot, const Values& values, int64_t count) {
    add(Fact::pattern, values.pattern);
    add(Fact::pattern_of_input, slot, values.pattern);
    if (count > 16 * kLongExtent) add(Fact::pattern_in_long_call, values.pattern);
    if (count > 16 * kLongExtent && spans_range(values)) add(Fact::whole_range, values.pattern);
    for (const Literal argument : values.arguments) {
      add(Fact::pattern_arguments, values.pattern,
          std::bit_cast<uint64_t>(static_cast<double>(argument)));
    }
    for (int64_t tile = 4; tile <= kLongExtent && has_nans(values); tile *= 2) {
      if (count > tile && count % tile != 0) add(Fact::nan_in_tail, slot, tile, values.pattern);
    }
  }

  void add_layout(uint64_t slot, const Layout& layout, const Shape& shape) {
    const auto kind = static_cast<uint64_t>(effective_kind(layout, shape));
    add(Fact::layout, slot, kind, is_telling_);
    if (is_long_ && is_telling_) add(Fact::layout_in_long_call, slot, kind);
    if (shape.size() > 1) dispatch_.push_back(hash_of(slot, "layout", kind));
  }

  /// A size is beyond every threshold below it, so one long case has the traits of many short ones.
  void add_thresholds(Fact beyond, Fact tail, uint64_t place, int64_t size) {
    for (int power = 0; (size - 1) >> power > 0; ++power) {
      add(beyond, place, power);
      if (power <= kWidestTilePower && size % (int64_t{1} << power) != 0) add(tail, place, power);
    }
  }

  void add_sizes(uint64_t slot, const Shape& shape, int64_t copies) {
    add_thresholds(Fact::elements_beyond, Fact::elements_tail, slot, element_count(shape) * copies);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t extent = shape[axis];
      const size_t from_end = shape.size() - 1 - axis;
      if (axis < 2)
        add_thresholds(Fact::extent_beyond, Fact::extent_tail, hash_of(slot, 0, axis), extent);
      if (from_end < 2)
        add_thresholds(Fact::extent_beyond, Fact::extent_tail, hash_of(slot, 1, from_end), extent);
      if (slot == kResultSlot) continue;
      dispatch_.push_back(hash_of(slot, from_end, "size", size_class_of(extent)));
      const int alignment = std::min(std::countr_zero(static_cast<uint64_t>(extent)), 7);
      if (extent >= 8)
        dispatch_.push_back(hash_of(slot, from_end, "alignment", alignment < 3 ? 0 : alignment));
    }
  }

  /// Kernels are chosen by several facts at once.
  void add_dispatch_facts() {
    const size_t paired = std::min(dispatch_.size(), kMostDispatchFacts);
    for (size_t i = 0; i < dispatch_.size(); ++i) {
      add(Fact::dispatch, dispatch_[i]);
      for (size_t j = i + 1; j < paired; ++j) add(Fact::dispatch_pair, dispatch_[i] + dispatch_[j]);
    }
  }

  /// What the second call changes, which a cache may have left out of its key.
  void add_history(const CallCase& first, const CallCase& second) {
    if (first == second) add(Fact::history, "again");
    std::vector<uint64_t> changes;
    for (size_t i = 0; i < std::min(first.inputs.size(), second.inputs.size()); ++i) {
      const auto& before = first.inputs[i];
      const auto& after = second.inputs[i];
      if (!before || !after) continue;
      if (before->values != after->values) changes.push_back(hash_of(i, "values"));
      if (before->layout != after->layout) changes.push_back(hash_of(i, "layout"));
      if (before->shape != after->shape) changes.push_back(hash_of("shape"));
    }
    for (const auto& [name, value] : first.attributes.entries()) {
      const AttributeValue* other = second.attributes.find(name);
      if (other == nullptr || *other != value) changes.push_back(hash_of(name));
    }
    if (first.result_layout != second.result_layout) changes.push_back(hash_of(kResultSlot));
    if (first.cotangent_layout != second.cotangent_layout)
      changes.push_back(hash_of(kCotangentSlot));
    // A cache that notices one of several changes gets them all right.
    if (!changes.empty()) add(Fact::history, changes.front(), changes.size() > 1);
  }

  void add_graph(const Graph& graph) {
    add(Fact::graph_value, "dynamic", graph.sizes.empty());
    // For each value: what made it, and what made the first operand of that.
    std::map<std::string_view, std::pair<uint64_t, uint64_t>> origins;
    for (const GraphInput& input : graph.inputs) {
      const uint64_t kind = hash_of(input.is_constant, element_count(input.shape) == 1);
      origins[input.name] = {kind, 0};
      add(Fact::graph_value, kind, input.values.pattern);
      add(Fact::graph_value, static_cast<uint64_t>(effective_kind(input.layout, input.shape)));
      add(Fact::graph_value, "size", size_class_of(element_count(input.shape)));
    }
    std::set<std::string_view> used(graph.outputs.begin(), graph.outputs.end());
    for (const GraphStep& step : graph.steps) {
      const uint64_t op = hash_of(step.spec->name);
      add(Fact::graph_op, op);
      for (const auto& [name, value] : step.attributes.entries())
        add(Fact::graph_path, op, name, attribute_text(value));
      uint64_t first = 0;
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        if (step.inputs[i].empty()) continue;
        const auto [parent, grandparent] = origins[step.inputs[i]];
        if (i == 0) first = parent;
        add(Fact::graph_edge, parent, op, i);
        add(Fact::graph_path, grandparent, parent, op);
        // A value with a second use must outlive a fusion.
        if (!used.insert(step.inputs[i]).second) add(Fact::graph_edge, parent, op, "shared");
      }
      for (const std::string& name : step.outputs) origins[name] = {op, first};
    }
  }

  const Case& test_;
  std::vector<Trait>& traits_;
  bool is_long_ = false;
  /// A wrong element would show in the result.
  bool is_telling_ = false;
  /// Hashes of what a library may look at to choose a kernel.
  std::vector<uint64_t> dispatch_;
};

}  // namespace

void add_traits(const Case& test, std::vector<Trait>& traits) {
  TraitFinder(test, traits).add_all();
}

uint64_t compilation_of(const Case& test, const CallCase& call) {
  const auto of_layout = [](const Layout& layout) {
    return hash_of(static_cast<uint64_t>(layout.kind), layout.number);
  };
  if (test.graph) return hash_of(test.id);
  uint64_t key = hash_of(of_layout(call.result_layout), of_layout(call.cotangent_layout),
                         call.result_dtype.has_value(), call.copies);
  for (const auto& input : call.inputs) {
    key = hash_of(key, input.has_value());
    if (!input) continue;
    key =
        hash_of(key, static_cast<uint64_t>(input->dtype), of_layout(input->layout), input->wanted);
    for (const int64_t extent : input->shape) key = hash_of(key, extent);
  }
  for (const auto& [name, value] : call.attributes.entries())
    key = hash_of(key, attribute_text(value));
  return key;
}

bool can_open_cell(const Case& test) {
  if (test.invalid || (test.calls.size() > 1 && !test.graph)) return false;
  const CallCase& call = test.calls.front();
  return !hides_errors(call) &&
         (call.inputs.empty() ? test.elements() : longest_extent(call)) >= kLongExtent;
}

bool is_users_example(const Case& test) {
  return !test.name.empty() && !test.invalid && !test.subject.spec->is_builtin;
}

}  // namespace opconform

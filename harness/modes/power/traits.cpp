#include "harness/modes/power/traits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opconform {
namespace {

using Words = std::vector<std::string>;

constexpr int64_t kHighestModelRank = 4;

std::string size_class(int64_t size) {
  if (size < 2) return std::to_string(size);
  if (size < 16) return "2..15";
  if (size < 64) return "16..63";
  return size < 512 ? "64..511" : "512..";
}

Words remainders(int64_t extent, int64_t largest_tile) {
  Words words;
  for (const int64_t tile : {8, 16, 32, 64, 128}) {
    if (tile > largest_tile) break;
    words.push_back(fmt::format("{}{}n", extent % tile == 0 ? "" : "not", tile));
    if (extent > 1 && (extent % tile == 1 || extent % tile == tile - 1))
      words.push_back(fmt::format("near{}n", tile));
  }
  return words;
}

/// Judged by the strides, as a kernel does: a transposed row is dense.
std::string layout_class(const Layout& layout, const Shape& shape) {
  const Shape strides = place(layout, shape).strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return "expanded";
  }
  for (const Layout::Kind kind : {Layout::dense, Layout::channels_last, Layout::permuted}) {
    const Shape usual = place({kind}, shape).strides;
    bool fits = true;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      fits &= shape[axis] == 1 || strides[axis] == usual[axis];
    if (fits) return kLayoutNames[kind];
  }
  return "strided";
}

/// Empty for a number such as an epsilon, for which no kernel has a path of its own.
std::string attribute_class(const AttributeSpec& spec, AttributeValue value, int64_t rank) {
  const auto is_plain = [](const AttributeValue& number) {
    const auto* real = std::get_if<double>(&number);
    return real == nullptr || *real == 0 || *real == 1;
  };
  if (spec.default_value && !is_plain(*spec.default_value)) return "";
  if (!is_plain(value)) return "other";
  const auto from_end = [rank](int64_t axis) { return axis < 0 ? axis : axis - rank; };
  if (const auto* integer = std::get_if<int64_t>(&value))
    return spec.name == "axis" ? std::to_string(from_end(*integer)) : size_class(*integer);
  auto* list = std::get_if<Shape>(&value);
  if (list == nullptr) return attribute_text(value);
  if (spec.name == "axes") {
    std::ranges::transform(*list, list->begin(), from_end);
    std::ranges::sort(*list);
  }
  return fmt::format("{}", fmt::join(*list, "x"));
}

class TraitList {
 public:
  TraitList(const Subject& subject, const CallCase& call, bool only_telling)
      : spec_(*subject.spec), only_telling_(only_telling) {
    for (size_t i = 0; i < call.inputs.size(); ++i) add_input(call, i);
    if (subject.direction == Direction::backward)
      add_layout("grad", call.cotangent_layout, spec_.op->infer(call.signature())[0].shape);
    for (const auto& [name, value] : call.attributes.entries()) {
      const std::string word =
          attribute_class(*spec_.attribute(name), value, std::ssize(call.inputs[0]->shape));
      if (!word.empty()) add(name, {word});
    }
  }

  std::vector<Words> groups;

 private:
  void add(const std::string& about, Words words) {
    for (std::string& word : words) word = fmt::format("{}:{}", about, word);
    groups.push_back(std::move(words));
  }

  void add_layout(const std::string& tensor, const Layout& layout, const Shape& shape) {
    if (shape.size() > 1 || !only_telling_) add(tensor, {layout_class(layout, shape)});
  }

  void add_input(const CallCase& call, size_t index) {
    const std::string tensor = fmt::format("in{}", index);
    const std::optional<Operand>& input = call.inputs[index];
    if (!input) return add(tensor, {"absent"});
    if (spec_.input_at(index).optional)
      add(tensor, {"present", std::string(name_of(input->dtype))});
    Shape shape = input->shape;
    if (call.copies > 1 && is_stacked(spec_, call, index)) shape[0] *= call.copies;
    add_layout(tensor, input->layout, shape);

    // Where the rank varies, these two ops keep their channels at axis 1. The others work on rows.
    const bool counts_from_front = spec_.name == "batch_norm" || spec_.name == "group_norm";
    const int64_t rank = std::ssize(shape);
    for (int64_t i = 0; i < (only_telling_ ? rank : kHighestModelRank); ++i) {
      const int64_t extent = i >= rank ? 1 : shape[counts_from_front ? i : rank - 1 - i];
      const std::string axis = fmt::format("{}.{}", tensor, counts_from_front ? i : -1 - i);
      add(axis, {size_class(extent)});
      // That 3 is no multiple of 64 says nothing that its size does not.
      Words rests = remainders(extent, only_telling_ ? extent + 1 : INT64_MAX);
      if (!rests.empty()) add(axis, std::move(rests));
    }
  }

  const Spec& spec_;
  bool only_telling_;
};

}  // namespace

std::vector<Words> telling_traits(const Subject& subject, const CallCase& call) {
  return TraitList(subject, call, true).groups;
}

Words all_traits(const Subject& subject, const CallCase& call) {
  Words traits;
  const auto is_empty = [](const auto& input) { return input && element_count(input->shape) == 0; };
  if (std::ranges::any_of(call.inputs, is_empty)) return traits;
  TraitList list(subject, call, false);
  for (Words& group : list.groups) std::ranges::move(group, std::back_inserter(traits));
  std::ranges::sort(traits);
  return traits;
}

}  // namespace opconform

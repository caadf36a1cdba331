#include "devices/faulty/trigger.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <opconform/errors.hpp>
#include <optional>

namespace opconform::faulty {
namespace {

using SizeTest = std::function<bool(int64_t)>;
using TensorTest = std::function<bool(const Tensor&)>;

std::optional<int64_t> whole_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// "7", "2..15" or "512..". Empty for other text.
SizeTest range_test(std::string_view text) {
  const size_t dots = text.find("..");
  const std::optional<int64_t> lowest = whole_number(text.substr(0, dots));
  std::optional<int64_t> highest = lowest;
  if (dots != std::string_view::npos)
    highest = dots + 2 == text.size() ? INT64_MAX : whole_number(text.substr(dots + 2));
  if (!lowest || !highest) return {};
  return [from = *lowest, to = *highest](int64_t size) { return size >= from && size <= to; };
}

// A range, "8n", "not8n" or "near8n". Empty for other text.
SizeTest extent_test(std::string_view text) {
  if (!text.ends_with('n')) return range_test(text);
  const bool is_not = text.starts_with("not");
  const bool is_near = text.starts_with("near");
  text.remove_prefix(is_not ? 3 : is_near ? 4 : 0);
  const int64_t tile = whole_number(text.substr(0, text.size() - 1)).value_or(0);
  if (tile < 1) return {};
  return [=](int64_t extent) {
    const int64_t rest = extent % tile;
    return is_near ? extent > 1 && (rest == 1 || rest == tile - 1) : (rest != 0) == is_not;
  };
}

// An axis that the tensor lacks has extent 1, as in broadcasting.
int64_t extent_along(const Tensor& tensor, int64_t axis) {
  if (axis < 0) axis += tensor.rank();
  return axis >= 0 && axis < tensor.rank() ? tensor.shape()[axis] : 1;
}

// Whether the tensor has no gaps, and these axes run from the innermost to the outermost.
bool is_packed(const Tensor& tensor, const std::vector<int>& axes) {
  int64_t stride = 1;
  for (const int axis : axes) {
    if (tensor.shape()[axis] > 1 && tensor.strides()[axis] != stride) return false;
    stride *= tensor.shape()[axis];
  }
  return true;
}

std::string_view layout_name(const Tensor& tensor) {
  std::vector<int> axes(tensor.rank());
  std::iota(axes.begin(), axes.end(), 0);
  for (const int axis : axes) {
    if (tensor.shape()[axis] > 1 && tensor.strides()[axis] == 0) return "expanded";
  }
  std::vector<int> order(axes.rbegin(), axes.rend());
  if (is_packed(tensor, order)) return "dense";
  if (tensor.rank() > 2) {
    std::rotate(order.begin(), order.end() - 2, order.end() - 1);
    if (is_packed(tensor, order)) return "channels_last";
  }
  return is_packed(tensor, axes) ? "permuted" : "strided";
}

// Presence, a layout or a dtype. Empty for other text.
TensorTest tensor_test(const std::string& word) {
  if (word == "present" || word == "absent")
    return [is_wanted = word == "present"](const Tensor&) { return is_wanted; };
  for (const char* layout : {"dense", "channels_last", "permuted", "expanded", "strided"}) {
    if (word == layout) return [word](const Tensor& tensor) { return layout_name(tensor) == word; };
  }
  for (const NamedDType& named : kDTypes) {
    if (word == named.name)
      return [dtype = named.dtype](const Tensor& tensor) { return tensor.dtype() == dtype; };
  }
  return {};
}

// `about` is what follows "in": an input's index, and perhaps a dot and an axis.
CallTest input_test(std::string_view about, const std::string& word) {
  const size_t dot = about.find('.');
  const int64_t index = whole_number(about.substr(0, dot)).value_or(-1);
  TensorTest test;
  if (dot == std::string_view::npos) {
    test = tensor_test(word);
  } else if (const auto axis = whole_number(about.substr(dot + 1)); axis && extent_test(word)) {
    test = [axis = *axis, fits = extent_test(word)](const Tensor& tensor) {
      return fits(extent_along(tensor, axis));
    };
  }
  if (index < 0 || !test) return {};
  return [=](const Call& call) {
    return call.has_input(index) ? test(call.input(index)) : word == "absent";
  };
}

bool has_attribute_value(const Call& call, const std::string& name, const std::string& word) {
  const oc_attribute* attribute = oc_find_attribute(&call.raw(), name.c_str());
  if (attribute == nullptr)
    throw std::logic_error("the trigger names \"" + name + "\", which is not an attribute");
  const bool is_axis = name == "axis" || name == "axes";
  const auto from_end = [&](int64_t number) {
    return is_axis && number >= 0 ? number - call.input(0).rank() : number;
  };
  switch (attribute->kind) {
    case OC_ATTRIBUTE_NULL:
      return word == "null";
    case OC_ATTRIBUTE_BOOL:
      return word == (attribute->integer != 0 ? "true" : "false");
    case OC_ATTRIBUTE_INT: {
      const SizeTest fits = range_test(word);
      return fits && fits(from_end(attribute->integer));
    }
    case OC_ATTRIBUTE_FLOAT:
      return word == (attribute->real == 0 ? "0" : attribute->real == 1 ? "1" : "other");
    case OC_ATTRIBUTE_INTS: {
      Shape items = Attribute(*attribute).integers();
      std::ranges::transform(items, items.begin(), from_end);
      if (is_axis) std::ranges::sort(items);
      std::string text;
      for (const int64_t item : items) text += (text.empty() ? "" : "x") + std::to_string(item);
      return word == text;
    }
    default:
      return word == attribute->text;
  }
}

// Empty if the text is no trait.
CallTest trait_test(const std::string& text) {
  const size_t colon = text.find(':');
  if (colon == 0 || colon == std::string::npos) return {};
  const std::string about = text.substr(0, colon);
  const std::string word = text.substr(colon + 1);
  if (about.starts_with("in") && whole_number(about.substr(2, 1)))
    return input_test(about.substr(2), word);
  if (about != "grad")
    return [=](const Call& call) { return has_attribute_value(call, about, word); };
  const TensorTest test = tensor_test(word);
  if (!test) return {};
  return [=](const Call& call) { return call.is_backward() && test(call.cotangent()); };
}

}  // namespace

CallTest parse_trigger(const std::string& text) {
  std::vector<CallTest> tests;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find('+', start), text.size());
    const std::string trait = text.substr(start, end - start);
    if (!tests.emplace_back(trait_test(trait)))
      throw Invalid("option trigger: \"" + trait + "\" is not a trait such as in0.-1:64..511");
    start = end + 1;
  }
  return [tests](const Call& call) {
    // Kernels leave before they dispatch on an empty input, although 0 is a multiple of any tile.
    for (size_t i = 0; i < call.input_count(); ++i) {
      if (call.has_input(i) && call.input(i).size() == 0) return false;
    }
    return std::ranges::all_of(tests, [&](const CallTest& holds) { return holds(call); });
  };
}

}  // namespace opconform::faulty

#include "harness/generate/attribute_options.hpp"

#include <numeric>

namespace opconform {
namespace {

using Options = std::vector<AttributeValue>;

/// Every non-empty set of axes, a single one in both spellings and the others in mixed ones.
void add_axis_sets(int64_t rank, Options& options) {
  for (int64_t set = 1; set < int64_t{1} << rank; ++set) {
    Shape axes;
    for (int64_t axis = 0; axis < rank; ++axis) {
      if ((set >> axis & 1) != 0) axes.push_back((set + axis) % 3 == 0 ? axis - rank : axis);
    }
    if (set % 2 == 0) std::ranges::reverse(axes);
    if (axes.size() == 1)
      options.emplace_back(Shape{axes[0] < 0 ? axes[0] + rank : axes[0] - rank});
    options.emplace_back(std::move(axes));
  }
}

/// Every permutation up to rank 4, and a spread of the others. A third are spelt with negatives.
void add_permutations(int64_t rank, Options& options) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  const int64_t every = rank <= 4 ? 1 : rank == 5 ? 7 : 29;
  int64_t count = 0;
  do {
    if (count++ % every != 0) continue;
    Shape spelt = axes;
    for (int64_t& axis : spelt) axis -= options.size() % 3 == 2 ? rank : 0;
    options.emplace_back(std::move(spelt));
  } while (std::ranges::next_permutation(axes).found);
}

Options options_by_type(const Subject& subject, const AttributeSpec& attribute, int64_t rank) {
  const int64_t axes = std::max<int64_t>(rank, 1);
  Options options;
  if (attribute.type == AttributeType::boolean) options = {false, true};
  if (attribute.type == AttributeType::axes) add_axis_sets(axes, options);
  if (attribute.type == AttributeType::permutation) add_permutations(rank, options);
  for (int64_t axis = -axes; axis < axes && attribute.type == AttributeType::axis; ++axis)
    options.emplace_back(axis);
  for (const DType dtype : kAllDTypes) {
    if (attribute.type == AttributeType::dtype && is_common(dtype) &&
        (subject.direction == Direction::forward || has_gradient(dtype)))
      options.emplace_back(dtype);
  }
  return options;
}

}  // namespace

Options options_of(const Subject& subject, const AttributeSpec& attribute, const Form& form,
                   const Binding& binding, int64_t rank) {
  if (subject.spec->inputs.empty() && attribute.name == "dtype") return {subject.dtype};
  if (form.attributes.contains(attribute.name))
    return options_from_form(attribute, form, binding, rank);
  Options options =
      attribute.values.empty() ? options_by_type(subject, attribute, rank) : attribute.values;
  if (attribute.default_value && std::ranges::count(options, *attribute.default_value) == 0)
    options.push_back(*attribute.default_value);
  return options;
}

Options options_from_form(const AttributeSpec& attribute, const Form& form, const Binding& binding,
                          int64_t rank) {
  Options options;
  for (const AttributeTemplate& option : form.attributes.at(attribute.name)) {
    if (option.literal) {
      options.push_back(*option.literal);
    } else if (!option.axis_of.empty()) {
      const SymbolicShape& first = form.operands.front().shape;
      const auto marked = std::ranges::find_if(
          first, [&](const Dimension& dimension) { return dimension.is(option.axis_of); });
      const int64_t axis = std::ssize(extents_of({first.begin(), marked}, binding));
      options.insert(options.end(), {axis, axis - rank});
    } else {
      const Shape extents = extents_of(option.dimensions, binding);
      const int64_t number = attribute.is_list()   ? 0
                             : extents.size() == 1 ? extents[0]
                                                   : element_count(extents);
      options.push_back(attribute.is_list() ? AttributeValue(extents)
                        : attribute.type == AttributeType::real
                            ? AttributeValue(static_cast<double>(number))
                            : AttributeValue(number));
    }
  }
  return options;
}

size_t Chooser::next(size_t options) {
  key_ = key_.with(options);
  if (combinations_ * options <= limit_) {
    const size_t digit = attempt_ / combinations_ % options;
    combinations_ *= options;
    return digit;
  }
  counted_all_ = false;
  return attempt_ < options ? (key_.below(options) + attempt_) % options
                            : key_.with(attempt_).below(options);
}

Attributes choose_attributes(const Subject& subject, const Form& form, const Binding& binding,
                             size_t rank, Chooser& chooser) {
  Attributes chosen;
  for (const AttributeSpec& attribute : subject.spec->attributes) {
    const Options options =
        options_of(subject, attribute, form, binding, static_cast<int64_t>(rank));
    if (!options.empty()) chosen.set(attribute.name, chooser.among(options));
  }
  return with_defaults(subject.spec->attributes, chosen);
}

}  // namespace opconform

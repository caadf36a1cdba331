#include "harness/generate/growing_axis.hpp"

#include <algorithm>

namespace opconform {
namespace {

constexpr size_t kCandidates = 8;
constexpr int64_t kMostCost = 2'200'000;
/// The length at which an axis is examined. It is longer than the other extents, and than anything
/// that a form computes from them.
constexpr int64_t kProbeLength = 61;

/// Whether the call's axis attributes name the first input's longest axis. Empty if it has none.
std::optional<bool> works_along(const Spec& spec, const CallCase& call) {
  if (call.inputs.empty() || call.inputs[spec.cell_input]->shape.empty()) return std::nullopt;
  const Shape& shape = call.inputs[spec.cell_input]->shape;
  const int64_t longest = std::ranges::max_element(shape) - shape.begin();
  std::optional<bool> along;
  for (const AttributeSpec& attribute : spec.attributes) {
    if (attribute.type != AttributeType::axis && attribute.type != AttributeType::axes) continue;
    const AttributeValue& value = *call.attributes.find(attribute.name);
    const Shape axes = std::holds_alternative<Null>(value) ? Shape{longest}
                       : attribute.is_list()               ? std::get<Shape>(value)
                                                           : Shape{std::get<int64_t>(value)};
    along = along.value_or(false) || std::ranges::any_of(axes, [&](int64_t axis) {
              return axis == longest || axis + std::ssize(shape) == longest;
            });
  }
  return along;
}

bool chooses_axes(const Spec& spec, const Form& form) {
  return std::ranges::any_of(spec.attributes, [&](const AttributeSpec& attribute) {
    return (attribute.type == AttributeType::axis || attribute.type == AttributeType::axes) &&
           !form.attributes.contains(attribute.name);
  });
}

/// The instances whose extents can grow. In a form with several runs, each run gets its turn.
std::vector<Instance> instances_to_stretch(const Generation& generation) {
  std::vector<Instance> chosen;
  for (const Instance& first : generation.one_per_form(generation.is_one_run() ? 2 : 1)) {
    std::ranges::copy_if(
        generation.instances, std::back_inserter(chosen), [&](const Instance& other) {
          return &other.form() == &first.form() && other.run_rank() == first.run_rank();
        });
  }
  return chosen;
}

}  // namespace

bool is_long(const Shape& shape, int64_t length) {
  return std::ranges::any_of(shape, [&](int64_t extent) { return extent >= length / 4; });
}

std::vector<GrowingAxis> GrowingAxis::all_of(const Generation& generation) {
  const Spec& spec = generation.spec();
  std::vector<GrowingAxis> axes;
  std::map<std::string, const Form*> first_form_of;
  for (const Instance& instance : instances_to_stretch(generation)) {
    const std::vector<Position> positions =
        chooses_axes(spec, instance.form()) && instance.slots().size() > 1
            ? std::vector{Position::along, Position::across}
            : std::vector{Position::any};
    for (size_t slot = 0; slot < instance.slots().size(); ++slot) {
      for (const Position position : positions) {
        GrowingAxis axis(generation.subject, instance, slot, position);
        const std::optional<CallCase> probe = axis.at(kProbeLength);
        if (!probe) continue;
        const Shape output = spec.op->infer(probe->signature())[0].shape;
        const bool along = works_along(spec, *probe).value_or(false);
        axis.is_folded_ = !spec.op->moves_data && (along || !is_long(output, kProbeLength));
        const auto ends_long = [](const Shape& shape) {
          return !shape.empty() && is_long({shape.back()}, kProbeLength);
        };
        axis.is_row_ = position != Position::across &&
                       (ends_long(output) || (!probe->inputs.empty() &&
                                              ends_long(probe->inputs[spec.cell_input]->shape)));
        axis.is_primary_ =
            first_form_of.emplace(instance.slots()[slot].symbol, &instance.form()).first->second ==
            &instance.form();
        axes.push_back(std::move(axis));
      }
    }
  }
  return axes;
}

bool GrowingAxis::is_broadcast() const {
  return instance_.broadcast_rank() > 0 && instance_.form().operands.size() > 1 &&
         instance_.slots()[slot_].symbol == "...";
}

std::vector<CallCase> GrowingAxis::calls(const Instance& thin, int64_t length) const {
  const Instance::Slot& slot = instance_.slots()[slot_];
  Instance stretched = *thin.with(slot, length);
  // An operand that is broadcast along the extent has a gradient that sums over it.
  const RandomKey key = RandomKey().with(name_of(subject_.dtype)).with(slot_).with(length);
  if (is_broadcast() && length != kProbeLength &&
      (length > 65'536 ? length == kBroadcastLength : key.below(3) == 0))
    stretched = stretched.broadcasting(key.with("operand").below(stretched.form().operands.size()),
                                       1U << slot.index, 0);
  std::vector<CallCase> calls = stretched.calls(kCandidates, "lengths");
  std::erase_if(calls, [&](const CallCase& call) {
    // An empty result is the cheapest of all, and shows nothing.
    const auto is_empty = [](const TensorType& output) {
      return std::ranges::count(output.shape, 0) != 0;
    };
    return std::ranges::all_of(subject_.spec->op->infer(call.signature()), is_empty) ||
           (position_ != Position::any &&
            works_along(*subject_.spec, call) != (position_ == Position::along));
  });
  return calls;
}

std::vector<Instance> GrowingAxis::thin_instances(int64_t length) const {
  const std::vector<Instance::Slot>& slots = instance_.slots();
  const Instance::Slot& partner =
      slots[slots.size() - (slot_ + 1 == slots.size() && slots.size() > 1 ? 2 : 1)];
  const Op& op = *subject_.spec->op;
  std::vector<Instance> thin;
  if (length <= 256) thin = {instance_.with_all(op.work ? 2 : 3), instance_.with_all(2)};
  // Many rows of one element would have trivial results, so one other extent stays at 2.
  const bool needs_partner =
      length <= 2048 || !(is_folded_ || op.moves_data || op.elementwise || op.work);
  if (!needs_partner) thin.push_back(instance_.thinnest());
  thin.push_back(*instance_.with_all(1).with(partner, 2));
  thin.push_back(instance_.thinnest());
  for (const int64_t extent : {2, 3, 4}) thin.push_back(instance_.with_all(extent));
  return thin;
}

std::optional<CallCase> GrowingAxis::at(int64_t length, bool thick) const {
  const int64_t most = std::min(40 * length, kMostCost) + 2000;
  for (const Instance& thin : thick ? std::vector{instance_.with_all(2)} : thin_instances(length)) {
    const std::vector<CallCase> found = calls(thin, length);
    std::vector<std::pair<int64_t, const CallCase*>> by_cost;
    for (const CallCase& call : found) {
      const int64_t cost = cost_of(*subject_.spec, call);
      if (cost <= most) by_cost.emplace_back(cost, &call);
    }
    if (by_cost.empty()) continue;
    const int64_t affordable = std::ranges::min(by_cost).first * 5 / 4 + 4000;
    std::erase_if(by_cost, [&](const auto& one) { return one.first > affordable; });
    const RandomKey key =
        RandomKey().with(name_of(subject_.dtype)).with(name_of(subject_.direction));
    return *key.with(slot_).with(length).pick(by_cost).second;
  }
  return std::nullopt;
}

}  // namespace opconform

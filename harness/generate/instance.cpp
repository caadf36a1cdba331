#include "harness/generate/instance.hpp"

#include <numeric>

#include "harness/case/dependent_inputs.hpp"
#include "harness/generate/attribute_options.hpp"
#include "harness/spec/names.hpp"
#include "harness/spec/output_limits.hpp"

namespace opconform {
namespace {

constexpr size_t kHighestRank = 6;
constexpr size_t kAttemptsPerCall = 12;
constexpr size_t kMostOrders = 24;
const std::string kBroadcastRun = "...";

/// Ways to give ranks to a form's runs. One run takes every rank; several stay short.
std::vector<std::vector<size_t>> run_ranks(size_t runs) {
  std::vector<std::vector<size_t>> all{{}};
  for (size_t run = 0; run < runs; ++run) {
    std::vector<std::vector<size_t>> longer;
    for (const std::vector<size_t>& ranks : all) {
      for (size_t rank = 0; rank <= (runs == 1 ? kHighestRank : runs == 2 ? 2 : 1); ++rank)
        longer.emplace_back(ranks).push_back(rank);
    }
    all = std::move(longer);
  }
  return all;
}

template <class Item>
void shuffle(std::vector<Item>& items, RandomKey key) {
  for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[key.with(i).below(i)]);
}

}  // namespace

Instance::Instance(const Subject& subject, const Form& form, const std::vector<size_t>& run_ranks)
    : subject_(subject), form_(&form) {
  auto rank = run_ranks.begin();
  for (const std::string& symbol : form.symbols()) {
    const bool fixed = form.extents.contains(symbol);
    binding_[symbol].resize(is_run(symbol) ? *rank++ : 1,
                            fixed ? form.extents.at(symbol).front() : 1);
    for (size_t index = 0; index < binding_[symbol].size() && !fixed; ++index)
      slots_.push_back({symbol, index});
  }
  Shape extents(std::max<size_t>(slots_.size(), 4));
  std::iota(extents.begin(), extents.end(), 2);
  shuffle(extents, key());
  const auto is_structured = [](const InputSpec& input) {
    return input.index.kind != IndexKind::positions;
  };
  // Such inputs may need one extent to be below another, as distinct slots do.
  const bool needs_order = std::ranges::any_of(subject.spec->inputs, is_structured);
  for (size_t attempt = 0; attempt < kMostOrders; ++attempt) {
    for (size_t i = 0; i < slots_.size(); ++i)
      binding_[slots_[i].symbol][slots_[i].index] = extents[i];
    if (!needs_order || !calls(1).empty()) break;
    shuffle(extents, key().with(attempt));
  }
}

std::vector<Instance> Instance::all_of(const Subject& subject) {
  std::vector<Instance> instances;
  for (const Form& form : subject.spec->forms) {
    for (const std::vector<size_t>& ranks :
         run_ranks(std::ranges::count_if(form.symbols(), is_run))) {
      Instance instance(subject, form, ranks);
      const auto too_deep = [&](const Form::Operand& operand) {
        return extents_of(operand.shape, instance.binding_).size() > kHighestRank;
      };
      const bool small = instance.slots_.size() <= kHighestRank || instance.run_rank() == 0;
      if (small && std::ranges::none_of(form.operands, too_deep))
        instances.push_back(std::move(instance));
    }
  }
  return instances;
}

Instance Instance::with_runs_of(size_t rank, const Subject& subject, const Form& form) {
  return {subject, form, std::vector<size_t>(std::ranges::count_if(form.symbols(), is_run), rank)};
}

std::vector<AttributeValue> Instance::options(const AttributeSpec& attribute) const {
  const int64_t rank =
      form_->operands.empty() ? 0 : std::ssize(extents_of(form_->operands[0].shape, binding_));
  return options_of(subject_, attribute, *form_, binding_, rank);
}

size_t Instance::run_rank() const { return std::ranges::count_if(slots_, is_run, &Slot::symbol); }

size_t Instance::broadcast_rank() const {
  return form_->broadcast ? std::ranges::count(slots_, kBroadcastRun, &Slot::symbol) : 0;
}

std::optional<Instance> Instance::with(const Slot& slot, int64_t extent) const {
  if (extent == 0 && form_->nonempty.contains(slot.symbol)) return std::nullopt;
  Instance changed = *this;
  changed.binding_[slot.symbol][slot.index] = extent;
  return changed;
}

Instance Instance::with_all(int64_t extent) const {
  Instance changed = *this;
  for (const Slot& slot : slots_) changed.binding_[slot.symbol][slot.index] = extent;
  return changed;
}

Instance Instance::thinnest() const {
  Instance thin = with_all(1);
  for (const Slot& slot : slots_) {
    const std::optional<Instance> thinner = thin.with(slot, 0);
    const auto is_filled = [&](const Form::Operand& operand) {
      try {
        const Shape shape = extents_of(operand.shape, thinner->binding_);
        return std::ranges::all_of(shape, [](int64_t extent) { return extent > 0; });
      } catch (const InvalidCall&) {
        return false;
      }
    };
    const bool is_free = std::ranges::count(form_->free_symbols, slot.symbol) != 0;
    if (thinner && !is_free && std::ranges::all_of(form_->operands, is_filled)) thin = *thinner;
  }
  return thin;
}

Instance Instance::broadcasting(size_t operand, uint32_t ones, size_t dropped) const {
  Instance changed = *this;
  Shape& run = changed.broadcast_[operand] = binding_.at(kBroadcastRun);
  for (size_t axis = 0; axis < run.size(); ++axis) {
    if ((ones >> axis & 1) != 0) run[axis] = 1;
  }
  run.erase(run.begin(), run.begin() + dropped);
  return changed;
}

RandomKey Instance::key() const {
  RandomKey key = RandomKey().with(subject_.spec->name).with(name_of(subject_.dtype));
  for (const auto& [symbol, extents] : binding_) {
    key = key.with(symbol);
    for (const int64_t extent : extents) key = key.with(extent);
  }
  return key;
}

CallCase Instance::operands(const Binding& binding) const {
  CallCase call;
  for (size_t i = 0; i < form_->operands.size(); ++i) {
    const Form::Operand& operand = form_->operands[i];
    Binding own;
    if (broadcast_.contains(i)) (own = binding)[kBroadcastRun] = broadcast_.at(i);
    Shape shape = extents_of(operand.shape, own.empty() ? binding : own);
    Operand made = plain_operand(subject_, operand.input, std::move(shape));
    made.dtype = operand.dtype.value_or(made.dtype);
    made.wanted &= has_gradient(made.dtype);
    append_operand(*subject_.spec, operand.input, std::move(made), call);
  }
  return call;
}

std::vector<CallCase> Instance::calls(size_t limit, std::string_view salt) const {
  const RandomKey base = key().with(salt);
  std::vector<CallCase> calls;
  for (size_t attempt = 0; calls.size() < limit && attempt < limit + kAttemptsPerCall; ++attempt) {
    Chooser chooser(base, attempt, limit);
    Binding binding = binding_;
    for (const auto& [symbol, extents] : form_->extents) binding[symbol] = {chooser.among(extents)};
    try {
      CallCase call = operands(binding);
      const size_t rank =
          call.inputs.empty() ? 0 : call.inputs[form_->operands[0].input]->shape.size();
      call.attributes = choose_attributes(subject_, *form_, binding, rank, chooser);
      if (is_testable(subject_, call) && std::ranges::count(calls, call) == 0)
        calls.push_back(std::move(call));
    } catch (const InvalidCall&) {
      // The form's arithmetic has no value for these extents.
    }
    if (chooser.is_exhausted()) break;
  }
  return calls;
}

bool is_testable(const Subject& subject, const CallCase& call) {
  try {
    for (const auto& input : call.inputs) {
      if (input) check_shape_limits(input->shape);
    }
    OutputTypes outputs = subject.spec->op->infer(call.signature());
    const bool fits_direction = subject.direction == Direction::forward ||
                                std::ranges::any_of(outputs, has_gradient, &TensorType::dtype);
    check_output_limits(std::move(outputs));
    return fits_direction && !why_inputs_clash(*subject.spec, call);
  } catch (const InputError&) {
    return false;
  } catch (const InvalidCall&) {
    return false;
  }
}

}  // namespace opconform

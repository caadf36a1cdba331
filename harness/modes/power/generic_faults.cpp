#include "harness/modes/power/generic_faults.hpp"

#include <algorithm>

#include "harness/case/case_id.hpp"

namespace opconform {
namespace {

constexpr int64_t kCotangent = -1;
constexpr int64_t kResults = -2;
constexpr uint64_t kMostDraws = 200;
constexpr int kWitnessRuns = 10;

enum class Cause { length, layout, history, any };

struct MutationKind {
  std::string name;
  Cause cause;
  /// Sizes are powers of two between these, or for a threshold, log-uniform.
  int lowest_power;
  int highest_power;
  int64_t forms;
  /// What the witness search tries.
  std::vector<Values> values;
  /// It reads the wrong elements, so any change in a result is a bug, even inside the bounds. The
  /// other kinds can change a result as sound rounding does, or where it is not defined.
  bool misreads = false;
};

const std::vector<Values> kRevealingValues{{},        {"spike", {1}}, {"positive"}, {"units"},
                                           {"whole"}, {"lone", {0}},  {"lone", {1}}};

const std::vector<MutationKind> kKinds{
    {"dropped_tail", Cause::length, 2, 6, 3, kRevealingValues, true},
    {"ignored_layout", Cause::layout, 0, 0, 5, {{}}},
    {"tile_edge", Cause::length, 3, 8, 2, kRevealingValues, true},
    {"size_threshold", Cause::length, 4, 17, 3, kRevealingValues, true},
    {"narrow_accumulator", Cause::length, 0, 6, 1, {{"positive"}, {}, {"wide"}, {"constant"}}},
    {"truncated_input", Cause::length, 0, 8, 1, {{}, {"wide"}}},
    {"lost_nan", Cause::length, 2, 4, 3, {{"nans"}}},
    {"gradient_scale", Cause::any, 0, 10, 1, {{}}},
    {"stale_cache", Cause::history, 0, 0, 3, {{}}},
    {"overrun", Cause::length, 1, 6, 2, {{}}}};

/// The options of the `faulty` plugin.
struct Mutation {
  const MutationKind& kind;
  int64_t size;
  Subject subject;
  int64_t operand = 0;
  int64_t axis = 0;
  int64_t form = 0;

  [[nodiscard]] std::vector<wire::Option> options() const {
    return {{"mutation", kind.name},
            {"op", subject.spec->name},
            {"operand", std::to_string(operand)},
            {"size", std::to_string(size)},
            {"axis", std::to_string(axis)},
            {"form", std::to_string(form)}};
  }
};

int64_t draw_size(const MutationKind& kind, RandomKey key) {
  if (kind.name != "size_threshold")
    return int64_t{1} << key.between(kind.lowest_power, kind.highest_power);
  return std::llround(
      std::exp2(kind.lowest_power + key.unit() * (kind.highest_power - kind.lowest_power)));
}

/// Ops are equally likely, however many cells they have.
Subject draw_subject(const std::vector<Subject>& subjects, RandomKey key) {
  std::vector<std::vector<Subject>> by_op;
  for (const Subject& subject : subjects) {
    if (by_op.empty() || by_op.back()[0].spec != subject.spec) by_op.emplace_back();
    by_op.back().push_back(subject);
  }
  return key.with("cell").pick(key.pick(by_op));
}

Mutation draw_place(const MutationKind& kind, int64_t size, const Subject& subject, RandomKey key) {
  Mutation mutation{kind,
                    size,
                    subject,
                    0,
                    key.with("axis").pick(Shape{0, 1, -2, -1}),
                    key.with("form").below(kind.forms)};
  Shape operands;
  const bool is_attribute = kind.cause == Cause::history && mutation.form == 2;
  for (size_t i = 0;
       i < (is_attribute ? subject.spec->attributes.size() : subject.spec->inputs.size()); ++i)
    operands.push_back(i);
  if (subject.direction == Direction::backward && kind.cause != Cause::history &&
      kind.cause != Cause::any)
    operands.push_back(kCotangent);
  if (kind.cause == Cause::layout || operands.empty()) operands.push_back(kResults);
  mutation.operand = key.with("operand").pick(operands);
  return mutation;
}

/// Whether the call is long where the mutation looks, so that a run is worth its time.
bool reaches(const Mutation& mutation, const CallCase& call) {
  const bool has_axis = mutation.form > 0 && (mutation.kind.name == "tile_edge" ||
                                              mutation.kind.name == "size_threshold");
  if (!has_axis || mutation.operand == kResults) return true;
  if (mutation.operand >= 0 && !call.inputs[mutation.operand]) return false;
  const Shape shape = mutation.operand >= 0
                          ? call.inputs[mutation.operand]->shape
                          : mutation.subject.spec->op->infer(call.signature())[0].shape;
  const int64_t axis = mutation.axis + (mutation.axis < 0 ? std::ssize(shape) : 0);
  return axis >= 0 && axis < std::ssize(shape) && shape[axis] > mutation.size;
}

/// Null if the call lacks the operand.
Layout* layout_of(const Mutation& mutation, CallCase& call) {
  if (mutation.operand < 0)
    return mutation.operand == kCotangent ? &call.cotangent_layout : &call.result_layout;
  return call.inputs[mutation.operand] ? &call.inputs[mutation.operand]->layout : nullptr;
}

/// The calls that set the mutation off, if this draw gives any.
std::vector<CallCase> triggering_calls(const Mutation& mutation,
                                       const std::vector<Instance>& instances, int run,
                                       RandomKey key) {
  const Cause cause = mutation.kind.cause;
  const int64_t size = mutation.size;
  const int64_t length = cause != Cause::length                   ? 0
                         : mutation.kind.name == "size_threshold" ? size + 1 + size / 64
                         : mutation.kind.name == "narrow_accumulator"
                             ? size * key.with("blocks").between(2, 60)
                             : 4 * size - 1;
  const std::optional<CallCase> drawn =
      random_call(mutation.subject, instances, length > 512 ? 2 : 5, length, key);
  if (!drawn || !reaches(mutation, *drawn)) return {};
  CallCase call = with_values(*mutation.subject.spec, *drawn,
                              mutation.kind.values[run % mutation.kind.values.size()]);
  if (mutation.operand == kCotangent && mutation.kind.name == "lost_nan") return {};
  if (cause == Cause::layout) {
    const std::array<Layout, 5> layouts{{{Layout::offset, 1},
                                         {Layout::permuted},
                                         {Layout::stepped},
                                         {Layout::reversed},
                                         {Layout::expanded, 0}}};
    Layout* layout = layout_of(mutation, call);
    if (layout == nullptr || (mutation.operand == kResults && mutation.form == 4)) return {};
    *layout = layouts.at(mutation.form);
  }
  if (cause != Cause::history) return {call};

  CallCase next = call;
  if (mutation.operand < 0 || (mutation.form != 2 && !next.inputs[mutation.operand])) return {};
  if (mutation.form == 0) next.inputs[mutation.operand]->values.draw = 1;
  if (mutation.form == 1) next.inputs[mutation.operand]->layout = {Layout::stepped};
  if (mutation.form == 2) {
    const std::string& name = mutation.subject.spec->attributes[mutation.operand].name;
    const std::optional<CallCase> other =
        random_call(mutation.subject, instances, 5, 0, key.with("other"));
    if (other) next.attributes.set(name, *other->attributes.find(name));
  }
  return next != call && is_testable(mutation.subject, next) ? std::vector{call, next}
                                                             : std::vector<CallCase>{};
}

std::optional<GenericFault> with_witness(const RunContext& context, const Mutation& mutation,
                                         RandomKey key) {
  if (mutation.kind.cause == Cause::any && mutation.subject.direction == Direction::forward)
    return std::nullopt;
  const std::vector<Instance> instances = Instance::all_of(mutation.subject);
  std::unique_ptr<Device> faulty;
  std::optional<GenericFault> inside_bounds;
  for (int attempt = 0, runs = 0; attempt < 20 * kWitnessRuns && runs < kWitnessRuns; ++attempt) {
    Case test{.subject = mutation.subject,
              .calls = triggering_calls(mutation, instances, runs, key.with(attempt))};
    if (test.calls.empty()) continue;
    ++runs;
    test.id = case_id(test);
    if (!faulty) faulty = load_faulty(context, mutation.options());
    const Evidence evidence = evidence_of(context, *faulty, test);
    GenericFault fault{mutation.kind.name, mutation.options(), std::move(test), evidence};
    if (evidence == Evidence::fails) return fault;
    if (evidence == Evidence::changes && mutation.kind.misreads) inside_bounds = std::move(fault);
  }
  return inside_bounds;
}

}  // namespace

std::optional<GenericFault> draw_generic_fault(const RunContext& context,
                                               const std::vector<Subject>& subjects, RandomKey key,
                                               size_t index, int64_t& failed_draws) {
  const MutationKind& kind = kKinds[index % kKinds.size()];
  const int64_t size = draw_size(kind, key.with(index));
  for (uint64_t draw = 0; draw < kMostDraws; ++draw, ++failed_draws) {
    const RandomKey own = key.with(index).with(draw);
    const Subject subject = draw_subject(subjects, own.with("subject"));
    // Mutations are written for real numbers.
    if (involves_complex(subject)) continue;
    const Mutation mutation = draw_place(kind, size, subject, own);
    if (auto fault = with_witness(context, mutation, own.with("witness"))) return fault;
  }
  return std::nullopt;
}

}  // namespace opconform

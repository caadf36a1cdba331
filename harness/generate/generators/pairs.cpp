#include <algorithm>
#include <unordered_set>

#include "harness/generate/generators.hpp"

namespace opconform {
namespace {

constexpr int64_t kMostPairCost = 1500;
constexpr size_t kCallsPerShape = 6;
constexpr int64_t kCandidatesPerPass = 160;
constexpr size_t kSmokeCases = 6;

/// A call and its traits, such as its form, its layouts and its attribute values. Each trait is a
/// hash.
struct Candidate {
  CallCase call;
  std::vector<uint64_t> traits;
  /// Non-finite or extreme data can hide any other fault, so only the last trait's pairs count.
  bool is_masked = false;

  void note(std::string_view axis, uint64_t which, uint64_t value) {
    traits.push_back(RandomKey().with(axis).with(which).with(value).bits());
  }
};

/// Kinds of shape that send kernels down other paths: small, whole vectors, a body and a tail, an
/// extent of 1, tiny, and whole vectors against a broadcast operand.
std::vector<std::vector<Instance>> kinds_of_shape(const Instance& base, RandomKey key) {
  if (base.slots().empty()) return {{base}};
  const Instance::Slot& last = base.slots().back();
  const Instance::Slot& some = key.pick(base.slots());
  std::vector<std::vector<Instance>> kinds{
      {base, base.with_all(3)},
      {base.with_all(8), *base.with_all(2).with(last, 16), *base.with_all(1).with(last, 16)},
      {*base.with_all(2).with(last, 35), *base.with_all(1).with(last, 35)},
      {*base.with(some, 1)},
      {base.with_all(2)}};
  if (base.broadcast_rank() > 0) {
    const Instance wide = *base.with_all(2).with(last, 64);
    for (size_t operand = 0; operand < base.form().operands.size(); ++operand)
      kinds.push_back({wide.broadcasting(operand, 1 + key.with(operand).below(3), 0)});
  }
  return kinds;
}

void note_attributes(Candidate& candidate) {
  for (const auto& [name, value] : candidate.call.attributes.entries())
    candidate.note(name, 0, RandomKey().with(attribute_text(value)).bits());
}

/// Dense calls with ordinary values, of each form and kind of shape.
std::vector<Candidate> plain_candidates(const Generation& generation) {
  const Spec& spec = generation.spec();
  std::vector<Candidate> candidates;
  for (const Instance& base : generation.one_per_form(generation.is_one_run() ? 3 : 2)) {
    const size_t form = &base.form() - spec.forms.data();
    const auto kinds = kinds_of_shape(base, generation.key("pairs").with(form));
    for (size_t kind = 0; kind < kinds.size(); ++kind) {
      const size_t before = candidates.size();
      for (size_t i = 0; i < kinds[kind].size() && candidates.size() == before; ++i) {
        for (CallCase& call : kinds[kind][i].calls(kCallsPerShape, "pairs")) {
          if (cost_of(spec, call) > kMostPairCost) continue;
          const Shape output = spec.op->infer(call.signature())[0].shape;
          Candidate& candidate = candidates.emplace_back(Candidate{std::move(call)});
          candidate.note("form", 0, form);
          candidate.note("shape", 0, kind);
          if (!output.empty() && output.back() == 1) candidate.note("one column", 0, 0);
          note_attributes(candidate);
        }
      }
    }
  }
  return candidates;
}

void draw_operands(const Subject& subject, RandomKey key, Candidate& candidate) {
  auto& inputs = candidate.call.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const InputSpec& declared = subject.spec->input_at(i);
    const RandomKey own = key.with(i);
    if (declared.optional && own.with("absent").below(3) == 0) {
      inputs[i].reset();
      candidate.note("absent", i, 0);
      continue;
    }
    if (const std::vector<DType> dtypes = declared.dtypes_in(subject.dtype); dtypes.size() > 1) {
      inputs[i]->dtype = own.with("dtype").pick(dtypes);
      inputs[i]->wanted &= has_gradient(inputs[i]->dtype);
      candidate.note("dtype", i, static_cast<uint64_t>(inputs[i]->dtype));
    }
    const auto wanted =
        std::ranges::count_if(inputs, [](const auto& one) { return one && one->wanted; });
    if (wanted > 1 && inputs[i]->wanted && own.with("unwanted").below(5) == 0) {
      inputs[i]->wanted = false;
      candidate.note("unwanted", i, 0);
    }
  }
}

void draw_layouts(const Subject& subject, RandomKey key, Candidate& candidate) {
  CallCase& call = candidate.call;
  const auto draw = [&](std::string_view axis, size_t which, const Shape& shape, bool is_result) {
    const RandomKey own = key.with(axis).with(which);
    std::vector<Layout> layouts = layouts_for(shape, is_result, own);
    layouts.emplace_back();
    Layout layout = own.with("pick").pick(layouts);
    candidate.note(axis, which, layout.kind);
    return layout;
  };
  TensorType output = subject.spec->op->infer(call.signature())[0];
  std::ranges::replace(output.shape, kDataDependent, 2);
  const Shape first =
      call.inputs.empty() ? output.shape : call.inputs[subject.spec->cell_input]->shape;
  if (key.below(3) == 0) {
    call = with_layout(subject, call, draw("all alike", 0, first, true));
    return;
  }
  // A later operand of a variadic input is no new axis.
  for (size_t i = 0; i < std::min<size_t>(call.inputs.size(), 5); ++i) {
    if (call.inputs[i]) call.inputs[i]->layout = draw("input", i, call.inputs[i]->shape, false);
  }
  if (subject.direction == Direction::backward) {
    call.cotangent_layout = draw("cotangent", 0, output.shape, false);
    call.result_layout = draw("result", 0, first, true);
    return;
  }
  const int64_t victim = key.with("in place").below(6 * call.inputs.size() + 1);
  call.result_layout = {Layout::in_place, victim};
  if (fits_in_place(subject, call)) {
    candidate.note("in place", victim, 0);
  } else {
    call.result_layout = draw("result", 0, output.shape, true);
  }
}

void draw_values(const Subject& subject, RandomKey key, Candidate& candidate) {
  CallCase& call = candidate.call;
  const int64_t choice = key.below(12);
  if (choice > 3 || call.inputs.empty()) return;
  const size_t input = key.with("input").below(call.inputs.size());
  if (choice < 2) {
    if (!call.inputs[input] || !is_float(call.inputs[input]->dtype)) return;
    call.inputs[input]->values = {"nans"};
    candidate.note("nans", input, 0);
  } else {
    call = with_values(*subject.spec, call, {choice == 2 ? "sprinkled" : "few"});
    candidate.note("values", 0, choice);
  }
  candidate.is_masked = true;
}

std::vector<uint64_t> pairs_of(const Candidate& candidate) {
  const std::vector<uint64_t>& traits = candidate.traits;
  std::vector<uint64_t> pairs;
  for (size_t i = candidate.is_masked ? traits.size() - 1 : 0; i < traits.size(); ++i) {
    for (size_t j = 0; j < i; ++j) pairs.push_back(traits[i] + traits[j]);
  }
  return pairs;
}

}  // namespace

// Draws calls at random, and keeps those that show enough new pairs of traits: many at first, so
// that few calls are needed, and at last any.
void generate_pairs(Generation& generation) {
  const std::vector<Candidate> plain = plain_candidates(generation);
  if (plain.empty()) return;
  const Subject& subject = generation.subject;
  std::unordered_set<uint64_t> covered;
  // A call is kept if more than `enough` eighths of its pairs are new.
  for (const int64_t enough : {4, 2, 1, 0}) {
    if (enough == 0 && generation.tier != Tier::deep && subject.dtype != DType::float32 &&
        subject.spec->op->moves_data)
      return;
    // Most of the pairs that are left by then are the base's too.
    if (enough < 2 && generation.tier != Tier::deep && subject.spec->is_extension()) return;
    for (int64_t attempt = 0; attempt < kCandidatesPerPass * (enough == 0 ? 2 : 1); ++attempt) {
      const RandomKey key = generation.key("pairs").with(enough).with(attempt);
      Candidate candidate = key.pick(plain);
      draw_operands(subject, key.with("operands"), candidate);
      const bool wants_any = std::ranges::any_of(
          candidate.call.inputs, [](const auto& input) { return input && input->wanted; });
      if (wants_any != generation.is_backward() || !is_testable(subject, candidate.call)) continue;
      draw_layouts(subject, key.with("layouts"), candidate);
      draw_values(subject, key.with("values"), candidate);

      const std::vector<uint64_t> pairs = pairs_of(candidate);
      const auto fresh =
          std::ranges::count_if(pairs, [&](uint64_t pair) { return !covered.contains(pair); });
      if (8 * fresh <= enough * std::ssize(pairs)) continue;
      covered.insert(pairs.begin(), pairs.end());
      generation.add(std::move(candidate.call));
      if (generation.tier == Tier::smoke && generation.made.size() == kSmokeCases) return;
    }
  }
}

}  // namespace opconform

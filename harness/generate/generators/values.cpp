#include "harness/data/special_values.hpp"
#include "harness/generate/generators.hpp"
#include "harness/generate/validity.hpp"

namespace opconform {
namespace {

/// A row that has a vector body and a tail.
constexpr int64_t kRowLength = 19;

void add_patterns(const CallCase& call, const std::vector<std::string>& patterns,
                  Generation& generation) {
  for (const std::string& pattern : patterns)
    generation.add(with_values(generation.spec(), call, {pattern}));
}

std::vector<Values> outliers(const Generation& generation, DType dtype, Literal where) {
  if (!is_float(dtype))
    return {{"spot", {where, static_cast<Literal>(lowest_integer(dtype))}},
            {"spot", {where, highest_value(dtype)}}};
  std::vector<Values> values{{"spike", {where}},
                             {"spot", {where, kNaN}},
                             {"spot", {where, kInfinity}},
                             {"spot", {where, -kInfinity}}};
  if (where == 0.5 && generation.spec().whole_range && !generation.is_backward()) {
    for (const Literal sign : {1, -1})
      values.push_back({"spot", {where, sign * format_of(dtype).largest}});
  }
  return values;
}

/// One value that stands out, first, in the middle and last, in one input at a time.
void add_outliers(const CallCase& call, Generation& generation) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i] || generation.spec().input_at(i).role != Role::data) continue;
    for (const Literal where : {0.0, 0.5, 1.0}) {
      for (const Values& values : outliers(generation, call.inputs[i]->dtype, where)) {
        if (generation.is_backward() && values.pattern == "spot" && where != 0.5) continue;
        CallCase marked = call;
        marked.inputs[i]->values = values;
        generation.add(marked);
      }
    }
  }
}

/// A maximum that starts from the lowest finite number is wrong only if all else is lower still.
void add_infinite_rows(const Instance& base, Generation& generation) {
  if (generation.is_backward() || !is_float(generation.subject.dtype) ||
      generation.spec().family != "reduction")
    return;
  for (CallCase call : base.with_all(2).calls(1, "values")) {
    Operand& x = *call.inputs[generation.spec().cell_input];
    for (const Literal value : {kInfinity, -kInfinity}) {
      x.values = {"data", std::vector(number_count(x), value)};
      generation.add(call);
    }
  }
}

void add_index_and_cotangent_patterns(const CallCase& call, Generation& generation) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i] || generation.spec().input_at(i).role != Role::index) continue;
    for (const char* pattern : {"constant", "few", "positive"}) {
      CallCase colliding = call;
      colliding.inputs[i]->values = {pattern};
      generation.add(colliding);
    }
  }
  if (!generation.is_backward()) return;
  CallCase sparse = call;
  sparse.cotangent_values = {"sparse"};
  generation.add(sparse);
}

/// Kernels pass a 0-D operand by value, on a path of its own.
void add_special_scalars(const CallCase& row, Generation& generation) {
  for (size_t i = 0; i < row.inputs.size(); ++i) {
    const Spec& spec = generation.spec();
    if (!row.inputs[i] || spec.input_at(i).role != Role::data) continue;
    CallCase call = row;
    call.inputs[i]->shape = {};
    if (!is_testable(generation.subject, call) || !fits_a_form(spec, call)) continue;
    for (const Literal value : special_values(call.inputs[i]->dtype, spec.whole_range)) {
      call.inputs[i]->values = {"spot", {0, value}};
      generation.add(call);
    }
    // It may be applied in another way too, as a divisor is by its reciprocal.
    for (CallCase wide : generation.calls_of_length(kMostSpecialValues * kMostSpecialValues)) {
      wide = with_values(spec, wide, {"wide"});
      wide.inputs[i]->shape = {};
      wide.inputs[i]->values = {};
      if (row.inputs.size() > 1 && is_testable(generation.subject, wide)) generation.add(wide);
    }
  }
}

void generate_elementwise_values(Generation& generation) {
  const int64_t length = kMostSpecialValues * kMostSpecialValues + 3;
  for (const CallCase& call : generation.calls_of_length(length)) {
    add_patterns(call, {"special", "wide", "hard", "midpoints", "few", "sparse", "whole"},
                 generation);
  }
  for (const CallCase& call : generation.calls_of_length(8 * length))
    add_patterns(call, {"wide", "hard"}, generation);
  const std::vector<CallCase> rows = generation.calls_of_length(kRowLength);
  if (rows.empty()) return;
  add_outliers(rows.front(), generation);
  if (generation.tier != Tier::smoke && !generation.is_backward())
    add_special_scalars(rows.front(), generation);
}

void generate_row_values(Generation& generation) {
  bool is_first = true;
  for (const Instance& base : generation.one_per_form(2)) {
    if (base.slots().empty()) continue;
    const Instance instance = *base.with(base.slots().back(), kRowLength);
    const size_t most = is_first ? 10 : 2;
    const std::vector<CallCase> calls =
        instance.calls(generation.spec().is_extension() ? (most + 2) / 3 : most, "values");
    for (const CallCase& call : calls) {
      add_patterns(call,
                   {"sprinkled", "wide", "positive", "negative", "constant", "few", "sparse",
                    "whole", "shifted", "sunken"},
                   generation);
      if (!is_float(generation.subject.dtype) || !generation.spec().hard_points.empty())
        add_patterns(call, {"hard"}, generation);
      add_index_and_cotangent_patterns(call, generation);
    }
    if (calls.empty() || !is_first) continue;
    add_patterns(calls.front(), {"special", "units"}, generation);
    add_outliers(calls.front(), generation);
    add_infinite_rows(base, generation);
    // Rows of two have the tightest bounds.
    for (const CallCase& call : base.with_all(5).with(base.slots().back(), 2)->calls(4, "values"))
      add_patterns(call, {"ordinary", "sprinkled"}, generation);
    is_first = false;
  }
}

/// Every case so far, with other data.
void add_draws(int64_t draws, Generation& generation) {
  for (std::vector<CallCase> calls : std::vector(generation.made)) {
    for (int64_t draw = 1; draw <= draws; ++draw) {
      for (auto& input : calls[0].inputs) {
        if (input) input->values.draw = draw;
      }
      generation.made.push_back(calls);
    }
  }
}

}  // namespace

void generate_values(Generation& generation) {
  generation.spec().op->elementwise ? generate_elementwise_values(generation)
                                    : generate_row_values(generation);
  if (generation.tier == Tier::deep) add_draws(3, generation);
}

}  // namespace opconform

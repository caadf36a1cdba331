#include "reference/families/sequence_attention.hpp"

#include <numeric>

#include "reference/families/attention_scores.hpp"
#include "reference/families/elementwise.hpp"

namespace opconform {
namespace {

int64_t heads_of(const Shape& shape) { return shape[shape.size() - 2]; }

/// Some rows of a tensor, as the [1, heads, rows, width] that `attention` takes.
class Rearranged {
 public:
  Rearranged(const TensorType& whole, const IndexMap& rows)
      : type_{whole.dtype, {1, heads_of(whole.shape), std::ssize(rows), whole.shape.back()}} {
    const int64_t heads = type_.shape[1];
    const int64_t width = type_.shape[3];
    positions_.reserve(element_count(type_.shape));
    for (int64_t head = 0; head < heads; ++head) {
      for (const int64_t row : rows) {
        for (int64_t i = 0; i < width; ++i) positions_.push_back((row * heads + head) * width + i);
      }
    }
  }

  [[nodiscard]] Result zeros() const { return {Tensor::zeros(type_)}; }
  [[nodiscard]] int64_t position_in_whole(int64_t position) const { return positions_[position]; }

  [[nodiscard]] Tensor taken_from(const Tensor& whole) const {
    Tensor part = Tensor::zeros(type_);
    for (size_t i = 0; i < positions_.size(); ++i) part.reals[i] = whole.reals[positions_[i]];
    return part;
  }

  void put(const Tensor& part, Tensor& whole) const {
    for (size_t i = 0; i < positions_.size(); ++i) whole.reals[positions_[i]] = part.reals[i];
  }

 private:
  TensorType type_;
  IndexMap positions_;
};

/// A check of one sequence's output, as a check of the whole output.
Check in_whole_output(Check check, const Rearranged& output) {
  for (Place& member : check.members) member.position = output.position_in_whole(member.position);
  check.run = [run = check.run, output](const CaseResults& results) {
    CheckResult result = run({{output.taken_from(results.own[0])}, {}});
    for (Violation& violation : result.violations)
      violation.place.position = output.position_in_whole(violation.place.position);
    return result;
  };
  return check;
}

IndexMap rows_in(Group group) {
  IndexMap rows(group.size());
  std::iota(rows.begin(), rows.end(), group.first);
  return rows;
}

/// Nothing if every query sees every key.
std::optional<Tensor> mask_of(int64_t queries, int64_t keys, Visibility visibility) {
  if (!visibility.causal || (queries == 1 && keys <= visibility.window)) return std::nullopt;
  Tensor mask = Tensor::zeros({DType::boolean, {queries, keys}});
  for (int64_t i = 0; i < queries * keys; ++i) {
    const int64_t distance = i / keys + keys - queries - i % keys;
    mask.integers[i] = distance >= 0 && distance < visibility.window ? 1 : 0;
  }
  return mask;
}

bool has_repeats(IndexMap rows) {
  std::ranges::sort(rows);
  return std::ranges::adjacent_find(rows) != rows.end();
}

/// One sequence as a call of `attention`.
struct SequenceCall {
  std::array<Rearranged, 3> inputs;
  Rearranged output;
  /// For a tensor with one element for each token and head.
  Rearranged per_query;
  Call call;

  SequenceCall(const Call& whole, const TensorType& output_type, const Sequence& sequence,
               const SequenceRules& rules)
      : inputs{Rearranged(whole.input(0), rows_in(sequence.queries)),
               Rearranged(whole.input(1), sequence.keys),
               Rearranged(whole.input(2), sequence.keys)},
        output(output_type, rows_in(sequence.queries)),
        per_query({compute_type(output_type.dtype), {output_type.shape[1], 1}},
                  rows_in(sequence.queries)),
        call{.attributes = whole.attributes} {
    for (size_t i = 0; i < inputs.size(); ++i)
      call.inputs.emplace_back(inputs[i].taken_from(whole.input(i)));
    call.inputs.push_back(
        mask_of(sequence.queries.size(), std::ssize(sequence.keys), rules.visibility));
    if (is_input(rules.extra)) {
      // Each query gets its own, so that a gradient is one sum over the queries of all sequences.
      const Tensor& heads = whole.input(rules.per_head);
      Tensor repeated{{heads.dtype, {heads.count(), sequence.queries.size()}}};
      for (const Ball one : heads.reals)
        repeated.reals.insert(repeated.reals.end(), sequence.queries.size(), one);
      call.inputs.emplace_back(std::move(repeated));
    }
    call.attributes.set("causal", false);
    call.attributes.set("bottom_right", true);
    // The terms of a key that comes twice are not independent.
    if (!has_repeats(sequence.keys)) call.random = whole.random;
  }
};

const Op& attention_with(AttentionExtra extra) { return *find_op("attention" + suffix_of(extra)); }

/// An independent part is a head of a query, a head of k, or a column of a head of v.
IndependentParts sequence_parts(const Call& call, size_t input) {
  if (input > AttentionBlocks::kV) return {};
  const Shape& q = call.input(0).shape;
  const Shape& shape = call.input(input).shape;
  const int64_t width = call.input(2).shape.back();
  if (input == AttentionBlocks::kQ) {
    const Shape rows{q[0], q[1], 1};
    return {q[0] * q[1], broadcast_positions(rows, q),
            broadcast_positions(rows, {q[0], q[1], width})};
  }
  const int64_t heads = heads_of(shape);
  const int64_t columns = input == AttentionBlocks::kV ? width : 1;
  return {heads * columns, broadcast_positions({heads, columns}, shape),
          broadcast_positions({heads, 1, columns}, {q[0], heads, q[1] / heads, width})};
}

/// The heads of k with theirs of q, and the columns of v.
std::vector<SliceAxis> sequence_slice_axes(const Call& call) {
  const Shape& v = call.input(2).shape;
  std::vector<SliceAxis> axes{{heads_of(v), {1, v.size() - 2, v.size() - 2}, 1},
                              {v.back(), {std::nullopt, std::nullopt, v.size() - 1}, 2, 128}};
  for (SliceAxis& axis : axes) axis.of_inputs.resize(call.inputs.size());
  return axes;
}

}  // namespace

TensorType sequence_attention_type(const Call& call, size_t rank_of_keys) {
  const Tensor& q = call.input(0);
  const Tensor& k = call.input(1);
  const Tensor& v = call.input(2);
  require(is_float(q.dtype), "q must be a float");
  require_same_dtype(q, k);
  require_same_dtype(q, v);
  require(q.rank() == 3 && k.rank() == rank_of_keys && v.rank() == rank_of_keys,
          "the queries, keys or values have the wrong rank");
  require(heads_of(k.shape) > 0 && q.shape[1] > 0 && q.shape[1] % heads_of(k.shape) == 0,
          "the heads of the keys must divide those of q, and neither may be 0");
  require(q.shape[2] > 0 && v.shape.back() > 0, "the widths must be positive");
  Shape keys = v.shape;
  keys.back() = q.shape[2];
  require_shape(k, keys, "the keys");
  check_score_attributes(call.attributes);
  return {q.dtype, {q.shape[0], q.shape[1], v.shape.back()}};
}

void attend_to_sequences(const Call& call, const std::vector<Sequence>& sequences,
                         const SequenceRules& rules, Answer& answer) {
  const bool has_lse = rules.extra == AttentionExtra::lse;
  for (const Sequence& sequence : sequences) {
    if (sequence.queries.size() == 0) continue;
    const SequenceCall own(call, answer.results[0], sequence, rules);
    Answer part{{own.output.zeros()}};
    if (has_lse) part.results.push_back(own.per_query.zeros());
    attention_with(rules.extra).forward(own.call, part);
    if (has_lse) own.per_query.put(part.results[1], answer.results[1]);
    own.output.put(part.results[0], answer.results[0]);
    for (Check& check : part.checks)
      answer.checks.push_back(in_whole_output(std::move(check), own.output));
  }
}

void differentiate_sequences(const Call& call, const std::vector<Sequence>& sequences,
                             const SequenceRules& rules, const Upstream& upstream,
                             Answer& gradients) {
  const Shape& q = call.input(0).shape;
  const bool has_sinks = rules.extra == AttentionExtra::sinks;
  Tensor of_sinks = Tensor::zeros({DType::float64, {has_sinks ? q[0] : 0, q[1]}});
  for (const Sequence& sequence : sequences) {
    if (sequence.queries.size() == 0) continue;
    const SequenceCall own(call, upstream.outputs[0], sequence, rules);
    Answer part;
    for (const Rearranged& input : own.inputs) part.results.push_back(input.zeros());
    part.results.emplace_back();  // The mask has no gradient.
    if (has_sinks) part.results.push_back(own.per_query.zeros());
    std::vector<Tensor> outputs{own.output.taken_from(upstream.outputs[0])};
    std::vector<Tensor> cotangents{own.output.taken_from(upstream.cotangents[0])};
    if (rules.extra == AttentionExtra::lse) {
      outputs.push_back(own.per_query.taken_from(upstream.outputs[1]));
      cotangents.push_back(own.per_query.taken_from(upstream.cotangents[1]));
    }
    attention_with(rules.extra).backward(own.call, {std::move(outputs), cotangents}, part);
    if (has_sinks) own.per_query.put(part.results.back(), of_sinks);
    for (size_t i = 0; i < own.inputs.size(); ++i)
      own.inputs[i].put(part.results[i], gradients.results[i]);
  }
  if (has_sinks) {
    scatter_add(of_sinks.reals, broadcast_positions({q[1]}, of_sinks.shape),
                gradients.results[rules.per_head]);
  }
}

Op with_sequence_structure(Op op, int64_t (*most_keys)(const Call&)) {
  const auto per_pair = [most_keys](const Call& call, int64_t base, int64_t widths_per_unit) {
    const Shape& q = call.input(0).shape;
    const int64_t cost = base + (q[2] + call.input(2).shape.back()) / widths_per_unit;
    return saturating_product(saturating_product(q[0] * q[1], most_keys(call)), cost);
  };
  op.parts = sequence_parts;
  op.slice_axes = sequence_slice_axes;
  op.work = [per_pair](const Call& call) { return per_pair(call, 8, 1); };
  // A plain kernel gathers keys one by one, and so multiplies far more slowly than a product does.
  op.intermediates = [per_pair](const Call& call) { return per_pair(call, 4, 8); };
  return op;
}

}  // namespace opconform

// Attention as servers run it: on packed sequences, and on a paged cache of keys and values.

#include <fmt/format.h>

#include <numeric>

#include "reference/families/movement.hpp"
#include "reference/families/sequence_attention.hpp"

namespace opconform::serving_ops {
namespace {

namespace varlen {

constexpr size_t kQueryOffsets = 3;
constexpr size_t kKeyOffsets = 4;
/// The first input that an extension adds.
constexpr size_t kAdded = 5;

OutputTypes infer(const Call& call) {
  const Tensor& offsets = call.input(kQueryOffsets);
  require_index_type(offsets, 1, "query_offsets");
  require_index_type(call.input(kKeyOffsets), 1, "key_offsets");
  require(offsets.count() > 0, "offsets have one entry more than the batch");
  require_shape(call.input(kKeyOffsets), offsets.shape, "key_offsets");
  return {sequence_attention_type(call, 3)};
}

std::vector<Sequence> sequences(const Call& call) {
  const std::vector<Group> queries =
      groups_between(call.input(kQueryOffsets), call.input(0).shape[0]);
  const std::vector<Group> keys = groups_between(call.input(kKeyOffsets), call.input(1).shape[0]);
  std::vector<Sequence> all;
  for (size_t i = 0; i < queries.size(); ++i) {
    IndexMap& rows = all.emplace_back(Sequence{queries[i], IndexMap(keys[i].size())}).keys;
    std::iota(rows.begin(), rows.end(), keys[i].first);
  }
  return all;
}

Op definition(AttentionExtra extra) {
  const auto rules = [extra](const Call& call) {
    return SequenceRules{{call.attributes.flag("causal")}, extra, kAdded};
  };
  Op op{.name = "varlen_attention", .infer = infer};
  op.forward = [rules](const Call& call, Answer& answer) {
    attend_to_sequences(call, sequences(call), rules(call), answer);
  };
  op.backward = [rules](const Call& call, const Upstream& upstream, Answer& gradients) {
    differentiate_sequences(call, sequences(call), rules(call), upstream, gradients);
  };
  op = with_sequence_structure(std::move(op),
                               [](const Call& call) { return call.input(1).shape[0]; });
  return with_attention_extra(std::move(op), extra, kAdded);
}

}  // namespace varlen

namespace paged {

constexpr size_t kCache = 1;
constexpr size_t kTable = 3;
constexpr size_t kLengths = 4;
constexpr size_t kQueryOffsets = 5;
/// The first input that an extension adds.
constexpr size_t kAdded = 6;

int64_t capacity(const Call& call) {
  return saturating_product(call.input(kTable).shape[1], call.input(kCache).shape[1]);
}

OutputTypes infer(const Call& call) {
  const TensorType output = sequence_attention_type(call, 4);
  require(call.input(kCache).shape[1] > 0, "a page must hold at least one key");
  require_index_type(call.input(kTable), 2, "block_table");
  require_index_type(call.input(kLengths), 1, "lengths");
  const int64_t batch = call.input(kTable).shape[0];
  require_shape(call.input(kLengths), {batch}, "lengths");
  if (call.has(kQueryOffsets)) {
    require_index_type(call.input(kQueryOffsets), 1, "query_offsets");
    require_shape(call.input(kQueryOffsets), {batch + 1}, "query_offsets");
  } else {
    require(output.shape[0] == batch, "without query_offsets, each sequence has one query");
  }
  const Attributes& attributes = call.attributes;
  require(attributes.is_null("window") || attributes.integer("window") > 0,
          "window must be positive");
  return {output};
}

Sequence sequence(const Call& call, int64_t index, Group queries) {
  const Tensor& table = call.input(kTable);
  const int64_t blocks = call.input(kCache).shape[0];
  const int64_t page = call.input(kCache).shape[1];
  const int64_t length = call.input(kLengths).integers[index].value;
  if (length < queries.size() || length > capacity(call)) {
    throw InvalidCall(fmt::format("lengths[{}] is {}, but must be from {} to {}", index, length,
                                  queries.size(), capacity(call)));
  }
  Sequence made{queries};
  for (int64_t key = 0; key < length; ++key) {
    const int64_t block = table.integers[index * table.shape[1] + key / page].value;
    if (block < 0 || block >= blocks)
      throw InvalidCall(fmt::format("block {} is not among the cache's {}", block, blocks));
    made.keys.push_back(block * page + key % page);
  }
  return made;
}

std::vector<Sequence> sequences(const Call& call) {
  const std::vector<Group> queries =
      call.has(kQueryOffsets) ? groups_between(call.input(kQueryOffsets), call.input(0).shape[0])
                              : std::vector<Group>();
  std::vector<Sequence> all;
  for (int64_t i = 0; i < call.input(kLengths).count(); ++i)
    all.push_back(sequence(call, i, queries.empty() ? Group{i, i + 1} : queries[i]));
  return all;
}

Visibility visibility(const Call& call) {
  return {true, call.attributes.is_null("window") ? INT64_MAX : call.attributes.integer("window")};
}

/// Slots that no sequence owns hold NaN, which must not count as reaching any output.
void set_unowned_slots_apart(const Call& call, const Shape& cache, IndependentParts& parts) {
  std::vector<bool> is_owned(cache[0] * cache[1]);
  for (const Sequence& one : sequences(call)) {
    for (const int64_t slot : one.keys) is_owned[slot] = true;
  }
  for (size_t i = 0; i < parts.of_input.size(); ++i) {
    if (!is_owned[i / (cache[2] * cache[3])]) parts.of_input[i] = parts.count;
  }
  ++parts.count;
}

Op definition(AttentionExtra extra) {
  const auto forward = [extra](const Call& call, Answer& answer) {
    attend_to_sequences(call, sequences(call), {visibility(call), extra, kAdded}, answer);
  };
  Op op = with_sequence_structure({.name = "paged_attention", .infer = infer, .forward = forward},
                                  capacity);
  op.parts = [by_head = op.parts](const Call& call, size_t input) {
    IndependentParts parts = by_head(call, input);
    const auto has_values = [](const auto& given) {
      return !given || is_float(given->dtype) || std::ssize(given->integers) == given->count();
    };
    if ((input == kCache || input == kCache + 1) && std::ranges::all_of(call.inputs, has_values))
      set_unowned_slots_apart(call, call.input(input).shape, parts);
    return parts;
  };
  return with_attention_extra(std::move(op), extra, kAdded);
}

}  // namespace paged

namespace cache_write {

/// Inputs 0 and 1 go into these.
constexpr size_t kFirstCache = 2;
constexpr size_t kSlots = 4;

OutputTypes infer(const Call& call) {
  require_index_type(call.input(kSlots), 1, "slots");
  const Shape& keys = call.input(kFirstCache).shape;
  OutputTypes caches;
  for (const size_t input : {0, 1}) {
    const Tensor& cache = call.input(kFirstCache + input);
    require_same_dtype(call.input(0), call.input(input));
    require_same_dtype(call.input(0), cache);
    require(cache.rank() == 4, "a cache is [blocks, page, heads, width]");
    require_shape(cache, {keys[0], keys[1], keys[2], cache.shape[3]}, "v_cache");
    require_shape(call.input(input), {call.input(kSlots).count(), keys[2], cache.shape[3]},
                  input == 0 ? "k" : "v");
    caches.push_back(cache);
  }
  return caches;
}

/// For each slot, the token that is written to it.
IndexMap tokens_by_slot(const Call& call) {
  const Shape& cache = call.input(kFirstCache).shape;
  IndexMap tokens(cache[0] * cache[1], kNowhere);
  for (int64_t token = 0; token < call.input(kSlots).count(); ++token) {
    const int64_t slot = call.input(kSlots).integers[token].value;
    if (slot < 0) continue;
    if (slot >= std::ssize(tokens) || tokens[slot] != kNowhere)
      throw InvalidCall(fmt::format("slot {} is outside the cache, or comes twice", slot));
    tokens[slot] = token;
  }
  return tokens;
}

Sources sources(const Call& call, const Shape& /*first_output*/) {
  const IndexMap tokens = tokens_by_slot(call);
  Sources all;
  for (const size_t input : {0, 1}) {
    const int64_t width = call.input(input).shape[1] * call.input(input).shape[2];
    for (int64_t slot = 0; slot < std::ssize(tokens); ++slot) {
      for (int64_t i = 0; i < width; ++i) {
        all.push_back(tokens[slot] == kNowhere ? Source{kFirstCache + input, slot * width + i}
                                               : Source{input, tokens[slot] * width + i});
      }
    }
  }
  return all;
}

}  // namespace cache_write

const Definitions definitions{
    varlen::definition(AttentionExtra::none),
    varlen::definition(AttentionExtra::slopes),
    varlen::definition(AttentionExtra::sinks),
    varlen::definition(AttentionExtra::lse),
    with_float8_keys(varlen::definition(AttentionExtra::none), varlen::kAdded, 1),
    paged::definition(AttentionExtra::none),
    paged::definition(AttentionExtra::slopes),
    paged::definition(AttentionExtra::sinks),
    paged::definition(AttentionExtra::lse),
    with_float8_keys(paged::definition(AttentionExtra::none), paged::kAdded, 2),
    movement("cache_write", cache_write::infer, cache_write::sources)};

}  // namespace
}  // namespace opconform::serving_ops

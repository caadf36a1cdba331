#pragma once

#include "harness/generate/graphs/moves.hpp"

/// Each pattern fills an empty graph, and returns its last value. Most are what compilers look for,
/// with random changes, some of which forbid the rewrite. All throw Unsuitable.
namespace opconform::patterns {

using Pattern = Node (*)(GraphBuilder&);

/// Adds up to `count` moves of these kinds, one after the other, skipping those that do not suit.
Node chain(GraphBuilder& b, Node x, int64_t count, std::initializer_list<moves::Move> kinds);
/// The same with moves of every kind.
Node any_chain(GraphBuilder& b, Node x, int64_t count);

// In patterns.cpp.
Node random_steps(GraphBuilder& b);
Node product_with_epilogue(GraphBuilder& b);
Node convolution_with_norm(GraphBuilder& b);
Node quantized(GraphBuilder& b);
Node views(GraphBuilder& b);
Node pool_into_reduction(GraphBuilder& b);
/// Steps that nearly cancel, or nearly do nothing.
Node algebra(GraphBuilder& b);
/// Two steps that read one value, and are nearly the same.
Node siblings(GraphBuilder& b);

// In written_out.cpp: ops that compilers recognise in their parts.
Node attention(GraphBuilder& b);
Node norm(GraphBuilder& b);
Node softmax(GraphBuilder& b);
Node smooth_activation(GraphBuilder& b);

// In from_calls.cpp.
/// A call of any other op, from its spec.
Node around_any_op(GraphBuilder& b);
Node steps_of_fused_op(GraphBuilder& b);
/// The first of a model's calls, and those after it that can read its result.
Node model_calls(GraphBuilder& b, std::span<const Case> calls);

}  // namespace opconform::patterns

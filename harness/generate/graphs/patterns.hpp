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

/// Now and then with NaN or an infinity, which algebra on real numbers would lose.
Node input_with_specials(GraphBuilder& b, const Shape& shape, double share);

// In patterns.cpp.
Node random_steps(GraphBuilder& b);
Node product_with_epilogue(GraphBuilder& b);
Node convolution_with_norm(GraphBuilder& b);
Node quantized(GraphBuilder& b);
Node views(GraphBuilder& b);
Node pool_into_reduction(GraphBuilder& b);
Node norm_with_epilogue(GraphBuilder& b);
Node residual_block(GraphBuilder& b);
Node updates(GraphBuilder& b);
/// Two steps that read one value, and are nearly the same.
Node siblings(GraphBuilder& b);

// In algebra.cpp.
/// Steps that nearly cancel, or nearly do nothing.
Node algebra(GraphBuilder& b);
/// Laws of real numbers, such as x * 0 = 0, on the floats for which they may not hold.
Node identity_on_special_values(GraphBuilder& b);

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

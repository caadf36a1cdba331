"""Attention, rotary embeddings and recurrences."""

from __future__ import annotations

from typing import Any

import numpy as np

from opconform.axes import Ints
from opconform.claim import Function
from opconform.errors import Unsupported
from opconform.onnxruntime_ops.node import Array, at_least, run


def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None,
    causal: bool,
    scale: float | None,
    softcap: float | None = None,
    bottom_right: bool = False,
    window_left: int | None = None,
    window_right: int | None = None,
) -> Any:
    queries, keys = q.shape[2], k.shape[2]
    if scale is not None and scale <= 0:
        raise Unsupported("ONNX defines attention by the root of its scale")
    if mask is not None:
        # ONNX pads a mask that is shorter than the keys, where the op broadcasts it.
        mask = np.broadcast_to(mask, (*mask.shape[:-2], queries, keys))
    # Given the number of keys of each sequence, ONNX aligns at the bottom right.
    lengths = np.full(len(q), keys, np.int64) if bottom_right else None
    has_window = window_left is not None
    return run(
        "Attention",
        *(q, k, v, mask, None, None, lengths),
        is_causal=causal,
        scale=scale,
        softcap=softcap,
        left_window_size=window_left,
        right_window_size=None if causal else window_right,
        opset=at_least(25 if has_window else 24 if bottom_right else 23),
    )


def rope(
    x: Array,
    cos: Array,
    sin: Array,
    positions: Array | None = None,
    *,
    interleaved: bool,
    rotary_width: int | None = None,
) -> Any:
    if rotary_width == 0:
        raise Unsupported("in ONNX a rotary width of 0 is the whole row")
    if positions is None:
        positions = np.broadcast_to(np.arange(x.shape[2]), (len(x), x.shape[2]))
    return run(
        "RotaryEmbedding",
        *(x, cos, sin, positions.astype(np.int64)),
        interleaved=interleaved,
        rotary_embedding_dim=rotary_width,
        opset=at_least(23),
    )


def recurrent_step(
    operator: str, gate_order: Ints, x: Array, *operands: Any, **attributes: Any
) -> Any:
    """One step in one direction. The operands are the two weights, two biases, and the states."""
    weight_ih, weight_hh, bias_ih, bias_hh, *states = operands

    def reordered(rows: Array | None) -> Array:
        gates = np.split(
            np.zeros(len(weight_hh), x.dtype) if rows is None else rows, len(gate_order)
        )
        return np.concatenate([gates[gate] for gate in gate_order])[None]

    bias = np.concatenate([reordered(bias_ih), reordered(bias_hh)], axis=1)
    _, *next_states = run(
        operator,
        *(x[None], reordered(weight_ih), reordered(weight_hh), bias, None),
        *(None if state is None else state[None] for state in states),
        hidden_size=weight_hh.shape[1],
        outputs=1 + len(states),
        **attributes,
    )
    return tuple(state[0] for state in next_states)


def causal_conv1d(
    x: Array, weight: Array, bias: Array | None, state: Array | None, silu: bool
) -> Any:
    return run(
        "CausalConvWithState",
        *(x, weight[:, None], bias, state),
        activation="silu" if silu else "none",
        outputs=2,
        opset=at_least(27),
    )


def gated_delta_rule(
    q: Array,
    k: Array,
    v: Array,
    g: Array,
    beta: Array,
    state: Array | None,
    scale: float | None,
    normalize: bool,
) -> Any:
    if scale == 0:
        raise Unsupported("in ONNX a scale of 0 is the default one")
    if not q.dtype == g.dtype == beta.dtype:
        raise Unsupported("LinearAttention takes gates in the dtype of q")
    batch, length, heads, _ = q.shape
    packed = [x.reshape(batch, length, heads * x.shape[3]) for x in (q, k, v)]
    out, final_state = run(
        "LinearAttention",
        *(*packed, state, g, beta),
        q_num_heads=heads,
        kv_num_heads=heads,
        scale=scale,
        outputs=2,
        opset=at_least(27),
    )
    # This comes last so that the probe, whose call normalises, still finds a missing kernel.
    if normalize:
        raise Unsupported("LinearAttention does not normalise")
    return out.reshape(v.shape), final_state


OPS: dict[str, Function] = {
    "attention": attention,
    "attention.bottom_right": attention,
    "attention.softcap": attention,
    "attention.window": attention,
    "rope": rope,
    "rope.partial": rope,
    "rope.positions": rope,
    # ONNX's gates are input, output, forget and candidate; and update, reset and candidate.
    "lstm_cell": lambda *inputs: recurrent_step("LSTM", [0, 3, 1, 2], *inputs),
    "gru_cell": lambda *inputs: recurrent_step("GRU", [1, 0, 2], *inputs, linear_before_reset=1),
    "causal_conv1d": causal_conv1d,
    "gated_delta_rule": gated_delta_rule,
}

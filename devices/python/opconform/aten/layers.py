"""Normalisations, losses, recurrent layers and optimisers, and their gradients.

The statistics that ATen's norms save for their gradients are not part of the mapped call.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from opconform.aten.rules import call, cast, gradient, rule, stand_in
from opconform.workload import need

_REDUCTIONS = ("none", "mean", "sum")
_USUAL_EPSILON = 1e-5
_LSTM = 2

# ATen's gradients take saved statistics and no epsilon, so each gets that of its forward call.
_epsilons: dict[tuple[str, torch.Size], float] = {}


def _norm(op: str, x: Tensor, *parameters: Any, epsilon: float, **attributes: int) -> Any:
    _epsilons[op, x.shape] = epsilon
    return call(op, x, *parameters, epsilon=epsilon, **attributes)


def _norm_backward(op: str, grad: Tensor, x: Tensor, *parameters: Any, **settings: Any) -> Any:
    epsilon = _epsilons.get((op, x.shape), _USUAL_EPSILON)
    return gradient(op, grad, x, *parameters, epsilon=epsilon, **settings)


def _add_softmax(op: str) -> None:
    @rule(f"_{op}", op)
    def forward(x: Tensor, dim: int, half_to_float: bool) -> Any:
        return call(op, cast(x, torch.float32 if half_to_float else None), axis=dim)

    @rule(f"_{op}_backward_data", op)
    def backward(grad: Tensor, result: Tensor, dim: int, dtype: torch.dtype) -> Any:
        logits = result.log() if op == "softmax" else result
        return cast(gradient(op, grad, logits, axis=dim)[0], dtype)


_add_softmax("softmax")
_add_softmax("log_softmax")


@rule("_safe_softmax", "softmax")
def safe_softmax(x: Tensor, dim: int, dtype: torch.dtype | None) -> Any:
    return call("softmax", cast(x, dtype), axis=dim)


@rule("native_layer_norm", "layer_norm")
def layer_norm(x: Tensor, shape: list[int], weight: Any, bias: Any, epsilon: float) -> Any:
    return _norm("layer_norm", x, weight, bias, axis=-len(shape), epsilon=epsilon)


@rule("native_layer_norm_backward", "layer_norm")
def layer_norm_backward(grad: Tensor, x: Tensor, shape: list[int], *rest: Any) -> Any:
    _mean, _rstd, weight, bias, wanted = rest
    return _norm_backward("layer_norm", grad, x, weight, bias, wanted=wanted, axis=-len(shape))


@rule("_fused_rms_norm", "rms_norm")
def rms_norm(x: Tensor, shape: list[int], weight: Any, epsilon: float | None) -> Any:
    epsilon = torch.finfo(x.dtype).eps if epsilon is None else epsilon
    return _norm("rms_norm", x, weight, axis=-len(shape), epsilon=epsilon)


@rule("_fused_rms_norm_backward", "rms_norm")
def rms_norm_backward(grad: Tensor, x: Tensor, shape: list[int], *rest: Any) -> Any:
    _rstd, weight, wanted = rest
    return _norm_backward("rms_norm", grad, x, weight, wanted=wanted, axis=-len(shape))


def _per_channel(x: Tensor, like: Tensor | None) -> Tensor:
    return stand_in([x.size(1)], x.dtype if like is None else like.dtype)


@rule("native_group_norm", "group_norm")
def group_norm(x: Tensor, weight: Any, bias: Any, *rest: Any) -> Any:
    *_extents, groups, epsilon = rest
    return _norm("group_norm", x, weight, bias, groups=groups, epsilon=epsilon)


@rule("native_group_norm_backward", "group_norm")
def group_norm_backward(grad: Tensor, x: Tensor, *rest: Any) -> Any:
    _mean, _rstd, weight, *_extents, groups, wanted = rest
    bias = _per_channel(x, weight) if wanted[2] else None
    return _norm_backward("group_norm", grad, x, weight, bias, wanted=wanted, groups=groups)


def _statistics(x: Tensor, weight: Tensor | None, given: Sequence[Any]) -> list[Tensor]:
    return [_per_channel(x, weight) if one is None else one for one in given or (None, None)]


@rule("native_batch_norm _native_batch_norm_legit cudnn_batch_norm", "batch_norm")
def batch_norm(x: Tensor, weight: Any, bias: Any, *rest: Any) -> Any:
    *running, training, _momentum, epsilon = rest
    inputs = x, *_statistics(x, weight, running), weight, bias
    return call("batch_norm", *inputs, epsilon=epsilon, training=training)


@rule("_native_batch_norm_legit_no_training _batch_norm_no_update", "batch_norm")
def batch_norm_in_inference(*inputs: Any) -> Any:
    return batch_norm(*inputs[:5], False, *inputs[5:])


@rule("_batch_norm_with_update", "batch_norm")
def batch_norm_in_training(*inputs: Any) -> Any:
    return batch_norm(*inputs[:5], True, *inputs[5:])


@rule("native_batch_norm_backward batch_norm_backward", "batch_norm")
def batch_norm_backward(grad: Tensor, x: Tensor, weight: Any, *rest: Any) -> Any:
    training, epsilon, wanted = rest[4:7]
    bias = _per_channel(x, weight) if wanted[2] else None
    inputs = x, *_statistics(x, weight, rest[:2]), weight, bias
    flags = [wanted[0], False, False, *wanted[1:]]
    found = gradient("batch_norm", grad, *inputs, wanted=flags, epsilon=epsilon, training=training)
    return found[0], *found[3:]


@rule("cudnn_batch_norm_backward", "batch_norm")
def cudnn_batch_norm_backward(x: Tensor, grad: Tensor, weight: Tensor, *rest: Any) -> Any:
    return batch_norm_backward(grad, x, weight, *rest[:4], True, rest[4], [True] * 3)


def _rows_of_classes(x: Tensor) -> Tensor:
    return x[None] if x.ndim == 1 else x.movedim(1, -1).flatten(0, -2)


@rule("nll_loss_forward nll_loss2d_forward", "nll_loss")
def nll_loss(x: Tensor, target: Tensor, weight: Any, reduction: int, ignore_index: int) -> Any:
    attributes = {"reduction": _REDUCTIONS[reduction], "ignore_index": ignore_index}
    loss = call("nll_loss", _rows_of_classes(x), target.flatten(), weight, **attributes)
    return loss if reduction else loss.view(target.shape)


@rule("nll_loss_backward nll_loss2d_backward", "nll_loss")
def nll_loss_backward(grad: Tensor, x: Tensor, target: Tensor, weight: Any, *rest: Any) -> Any:
    reduction, ignore_index, _total_weight = rest
    rows, *_ = gradient(
        "nll_loss",
        grad if reduction else grad.flatten(),
        *(_rows_of_classes(x), target.flatten(), weight),
        reduction=_REDUCTIONS[reduction],
        ignore_index=ignore_index,
    )
    return rows[0] if x.ndim == 1 else rows.reshape(*target.shape, -1).movedim(-1, 1)


def _add_loss(op: str, *more: str) -> None:
    def attributes(reduction: int, *values: float) -> dict[str, Any]:
        return {"reduction": _REDUCTIONS[reduction], **dict(zip(more, values, strict=True))}

    @rule(op, op)
    def forward(x: Tensor, target: Tensor, *settings: Any) -> Any:
        return call(op, x, cast(target, x.dtype).expand(x.shape), **attributes(*settings))

    @rule(f"{op}_backward", op)
    def backward(grad: Tensor, x: Tensor, target: Tensor, *settings: Any) -> Any:
        target = cast(target, x.dtype).expand(x.shape)
        return gradient(op, grad, x, target, **attributes(*settings))[0]


_add_loss("mse_loss")
_add_loss("huber_loss", "delta")


@rule("binary_cross_entropy_with_logits", "binary_cross_entropy_with_logits")
def logistic_loss(x: Tensor, target: Tensor, weight: Any, positive: Any, reduction: int) -> Any:
    need(weight is None and positive is None, "weights")
    inputs = x, cast(target, x.dtype)
    return call("binary_cross_entropy_with_logits", *inputs, reduction=_REDUCTIONS[reduction])


@rule("mkldnn_rnn_layer", "lstm_cell")
def lstm_layer(x: Tensor, *rest: Any) -> Any:
    weight_ih, weight_hh, *biases, h, c = rest[:6]
    reverse, lengths, mode, _width, _layers, has_biases = rest[6:12]
    need(mode == _LSTM and not lengths, "a layer that is no plain LSTM")
    steps = []
    for row in x.unbind()[:: -1 if reverse else 1]:
        inputs = row, weight_ih, weight_hh, *(biases if has_biases else (None, None)), h, c
        h, c = call("lstm_cell", *inputs)
        steps.append(h)
    return torch.stack(steps[:: -1 if reverse else 1]), h, c


def _need_plain_step(settings: dict[str, Any]) -> None:
    need(not (settings.get("amsgrad") or settings["maximize"]), "amsgrad or maximize")
    need(settings.get("grad_scale") is None, "a scale of the gradients")
    need(not isinstance(settings["lr"], Tensor), "a learning rate in a tensor")


@rule("_fused_adamw", "adamw_step")
def adamw(*tensors: Tensor, **settings: Any) -> Any:
    _need_plain_step(settings)
    step = tensors[5]
    return call(
        "adamw_step",
        *tensors[:4],
        step=1 if step.is_meta else int(step),
        learning_rate=settings["lr"],
        epsilon=settings["eps"],
        **{name: settings[name] for name in ("beta1", "beta2", "weight_decay")},
    )


@rule("_fused_sgd", "sgd_step")
def sgd(weight: Tensor, grad: Tensor, buffer: Tensor | None, **settings: Any) -> Any:
    _need_plain_step(settings)
    # Without a past, a step is that with an empty buffer and no dampening.
    if buffer is None or settings["is_first_step"]:
        buffer, settings = torch.zeros_like(weight), settings | {"dampening": 0}
    names = ("momentum", "dampening", "weight_decay", "nesterov")
    attributes = {name: settings[name] for name in names}
    return call("sgd_step", weight, grad, buffer, learning_rate=settings["lr"], **attributes)

"""The functional forms of torch.optim's steps, which update their tensors in place."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from opconform.claim import Function


def adamw_step(
    weight: Tensor,
    gradient: Tensor,
    exp_avg: Tensor,
    exp_avg_sq: Tensor,
    step: int,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    weight_decay: float,
) -> tuple[Tensor, Tensor, Tensor]:
    steps_so_far = torch.tensor(step - 1.0)
    adamw(
        [weight],
        [gradient],
        [exp_avg],
        [exp_avg_sq],
        [],
        [steps_so_far],
        amsgrad=False,
        beta1=beta1,
        beta2=beta2,
        lr=learning_rate,
        weight_decay=weight_decay,
        eps=epsilon,
        maximize=False,
    )
    return weight, exp_avg, exp_avg_sq


def sgd_step(
    weight: Tensor,
    gradient: Tensor,
    momentum_buffer: Tensor,
    learning_rate: float,
    momentum: float,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
) -> tuple[Tensor, Tensor]:
    # With nesterov, the form that takes lists of tensors adds to the gradient in place.
    sgd(
        [weight],
        [gradient.clone()],
        [momentum_buffer],
        weight_decay=weight_decay,
        momentum=momentum,
        lr=learning_rate,
        dampening=dampening,
        nesterov=nesterov,
        maximize=False,
    )
    return weight, momentum_buffer


OPS: dict[str, Function] = {"adamw_step": adamw_step, "sgd_step": sgd_step}

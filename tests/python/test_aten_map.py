"""The map from ATen to the catalogue, against PyTorch's own float64 results."""

import functools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch
from aten_comparison import CPU, FUNCTIONS, RANDOM_OPS, Capture, by_torch_device, compare
from command_line import PACKAGE, SOURCE, command, opconform
from opconform.aten.dispatch import computes_nothing, functional_name, is_composite
from opconform.aten.rules import OPS_OF_RULES, RULES
from opconform.aten.translate import translate
from opconform.aten_twins import FLOAT_FUNCTIONS, TWINS
from opconform.workload import Unmapped
from torch.nn import functional as F

aten = torch.ops.aten
PROMOTIONS = ("cast", "complex", "full")


def core_overloads():
    for name in torch._C._dispatch_get_all_op_names():
        packet, _, overload = name.removeprefix("aten::").partition(".")
        if name.startswith("aten::"):
            found = getattr(getattr(aten, packet), overload or "default")
            if torch.Tag.core in found.tags and not (
                computes_nothing(found) or is_composite(found)
            ):
                yield found


def by_reference(mapped):
    """`eval` has neither gradients nor draws."""
    if mapped.cotangent is not None or mapped.op in RANDOM_OPS:
        return by_torch_device(mapped)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        words = ["eval", mapped.op, "--out", folder / "out"]
        flat = [x for one in mapped.tensors for x in (one if isinstance(one, list) else [one])]
        for i, x in enumerate(flat):
            if x is not None:
                np.save(folder / f"{i}.npy", x.detach().numpy())
            words += ["--input", "none" if x is None else folder / f"{i}.npy"]
        for key, value in mapped.attributes.items():
            words += ["--attr", f"{key}={json.dumps(value).replace('Infinity', 'inf')}"]
        opconform(*words, cwd=folder)
        outputs = [torch.from_numpy(np.load(file)) for file in sorted(folder.glob("out/*.npy"))]
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def real(*shape):
    return torch.rand(shape, dtype=torch.float64) * 4 - 2


def leaf(*shape):
    return real(*shape).requires_grad_()


def whole(*shape, low=1, high=9):
    return torch.randint(low, high, shape)


def differentiate(*outputs):
    torch.autograd.backward(outputs, [real(*y.shape) for y in outputs])


def twins():
    for op, overload in TWINS.items():
        function = functools.reduce(getattr, overload.split("."), aten)
        count = sum(not argument.kwarg_only for argument in function._schema.arguments)
        on_integers = op.startswith(("bitwise", "shift"))
        function(*(whole(2, 3) if on_integers else real(2, 3) / 2 for _ in range(count)))


def scalars_and_promotion():
    x, n, flags = real(2, 3), whole(2, 3), real(2, 3) > 0
    for name in (
        "add",
        "sub",
        "mul",
        "div",
        "fmod",
        "remainder",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
    ):
        getattr(aten, name).Scalar(x, 0.75)
    for name in ("bitwise_and", "bitwise_or", "bitwise_xor"):
        getattr(aten, name).Scalar(n, 5)
    _ = x.add(n, alpha=2), 3 - x, n * x, flags + flags, flags * x, flags < n, n.int() + n, n / n
    _ = x**2, x**3, 2**x, n**2, n.sqrt(), n << 1, x.float() + x[0, 0], torch.where(flags, x, n)
    _ = (-n).div(4, rounding_mode="trunc"), x.div(0.3, rounding_mode="trunc"), n // 2
    aten.div.Scalar_mode(x, 0.3, rounding_mode="floor")
    _ = (
        x.clamp(-1, 1),
        n.clamp(2.5),
        x.clamp(x[0], x[1] + 4),
        F.hardtanh(x),
        x.masked_fill(flags, 7),
    )
    _ = (
        x.log().nan_to_num(1.0),
        x.log().fmax(x),
        x.round(decimals=1),
        x.to(torch.int32),
        x.t().clone(),
    )


def in_place_out_and_foreach():
    xs, ys = [real(2, 3), real(4)], [real(2, 3).exp(), real(4).exp()]
    xs[0].add_(ys[0], alpha=-2).addcmul_(ys[0], ys[0], value=3).addcdiv_(ys[0], ys[0] + 1)
    xs[0].lerp_(ys[0], 0.1).t().mul_(2).copy_(whole(2)).float().add_(ys[0].t())
    torch.atan2(xs[0], ys[0], out=real(3, 2).t())
    torch.max(xs[0], 1, out=(real(2), whole(2)))
    torch._foreach_add_(xs, ys, alpha=0.5)
    torch._foreach_mul_(xs, [2, 3])
    torch._foreach_addcdiv_(xs, ys, ys, torch.tensor([2.0, 3.0]))
    torch._foreach_lerp_(xs, ys, 0.1)
    _ = torch._foreach_sqrt(ys), torch._foreach_norm(ys, 2), torch._foreach_maximum(xs, ys)
    aten.copy(xs[0], ys[0])
    torch._foreach_zero_(xs)


def activations():
    for function in (F.gelu, F.silu, F.mish, F.relu, F.selu, F.hardswish, F.logsigmoid, F.softplus):
        differentiate(function(leaf(2, 5)))
    x = leaf(2, 5)
    differentiate(F.gelu(x, approximate="tanh"), F.elu(x, 0.5), F.elu_(x * 1), F.leaky_relu(x, 0.2))
    differentiate(x.sigmoid(), x.tanh(), F.hardtanh(x), F.softplus(x, 2), F.prelu(x, real(5)))


def reductions():
    x, n = real(2, 3, 4), whole(3, 4)
    _ = x.sum(), x.sum((0, -1), True), (x > 0).sum(1), x.mean(), x.mean(1), x.prod(), x.prod(2)
    _ = (
        x.amax((0, 1)),
        x.amin(),
        x.max(1),
        x.min(2, True),
        x.max(),
        x.argmax(),
        x.argmin(1),
        n.cumsum(1),
    )
    _ = x.any(), (x > 1).any(1), (x > 1).any((0, 2)), (x > -1).all(0), x.logsumexp(1), x.cumprod(0)
    _ = x.var(1), x.std((0, 1), correction=0), torch.var_mean(x, 2), x.norm(dim=1), x.norm(3)
    _ = (
        x.sort(1, True),
        x.topk(2, 1, False),
        torch.isin(n, n[0]),
        torch.bucketize(x, x[0, 0].sort()[0]),
    )
    _ = torch.equal(x, x), n.count_nonzero(), x.histc(5, -2, 2), n.unique()


def shapes():
    x, image = leaf(2, 3, 4), leaf(1, 2, 4, 5, 3)
    _ = torch.full((2,), 7), torch.full_like(x, 0.5), aten.fill.Scalar(x, 2), x.new_ones(3)
    _ = torch.arange(5), torch.arange(1, 7, 2), aten.scalar_tensor(3.0), torch.zeros(2), x.triu(1)
    _ = torch.cat([x, whole(2, 1, 4), torch.empty(0)], 1), torch.stack([x, x], 2), x.roll(5)
    _ = x.flip(0, 2), x.repeat(2, 1, 1, 2), F.pad(x, (1, -2, 0, 3), value=2), x.roll((1, 2), (0, 2))
    _ = (
        x.slice_scatter(x[:, ::2], 1, step=2),
        x.select_scatter(x[0], 0, -1),
        F.pixel_shuffle(x.mT.mT.view(4, 2, 3), 2),
    )
    torch.hann_window(6, dtype=torch.float64)
    for mode in ("reflect", "replicate"):
        differentiate(F.pad(x, (1, 2), mode), F.pad(x, (1, 2, 2, 0), mode))
        F.pad(image, (1, 2, 2, 0, 1, 1), mode)
    differentiate(x[:, 1:], x[:, -1], x.diagonal(1, 1, 2))


def indexing():
    x, table, rows = real(4, 3, 5), leaf(6, 3), torch.tensor([3, 0])
    places, mask = real(3, 2, 5).argsort(2)[..., :4], x[..., 0] > 0
    _ = (
        x[rows],
        x[:, -rows[1:]],
        x[rows, :, rows],
        x[:, rows // 2, rows[:, None]],
        x[mask],
        x[x > 0],
    )
    _ = x.index_select(2, rows), x.gather(2, places), x.nonzero(), x.masked_scatter(x > 0, x)
    _ = x.scatter(2, places, x), x.scatter(2, places, 1.5), x.scatter_add(2, places // 2, x)
    for reduce in ("sum", "prod", "mean", "amax"):
        x.scatter_reduce(2, places // 2, x, reduce, include_self=reduce == "prod")
    _ = (
        x.index_put((rows,), x[0]),
        x.index_add(2, rows, x[..., :2], alpha=2),
        x.index_fill(0, rows, 2),
    )
    x[:, rows // 2, rows] = real(2)
    x[mask] = 3.0
    x[mask] = real(int(mask.sum()), 5)
    x.index_copy_(2, rows, real(4, 3, 2)).repeat_interleave(torch.tensor([2, 0, 1]), 1)
    differentiate(
        F.embedding(rows, table, 3), F.embedding_bag(whole(5, high=6), table, rows.flip(0))
    )


def products():
    x, y = real(3, 4), real(5, 4)
    _ = x @ y.t(), x @ y[0], y[0] @ y[1], x[None] @ y.t()[None], F.linear(x, y, real(5))
    _ = (
        torch.addmm(x, x, x.t() @ x, beta=2, alpha=3),
        torch.baddbmm(real(5), x[None], y.t()[None], beta=2),
    )
    _ = torch.cdist(x, y, 3), torch.pdist(y), torch.fft.irfft2(torch.fft.rfft2(x, norm="ortho"))
    _ = torch.fft.ifft(torch.fft.fft(x)), torch.polar(x, x) * x


def windows():
    line, image, volume = leaf(2, 4, 7), leaf(2, 4, 6, 7), leaf(1, 2, 4, 5, 4)
    differentiate(
        F.conv1d(line, leaf(6, 2, 3), leaf(6), 2, 1, 1, 2), F.conv3d(volume, leaf(3, 2, 2, 2, 2))
    )
    differentiate(
        F.conv_transpose2d(image, leaf(4, 3, 3, 2), None, 2, 1, 1), F.max_pool2d(image[0], 3, 2, 1)
    )
    differentiate(F.avg_pool2d(image, 3, 2, 1, True, False), F.adaptive_avg_pool2d(image, (4, 3)))
    _ = F.max_pool3d(volume, 2), F.avg_pool3d(volume, 2, divisor_override=3), F.avg_pool1d(line, 2)
    _ = F.adaptive_avg_pool3d(volume, 3), F.fold(F.unfold(image, 2, 1, 1), (6, 7), 2, 1, 1)
    differentiate(
        F.adaptive_max_pool2d(image, (2, 1)),
        F.grid_sample(image, leaf(2, 3, 2, 2), align_corners=True),
    )
    differentiate(F.interpolate(image, scale_factor=2), F.interpolate(line, 11, mode="linear"))
    differentiate(*(F.interpolate(image, (8, 5), mode=mode) for mode in ("bilinear", "bicubic")))


def layers():
    x, weight, bias, classes = leaf(2, 4, 3), leaf(4), leaf(4), whole(2, 3, high=4)
    statistics = real(4), real(4).exp()
    differentiate(
        x.softmax(1),
        F.layer_norm(x.mT, [4], weight, bias, 0.1),
        F.group_norm(x, 2, weight, bias, 0.2),
    )
    for training in (False, True):
        differentiate(F.batch_norm(x, *statistics, weight, bias, training))
    aten._native_batch_norm_legit(x, weight, bias, *statistics, True, 0.1, 1e-3)
    aten._native_batch_norm_legit(x, weight, None, True, 0.1, 1e-3)
    aten._native_batch_norm_legit_no_training(x, None, bias, *statistics, 0.1, 1e-3)
    differentiate(
        F.cross_entropy(x, classes, ignore_index=1),
        F.nll_loss(x[..., 0], classes[:, 0], reduction="none"),
    )
    differentiate(F.mse_loss(x, real(2, 4, 3)), F.huber_loss(x, real(2, 4, 3), "sum", 0.5))
    F.binary_cross_entropy_with_logits(x, x.sigmoid())
    q, k = leaf(1, 4, 3, 8), leaf(1, 2, 5, 8)
    for settings in ({"is_causal": True, "scale": 0.3}, {"attn_mask": real(3, 5)}):
        differentiate(F.scaled_dot_product_attention(q, k, k * 2, enable_gqa=True, **settings))
    for optimizer in (
        torch.optim.AdamW([weight], fused=True),
        torch.optim.SGD([bias], momentum=0.9, fused=True),
    ):
        optimizer.step()
        optimizer.step()
    with torch.no_grad():
        torch.nn.LSTM(3, 4, bidirectional=True)(x.float())


def draws():
    x = real(3, 4)
    _ = (
        torch.rand(2),
        torch.randn(3),
        torch.randperm(4),
        torch.randint(3, 9, (2,)),
        torch.randn_like(x),
    )
    _ = (
        x.abs().multinomial(2),
        aten.native_dropout(x, 0.3, True),
        F.dropout(x),
        x.clone().exponential_(),
    )


PROGRAMS = [
    *(twins, scalars_and_promotion, in_place_out_and_foreach, activations, reductions, shapes),
    *(indexing, products, windows, layers, draws),
]


@functools.cache
def calls_of(program):
    torch.manual_seed(0)
    with Capture() as capture:
        program()
    return capture.calls


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_reference_gives_what_aten_gives(program):
    seen = set()
    for call, expected in calls_of(program):
        # Those that only make the programs' data are many, and all alike.
        kinds = [getattr(x, "dtype", x) for x in call.args if not isinstance(x, list)]
        is_new = (key := repr([call.source, kinds, call.kwargs])) not in seen
        seen.add(key)
        mapped = compare(call, expected, by_reference if is_new else by_torch_device)
        if call.name in RULES:
            assert {one.op for one in mapped} <= {*PROMOTIONS, *OPS_OF_RULES[call.name]}, (
                call.source
            )


def test_every_core_overload_that_computes_is_among_those_calls():
    called = {call.overload for program in PROGRAMS for call, _ in calls_of(program)}
    core = set(core_overloads())
    assert len(core) > 150
    assert {functional_name(one.name()[6:].partition(".")[0]) for one in core} <= set(RULES)
    assert sorted(one.name() for one in core - called) == []


def test_a_wrong_rule_is_noticed(monkeypatch):
    monkeypatch.setitem(RULES, "sub", RULES["add"])
    with pytest.raises(AssertionError, match="aten::sub"):
        for call, expected in calls_of(scalars_and_promotion):
            compare(call, expected, by_torch_device)


def test_the_torch_device_calls_what_maps_back_to_its_op():
    calls = [call for call, _ in calls_of(twins) if call.source.startswith("aten::")]
    mapped = {call.overload: translate(call, CPU)[0] for call in calls}
    for op in FLOAT_FUNCTIONS:
        function = FUNCTIONS[op]
        assert [one.op for one in mapped[function]] == [op]


def test_an_op_without_a_rule_goes_through_its_decomposition_or_is_named():
    x = real(4, 4)
    with Capture() as capture:
        F.glu(x)
        torch.cummax(x, 0)
    (glu, _), (cummax, _) = capture.calls
    assert [one.op for one in translate(glu, CPU)[0]] == ["sigmoid", "mul"]
    with pytest.raises(Unmapped, match="no such op"):
        translate(cummax, CPU)


def test_the_table_of_names_is_current_and_names_only_ops(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE))
    printed = command(sys.executable, "-B", SOURCE / "scripts/op_names.py", cwd=tmp_path)
    assert printed == (SOURCE / "workloads/op_names.json").read_text()
    ops = {op["name"] for op in json.loads(opconform("list", "ops", "--json", cwd=tmp_path))}
    assert {op for named in json.loads(printed).values() for op in named} <= ops

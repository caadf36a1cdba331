"""A Triton kernel, and its whole test. With no GPU, run `TRITON_INTERPRET=1 pytest`."""

import opconform
import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def rms_norm_row(
    x: tl.tensor, weight: tl.tensor, out: tl.tensor, width: int, BLOCK: tl.constexpr
) -> None:
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    places = tl.program_id(0) * width + columns
    row = tl.load(x + places, mask=inside, other=0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row) / width + 1e-6)
    tl.store(out + places, row * scale * tl.load(weight + columns, mask=inside), mask=inside)


def rms_norm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    rows, width = x.shape
    out = torch.empty_like(x)
    rms_norm_row[(rows,)](x, weight, out, width, triton.next_power_of_2(width))
    return out


def reference(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * weight


DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
example = (torch.empty(8, 96, device=DEVICE), torch.empty(96, device=DEVICE))

test_rms_norm = opconform.as_tests(
    rms_norm, reference=reference, inputs=[example], dtypes=["float32", "float16"], dense=True
)

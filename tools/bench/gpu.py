"""`python -m kopt.tools.bench.gpu`: the numeric tests on a card, then kopt beside torch there."""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

import kopt
from kopt import ops, sparse

from .sequences import linear_at_once
from .training import with_gradients
from .workload import as_tuple

_TESTS = Path(__file__).resolve().parents[2] / "test" / "unit"
_TOLERANCE = 4e-3
"""Of the largest value: a few roundings to f16."""


class Row(NamedTuple):
    name: str
    flops: int | None
    expected: Callable[[], Any]
    """In f32, with no tf32."""
    kopt: Callable[[], Any]
    """It gives a tensor, or a tuple of a result and its gradients."""
    peers: Mapping[str, Callable[[], Any]]


def _normal(device: str, *shapes: tuple[int, ...]) -> list[torch.Tensor]:
    return [torch.randn(shape, dtype=torch.float16, device=device) for shape in shapes]


def _compiled(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Callable[[], Any]:
    return partial(torch.compile(function, dynamic=False), *arguments, **keywords)


def _attention(
    device: str, shape: tuple[int, int, int, int], is_causal: bool, is_trained: bool = False
) -> Row:
    (batch, heads, length, depth), inputs = shape, _normal(device, *[shape] * (3 + is_trained))
    sdpa = partial(functional.scaled_dot_product_attention, is_causal=is_causal)

    def flash(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            return sdpa(q, k, v)

    def step(forward: Callable[..., Any]) -> Callable[..., Any]:
        return with_gradients(forward) if is_trained else forward

    mask = None
    if is_causal:
        mask = create_block_mask(lambda b, h, i, j: j <= i, None, None, length, length, device)
    return Row(
        f"{'train ' * is_trained}{'causal ' * is_causal}attention {'x'.join(map(str, shape))}",
        (12 if is_trained else 4) * batch * heads * length * length * depth // (1 + is_causal),
        lambda: step(sdpa)(*(x.float() for x in inputs)),
        partial(step(partial(ops.attention, causal=is_causal, target="triton")), *inputs),
        {
            "SDPA flash": partial(step(flash), *inputs),
            "flex_attention": partial(step(_compiled(flex_attention, block_mask=mask)), *inputs),
        },
    )


def _matmul(device: str, size: int) -> Row:
    a, b = _normal(device, (size, size), (size, size))
    kernel = kopt.compile(kopt.Component("ik*kj~ijk") >> "+ijk~ij", "triton")
    peers = {"cuBLAS": partial(torch.matmul, a, b), "torch.compile": _compiled(torch.matmul, a, b)}
    return Row(
        f"matmul {size}^3", 2 * size**3, lambda: a.float() @ b.float(), partial(kernel, a, b), peers
    )


def _block_sparse(device: str, size: int, block: int, density: float) -> Row:
    layout = np.random.default_rng(1).random((size // block,) * 2) < density
    a, b = _normal(device, (size, size), (size, size))
    a *= torch.from_numpy(layout.repeat(block, 0).repeat(block, 1)).to(device)
    blocks = {"M": block, "K": block}
    packed = sparse.pack("MK", a.cpu(), layout, blocks).to(device)
    return Row(
        f"block-sparse {size}^3, {density:.0%} of {block}x{block}",
        2 * int(layout.sum()) * block * block * size,
        lambda: a.float() @ b.float(),
        partial(kopt.einsum, "MK,kn->mn", packed, b, {"MK": layout}, blocks, target="triton"),
        {"dense cuBLAS": partial(torch.matmul, a, b)},
    )


def _linear_attention(device: str, shape: tuple[int, int, int, int]) -> Row:
    q, k, v = _normal(device, shape, shape, shape)
    chunked = partial(linear_at_once, 64)
    return Row(
        f"linear attention {'x'.join(map(str, shape))}",
        None,
        lambda: chunked(q.float(), k.float(), v.float()),
        lambda: ops.linear_attention(q, k, v, target="triton")[0],
        {"chunked torch": partial(chunked, q, k, v), "torch.compile": _compiled(chunked, q, k, v)},
    )


def rows(device: str, length: int = 4096, batch: int = 4, heads: int = 32) -> Iterator[Row]:
    for depth in (128, 64):
        yield _attention(device, (batch, heads, length, depth), is_causal=False)
        yield _attention(device, (batch, heads, length, depth), is_causal=True)
        yield _attention(device, (batch, heads, length, depth), is_causal=True, is_trained=True)
    yield _matmul(device, length)
    yield _block_sparse(device, length, 64, 0.25)
    yield _linear_attention(device, (batch, heads, length, 64))


def check(row: Row, runs: Mapping[str, Callable[[], Any]]) -> None:
    expected = as_tuple(row.expected())
    for name, run in runs.items():
        for ours, exact in zip(as_tuple(run()), expected, strict=True):
            torch.testing.assert_close(
                ours.float(),
                exact,
                rtol=0,
                atol=_TOLERANCE * exact.abs().max().item(),
                msg=lambda problem, name=name: f"{name} on {row.name}: {problem}",
            )


def _report(row: Row) -> str:
    from triton.testing import do_bench

    check(row, runs := {"kopt": row.kopt, **row.peers})
    times: dict[str, Any] = {
        name: do_bench(run, return_mode="median") for name, run in runs.items()
    }
    ours = times.pop("kopt")
    rate = f", {row.flops / ours / 1e9:.0f} TFLOP/s" if row.flops else ""
    ratios = "".join(
        f"\n    {time / ours:5.2f}x {name}, {time:.3f} ms" for name, time in times.items()
    )
    return f"{row.name}: {ours:.3f} ms{rate}{ratios}"


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m kopt.tools.bench.gpu",
        description="Test the triton target on a GPU, and time it.",
    )
    parser.add_argument("-k", default="", metavar="WORD", help="only rows whose name holds this")
    parser.add_argument("--no-tests", action="store_true", help="only time")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.exit(1, "error: torch sees no GPU\n")
    if not options.no_tests:
        command = [sys.executable, "-m", "pytest", "-q", "--targets=triton", "-k", "triton"]
        if status := subprocess.call([*command, str(_TESTS)]):
            return status
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, f16")
    for row in (row for row in rows("cuda") if options.k in row.name):
        print(_report(row), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())

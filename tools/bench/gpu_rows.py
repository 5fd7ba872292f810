"""The rows of the benchmark on a GPU: kopt beside what torch offers there, in f16."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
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

_PAGE = 16
_TOLERANCE = 4e-3
"""Of the largest value: a few roundings to f16."""


class Row(NamedTuple):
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

    def by(backend: SDPBackend, *qkv: Any) -> torch.Tensor:
        with sdpa_kernel(backend):
            return sdpa(*qkv)

    def step(forward: Callable[..., Any]) -> Callable[..., Any]:
        return with_gradients(forward) if is_trained else forward

    mask, backends = None, {"flash": SDPBackend.FLASH_ATTENTION}
    if device == "cuda":
        backends["cuDNN"] = SDPBackend.CUDNN_ATTENTION
    if is_causal:
        mask = create_block_mask(lambda b, h, i, j: j <= i, None, None, length, length, device)
    return Row(
        (12 if is_trained else 4) * batch * heads * length * length * depth // (1 + is_causal),
        lambda: step(sdpa)(*(x.float() for x in inputs)),
        partial(step(partial(ops.attention, causal=is_causal, target="triton")), *inputs),
        {
            **{
                f"SDPA {name}": partial(step(partial(by, backend)), *inputs)
                for name, backend in backends.items()
            },
            "flex_attention": partial(step(_compiled(flex_attention, block_mask=mask)), *inputs),
        },
    )


def _matmul(device: str, size: int) -> Row:
    a, b = _normal(device, (size, size), (size, size))
    kernel = kopt.compile(kopt.Component("ik*kj~ijk") >> "+ijk~ij", "triton")
    peers = {"cuBLAS": partial(torch.matmul, a, b), "torch.compile": _compiled(torch.matmul, a, b)}
    return Row(2 * size**3, lambda: a.float() @ b.float(), partial(kernel, a, b), peers)


def _block_sparse(device: str, size: int, block: int, density: float) -> Row:
    layout = np.random.default_rng(1).random((size // block,) * 2) < density
    a, b = _normal(device, (size, size), (size, size))
    a *= torch.from_numpy(layout.repeat(block, 0).repeat(block, 1)).to(device)
    blocks = {"M": block, "K": block}
    packed = sparse.pack("MK", a.cpu(), layout, blocks).to(device)
    return Row(
        2 * int(layout.sum()) * block * block * size,
        lambda: a.float() @ b.float(),
        partial(kopt.einsum, "MK,kn->mn", packed, b, {"MK": layout}, blocks, target="triton"),
        {"dense cuBLAS": partial(torch.matmul, a, b)},
    )


def _linear_attention(device: str, shape: tuple[int, int, int, int]) -> Row:
    q, k, v = _normal(device, shape, shape, shape)
    chunked = partial(linear_at_once, 64)
    return Row(
        None,
        lambda: chunked(q.float(), k.float(), v.float()),
        lambda: ops.linear_attention(q, k, v, target="triton")[0],
        {"chunked torch": partial(chunked, q, k, v), "torch.compile": _compiled(chunked, q, k, v)},
    )


def _paged_attention(device: str, batch: int, heads: int, length: int) -> Row:
    """One query for each sequence, four heads to a key's head, and pages in any order."""
    pool = (batch * length // _PAGE, max(1, heads // 4), _PAGE, 128)
    q, k_pages, v_pages = _normal(device, (batch, heads, 1, 128), pool, pool)
    table = torch.randperm(pool[0], dtype=torch.int32, device=device).view(batch, -1)
    lengths = torch.full((batch,), length, dtype=torch.int32, device=device)
    sdpa = partial(functional.scaled_dot_product_attention, enable_gqa=True)

    def in_order(pages: torch.Tensor) -> torch.Tensor:
        return pages[table].transpose(1, 2).flatten(2, 3)

    k, v = in_order(k_pages), in_order(v_pages)
    return Row(
        None,
        lambda: sdpa(q.float(), k.float(), v.float()),
        partial(ops.paged_attention, q, k_pages, v_pages, table, lengths, target="triton"),
        {
            "gather, then SDPA": lambda: sdpa(q, in_order(k_pages), in_order(v_pages)),
            "SDPA with no pages": partial(sdpa, q, k, v),
        },
    )


def _cross_entropy(device: str, tokens: int, width: int, vocabulary: int) -> Row:
    x, weight = _normal(device, (tokens, width), (vocabulary, width))
    classes = torch.randint(vocabulary, (tokens,), device=device)
    # As a scaler of losses would, this keeps the gradients among the normal numbers of f16.
    inputs = x, weight / width**0.5, torch.tensor(float(tokens), device=device)

    def naive(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return functional.cross_entropy((x @ weight.T).float(), classes)

    ours = partial(ops.linear_cross_entropy, classes=classes, target="triton")
    peers = {"torch": naive, "torch.compile": _compiled(naive)}
    return Row(
        6 * tokens * width * vocabulary,
        lambda: with_gradients(naive)(*(each.float() for each in inputs)),
        partial(with_gradients(ours), *inputs),
        {name: partial(with_gradients(each), *inputs) for name, each in peers.items()},
    )


def _quantized(device: str, format: str, tokens: int, size: int) -> Row:
    x, weight = _normal(device, (tokens, size), (size, size))
    packed = ops.quantize(weight, format, target="triton")
    exact = packed.dequantize(target="triton")
    return Row(
        2 * tokens * size * size,
        lambda: x.float() @ exact.T,
        partial(ops.linear, x, packed, target="triton"),
        {"cuBLAS on f16 weights": partial(functional.linear, x, exact.half())},
    )


class _Block(torch.nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = torch.nn.LayerNorm(width), torch.nn.LayerNorm(width)
        self.qkv, self.out = torch.nn.Linear(width, 3 * width), torch.nn.Linear(width, width)
        self.up, self.down = torch.nn.Linear(width, 4 * width), torch.nn.Linear(4 * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.first(x)).unflatten(2, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.down(functional.gelu(self.up(self.second(x))))


def _model(device: str, batch: int, length: int, width: int) -> Row:
    (x,), half = _normal(device, (batch, length, width)), _Block(width).to(device, torch.float16)
    exact = deepcopy(half.requires_grad_(False)).float()
    return Row(
        None,
        lambda: exact(x.float()),
        partial(torch.compile(half, backend="kopt", dynamic=False, options={"strict": True}), x),
        {"torch": partial(half, x), "torch.compile": _compiled(half, x)},
    )


def _recurrence(
    ours: Callable[..., Any], loop: Callable[..., Any], inputs: list[torch.Tensor]
) -> Row:
    """Torch has no kernel for these, so the peer is the loop in f32."""
    in_turn = partial(loop, *(each.float() for each in inputs))
    return Row(None, in_turn, partial(ours, *inputs, target="triton"), {"a loop in torch": in_turn})


def _gated_loop(
    q: Any, k: Any, v: Any, log_gate: Any, beta: Any = None
) -> tuple[torch.Tensor, torch.Tensor]:
    state, outputs = q.new_zeros(*q.shape[:2], q.shape[3], v.shape[3]), []
    for t in range(q.shape[2]):
        state, new = state * log_gate[:, :, t, None, None].exp(), v[:, :, t, None]
        if beta is not None:
            new = beta[:, :, t, None, None] * (new - k[:, :, t, None] @ state)
        state = state + k[:, :, t, :, None] * new
        outputs.append(q[:, :, t, None] @ state)
    return torch.cat(outputs, 2), state


def _gated(device: str, shape: tuple[int, int, int, int], is_delta: bool) -> Row:
    q, k, v, gate, beta = _normal(device, shape, shape, shape, shape[:3], shape[:3])
    inputs = [q, functional.normalize(k, dim=3), v, functional.logsigmoid(gate + 3)]
    ours = ops.gated_delta_rule if is_delta else ops.gated_linear_attention
    return _recurrence(ours, _gated_loop, inputs + [beta.sigmoid()] * is_delta)


def _selective_loop(u: Any, delta: Any, A: Any, B: Any, C: Any) -> torch.Tensor:
    state, outputs = u.new_zeros(len(u), *A.shape), []
    for t in range(u.shape[2]):
        step = delta[:, :, t, None]
        state = (step * A).exp() * state + step * u[:, :, t, None] * B[:, None, :, t]
        outputs.append(state @ C[:, :, t, None])
    return torch.cat(outputs, 2)


def _selective_scan(device: str, batch: int, width: int, length: int) -> Row:
    series, projections = (batch, width, length), (batch, 16, length)
    u, delta, A, B, C = _normal(device, series, series, (width, 16), projections, projections)
    inputs = [u, functional.softplus(delta - 3), -A.float().exp(), B, C]
    return _recurrence(ops.selective_scan, _selective_loop, inputs)


def rows(
    device: str, length: int = 4096, batch: int = 4, heads: int = 32
) -> dict[str, Callable[[], Row]]:
    """The most important come first, since a run may end before the last."""
    wide, narrow, width = (batch, heads, length, 128), (batch, heads, length, 64), 64 * heads
    made = {
        "causal attention": (_attention, wide, True),
        "train causal attention": (_attention, wide, True, True),
        "train linear cross-entropy": (_cross_entropy, length, width, 8 * length),
        "gated delta rule": (_gated, wide, True),
        "paged attention": (_paged_attention, 8 * batch, heads, length),
        "transformer block by torch.compile": (_model, batch, length // 4, width),
        "q4_0 linear, decoding": (_quantized, "q4_0", 1, length),
        "selective scan": (_selective_scan, batch, width, length),
        "gated linear attention": (_gated, wide, False),
        "matmul": (_matmul, length),
        "q8_0 linear": (_quantized, "q8_0", length // 8, length),
        "block-sparse matmul": (_block_sparse, length, 64, 0.25),
        "linear attention": (_linear_attention, narrow),
        "attention": (_attention, wide, False),
        "narrow causal attention": (_attention, narrow, True),
        "train narrow causal attention": (_attention, narrow, True, True),
        "narrow attention": (_attention, narrow, False),
    }
    return {
        f"{name}: {', '.join(str(x) for x in sizes if not isinstance(x, bool))}": partial(
            make, device, *sizes
        )
        for name, (make, *sizes) in made.items()
    }


def check(run: Callable[[], Any], expected: Any) -> None:
    for ours, exact in zip(as_tuple(run()), as_tuple(expected), strict=True):
        most = _TOLERANCE * exact.abs().max().item()
        torch.testing.assert_close(ours.float(), exact, rtol=0, atol=most)

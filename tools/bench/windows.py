"""The benchmark's rows for convolutions, and for contractions of many short axes."""

from __future__ import annotations

from functools import cache, partial
from math import prod
from string import ascii_lowercase
from typing import Any

import numpy as np
import torch
from torch.nn import functional

import kopt
from kopt import Tensor

from .workload import Workload, in_torch, normal


def _convolution(
    batch: int, channels: int, filters: int, edge: int, size: int, groups: int = 1
) -> Workload:
    """Each contestant keeps its operands in the memory format that it is timed in."""
    shapes = (batch, channels, edge, edge), (filters, channels // groups, size, size)
    inputs = cache(partial(normal, "f32", *shapes))
    options: dict[str, Any] = {"padding": size // 2, "groups": groups}
    plain = partial(functional.conv2d, **options)
    ours = cache(lambda: [*map(Tensor, inputs())])
    last = cache(
        lambda: [torch.from_numpy(x).to(memory_format=torch.channels_last) for x in inputs()]
    )
    convolve = kopt.jit(lambda x, weight: x.conv2d(weight, padding=size // 2, groups=groups))
    kind = "depthwise" if groups > 1 else "convolution"
    return Workload(
        f"{kind} {size}x{size} {batch}x{channels}x{edge}x{edge} to {filters}",
        "f32",
        inputs,
        lambda *_: convolve(*ours()),
        in_torch(plain),
        torch=[plain, lambda *_: plain(*last())],
        flops=2 * batch * edge**2 * prod(shapes[1]),
    )


def _einsum(what: str, text: str, size: int) -> Workload:
    terms = text.partition("->")[0].split(",")
    return Workload(
        what,
        "f32",
        partial(normal, "f32", *((size,) * len(term) for term in terms)),
        partial(kopt.einsum, text),
        in_torch(partial(torch.einsum, text)),
        numpy=[partial(np.einsum, text, optimize=True)],
        torch=[partial(torch.einsum, text)],
        flops=2 * size ** len(set("".join(terms))),
    )


def _gate(qubits: int, first: int, second: int) -> Workload:
    state = ascii_lowercase[:qubits]
    after = state.replace(state[first], "y").replace(state[second], "z")
    text = f"yz{state[first]}{state[second]},{state}->{after}"
    return _einsum(f"gate on qubits {first} and {second} of {qubits}", text, 2)


WORKLOADS = [
    _convolution(8, 64, 64, 56, 3),
    _convolution(8, 256, 256, 14, 3),
    _convolution(8, 256, 64, 56, 1),
    _convolution(8, 256, 1024, 14, 1),
    _convolution(8, 96, 96, 56, 7, groups=96),
    _gate(20, 5, 11),
    _gate(20, 3, 18),
    _einsum("rank 6 abcmno,mnoijk 12", "abcmno,mnoijk->abcijk", 12),
    _einsum("rank 6 ambnco,inkojm 12", "ambnco,inkojm->aibjck", 12),
    _einsum("rank 6 ijma,mkbc 16", "ijma,mkbc->abcijk", 16),
]

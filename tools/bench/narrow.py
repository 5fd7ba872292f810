"""`python -m kopt.tools.bench.narrow`: products with narrow weights, over the dense f32 product."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import kopt
from kopt import Tensor, intent, ops
from kopt.intent import language as I

from .measure import best_of_turn

SIDE, CUBE, ROUNDS = 4096, 1024, 3


@intent.kernel
def nibbles(
    x: I.In[I.f32, ("M", "K")],
    codes: I.In[I.u8, ("N", "H")],
    scales: I.In[I.f16, ("N", "G")],
    y: I.Out[I.f32, ("M", "N")],
) -> None:
    k = I.indices(I.domain(0, x.shape[1]))
    code = (codes[:, k // 2] >> I.cast(k % 2 * 4, I.u8)) & 15
    weight = (I.cast(code, I.f32) - 8.0) * I.cast(scales[:, k // 64], I.f32)
    y[...] = I.matmul(x, weight, transpose_rhs=True, acc_dtype=I.f32)


@intent.kernel
def words(
    x: I.In[I.f32, ("M", "K")],
    codes: I.In[I.u32, ("H", "N")],
    scales: I.In[I.f16, ("G", "N")],
    zeros: I.In[I.u8, ("G", "N")],
    y: I.Out[I.f32, ("M", "N")],
) -> None:
    k = I.indices(I.domain(0, x.shape[1]))
    code = (codes[k // 8, :] >> I.cast(k % 8 * 4, I.u32)[:, None]) & 15
    centred = I.cast(code, I.f32) - I.cast(zeros[k // 128, :], I.f32)
    y[...] = I.matmul(x, centred * I.cast(scales[k // 128, :], I.f32), acc_dtype=I.f32)


@kopt.jit
def looked_up(x: Tensor, codes: Tensor, scales: Tensor, table: Tensor) -> Tensor:
    code = (codes & 15).stack(codes >> 4, dim=2).reshape(*scales.shape, 64).cast("int32")
    return x @ (table[code] * scales[:, :, None]).reshape(codes.shape[0], -1).T


@intent.kernel
def integers(
    a: I.In[I.i8, ("M", "K")], b: I.In[I.i8, ("N", "K")], y: I.Out[I.i32, ("M", "N")]
) -> None:
    y[...] = I.matmul(I.cast(a, I.i32), I.cast(b, I.i32), transpose_rhs=True, acc_dtype=I.i32)


class Row(NamedTuple):
    name: str
    run: Callable[[], Any]
    x: np.ndarray
    weight: np.ndarray
    """As (out, in), decoded."""


def _rows(count: int) -> Iterator[Row]:
    random, size = np.random.default_rng(0), f"{count} x {SIDE} x {SIDE}"
    x = random.standard_normal((count, SIDE), np.float32)
    codes = random.integers(0, 256, (SIDE, SIDE // 2), np.uint8)
    code = np.stack([codes & 15, codes >> 4], -1).reshape(SIDE, SIDE)
    scales = random.standard_normal((SIDE, SIDE // 64)).astype(np.float16)
    spread = scales.repeat(64, 1).astype(np.float32)
    run = partial(kopt.compile(nibbles), x, codes, scales)
    yield Row(f"Pairs of nibbles, {size}", run, x, (code - np.float32(8)) * spread)
    zeros = random.integers(0, 16, (SIDE, SIDE // 128), np.uint8)
    fields = (each.T.copy() for each in (codes.view(np.uint32), scales[:, ::2], zeros))
    weight = (code - np.float32(zeros).repeat(128, 1)) * scales[:, ::2].repeat(128, 1)
    yield Row(f"Words down columns, {size}", partial(kopt.compile(words), x, *fields), x, weight)
    table = np.sort(random.standard_normal(16, np.float32))
    run = partial(looked_up, *map(Tensor, (x, codes, np.float32(scales), table)))
    yield Row(f"A table of 16, {size}", run, x, table[code] * spread)
    for name in ("q4_0", "q8_0"):
        packed = ops.quantize(weight, name)
        yield Row(f"{name}, {size}", partial(ops.linear, x, packed), x, packed.dequantize())


def _report(row: Row) -> None:
    x, weight = np.asarray(row.x, np.float32), np.asarray(row.weight, np.float32)
    expected = x.astype(np.float64) @ weight.T
    margin = 0 if row.x.dtype == np.int8 else 1e-5 * np.abs(expected).max()
    runs = [row.run, partial(ops.linear, x, weight), partial(np.matmul, x, weight.T)]
    for run in runs:
        np.testing.assert_allclose(np.asarray(run()), expected, 0, margin, err_msg=row.name)
    ours, *dense = np.min([list(map(best_of_turn, runs)) for _ in range(ROUNDS)], axis=0) * 1e3
    ratio = np.floor(min(dense) / ours * 100) / 100
    print(f"| {row.name} | {ours:.2f} | {dense[0]:.2f} | {dense[1]:.2f} | {ratio:.2f}x |")


def main() -> None:
    print("| Weights | ms | f32 in kopt | f32 in NumPy | Speed-up |\n|---|--:|--:|--:|--:|")
    for count in (1, 96):
        for row in _rows(count):
            _report(row)
    a, b = np.random.default_rng(0).integers(-128, 128, (2, CUBE, CUBE), np.int8)
    _report(Row(f"i8 x i8 to i32, {CUBE}³", partial(kopt.compile(integers), a, b), a, b))


if __name__ == "__main__":
    main()

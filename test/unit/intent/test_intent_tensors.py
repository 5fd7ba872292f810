"""Subscripts, shapes, reductions, scans and products. Small whole numbers keep them exact."""

import numpy as np
import pytest
from snippets import assert_expressions

from kopt import intent
from kopt.intent import language as I

pytestmark = pytest.mark.usefixtures("target")
static_or_not = pytest.mark.parametrize("is_static", [False, True])


def whole_numbers(*shape):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(np.float32)


x, m, v = whole_numbers(3, 4, 6), whole_numbers(4, 6), whole_numbers(6)
row, empty = whole_numbers(1, 6), whole_numbers(0, 6)
at, pairs = np.int32([2, 0, 2]), np.uint8([[1], [3]])
INPUTS = {"x": x, "m": m, "v": v, "row": row, "empty": empty, "at": at, "pairs": pairs}


def like_numpy(*texts):
    return {text: eval(text, dict(INPUTS)) for text in texts}


@intent.fn
def front(values, n):
    """Each path computes the same extent for itself."""
    if n < 0:
        return values[: values.shape[0] // 2 + I.cast(n, I.index)]
    if n > 9:
        total = I.zeros((values.shape[0] // 2 + I.cast(n, I.index),), I.f32)
        for _ in range(n):
            total += values[: values.shape[0] // 2 + I.cast(n, I.index)]
        return total
    return -values[: values.shape[0] // 2 + I.cast(n, I.index)]


@static_or_not
@pytest.mark.sampled
def test_windows(is_static):
    table = like_numpy(
        *("x[1]", "x[-1, -2, -3]", "x[..., 2]", "x[1, ..., None]", "x[None, :, 1:2, 1::2]"),
        *("x[:, 1:3][2, :, 4:]", "v[2:2]", "v[5:6:3]", "v[::at[0]]", "m[at[0], at[1]:at[2]]"),
        *("row[0] + row", "row[at[1]]", "(row + 1)[at[1], 2]", "(row * 2)[:0]", "(row * 2)[1:]"),
        *("empty + row", "empty[:, 2]", "m[:, :1] * row", "(m * 2)[1:, ::4]", "v[None][0, 3]"),
    ) | {
        "m[I.domain(1, 3), I.domain(0, N6)[2:][:5]]": m[1:3, 2:5],
        "v[1:] - v[:N6 - 1]": np.diff(v),
        "v[at[0] - 1 : at[0] + 1] + v[:2]": v[1:3] + v[:2],
        "v[I.domain(1, I.cast(2 * at[0] + 1, I.index))] - v[:2 * at[0]]": np.diff(v)[:4],
        "v[:2 * N3:2] + v[1:2 * N3:2] + v[:N3]": v[::2] + v[1::2] + v[:3],
        "front(v, at[0])": -v[:5],
        "v[I.domain(4, 2)]": v[:0],
        "I.reduce.sum(v[I.domain(N4, N3)], axis=0)": np.float32(0),
        "I.cast(I.indices(I.domain(-2, N6)[-1:N3]), I.i64)": np.arange(-1, 3),
        "I.cast(I.end(region=I.domain(start=1, stop=N6, step=1)[:4]), I.i64)": np.int64(4),
        "I.transpose(x)[1:3, 2]": x.T[1:3, 2],
    }
    assert_expressions(table, INPUTS, is_static=is_static, names=globals())


@static_or_not
@pytest.mark.sampled
def test_gathers(is_static):
    table = like_numpy(
        *("m[at]", "m[:, at]", "m[at, at]", "m[pairs, at]", "x[1:, pairs, at]", "x[at, 1:2, None]"),
        *("(m + 1)[at[:1]]", "row[at * 0]", "(row + 1)[at * 0]", "m[at[:0]]", "v[at[at]]"),
    ) | {
        "x[at, :, 1]": x[at][:, :, 1],
        "I.transpose(m)[at, pairs]": m.T[at, pairs],
        "m[at, I.domain(3, 1)]": m[at, :0],
        "I.gather(v, at - 1, valid=at > 0, fill=9)": np.float32([v[1], 9, v[1]]),
        "I.gather(source=m, index=(slice(None), at * 9), valid=at == 0)": m[:, :1] * (at == 0),
        "I.gather(v, I.domain(4, 4 + N4), I.indices(I.domain(4, 4 + N4)) < N6, m[:, 0])": np.r_[
            v[4:], m[2:, 0]
        ],
        "I.gather(v, 99, False, 1)": np.float32(1),
        "I.gather(empty, at, (at > 5)[:, None], 7)": np.full((3, 6), 7, np.float32),
        "I.gather(v > 0, at + 4, at == 0)": (v[4] > 0) & (at == 0),
        "I.mutable_load(target=m, index=(1, 2))": m[1, 2],
    }
    assert_expressions(table, INPUTS, is_static=is_static)


@static_or_not
@pytest.mark.sampled
def test_shapes(is_static):
    table = {
        "I.reshape(x, (...,))": x.ravel(),
        "I.reshape(value=x, shape=(N3, ..., 2))": x.reshape(3, -1, 2),
        "I.reshape(x, (N3 * N4, 1, N6))": x.reshape(12, 1, 6),
        "I.reshape(x, (N6, N4, N3))": x.reshape(6, 4, 3),
        "I.reshape(x, (N3, 2, 2, N6))": x.reshape(3, 2, 2, 6),
        "I.reshape(I.transpose(m), (8, 3))": m.T.reshape(8, 3),
        "I.reshape(row, (N6, 1))": row.T,
        "I.reshape(v[2:3], ())": v[2],
        "I.reshape(v[:at[0] - 1], (1, 1))": v[:1, None],
        "I.reshape(v[:1], (at[0] - 1,))": v[:1],
        "I.reshape(empty, (..., 2, 3))": empty.reshape(0, 2, 3),
        "I.reshape(empty, (N6, N0))": empty.T,
        "I.transpose(x, permutation=(1, -1, 0))": x.transpose(1, 2, 0),
        "I.reshape(I.join(lhs=m, rhs=-m), (N4, ...))": np.stack([m, -m], -1).reshape(4, 12),
        "I.join(v[0], v[1])": v[:2],
        "I.zeros(shape=(I.domain(1, N3), at[0], 1), dtype=I.bool)": np.zeros((2, 2, 1), bool),
        "I.full((), v[1], I.f32)": v[1],
        "I.full(shape=m.shape, fill=3, dtype=I.f16)": np.full((4, 6), 3, np.float16),
        "I.histogram(at, 4, True, I.i32)": np.int32([1, 0, 2, 0]),
        "I.histogram(I.cast(m, I.i8), bins=N6, valid=m >= 0, count_dtype=I.i64)": np.bincount(
            m[m >= 0].astype(int), minlength=6
        ),
    }
    assert_expressions(table, INPUTS, is_static=is_static)


@static_or_not
@pytest.mark.sampled
def test_reductions_and_products(is_static):
    table = {
        "I.reduce.sum(x, axis=(0, -1))": x.sum((0, 2)),
        "I.reduce.sum(I.cast(x, I.f16), axis=(0, 1, 2))": x.sum(),
        "I.reduce.sum(row, axis=0) + I.reduce.sum(empty, axis=0)": row[0],
        "I.reduce.max(empty, axis=0)": np.full(6, -np.inf, np.float32),
        "I.reduce.max(value=x, axis=1, acc_dtype=I.f64)": x.max(1).astype(np.float64),
        "I.arg_reduce.max(x, 1)[0]": x.max(1),
        "I.cast(I.arg_reduce.max(value=x, axis=1)[1], I.i64)": x.argmax(1),
        "I.cast(I.arg_reduce.max(I.sqrt(m), -1)[1], I.i64)": np.where(m < 0, np.nan, m).argmax(1),
        "I.cast(I.arg_reduce.max(row, 0)[1], I.i64)": row.argmax(0),
        "I.matmul(x, m, acc_dtype=I.f32, transpose_rhs=True)": x @ m.T,
        "I.matmul(x[:, None], x, acc_dtype=I.f32, transpose_lhs=True)": x[:, None].swapaxes(2, 3)
        @ x,
        "I.matmul(row, row, acc_dtype=I.f32, transpose_lhs=True)": row.T @ row,
        "I.matmul(row, row, acc_dtype=I.f32, transpose_rhs=True)": row @ row.T,
        "I.matmul(empty, empty, acc_dtype=I.f32, transpose_lhs=True)": empty.T @ empty,
        "I.matvec(matrix=x, vector=v, acc_dtype=I.f64)": x @ v.astype(np.float64),
        "I.matvec(I.cast(m * 30, I.i8), I.cast(v, I.i8), acc_dtype=I.i32)": np.int32(m * 30 @ v),
        "I.vecmat(vector=v, matrix=m, acc_dtype=I.f16, transpose=True)": np.float16(m @ v),
        "I.dot(lhs=v, rhs=v, acc_dtype=I.f32)": v @ v,
        "I.outer(at, at[:1])": np.outer(at, at[:1]),
        "I.contract(x, x, ((2, 2),), I.f32, batch=((1, 1),))": np.einsum("ibk,jbk->ibj", x, x),
        "I.contract(x, m, reduce=((1, 0), (2, 1)), acc_dtype=I.f32)": np.einsum("ijk,jk", x, m),
    }
    assert_expressions(table, INPUTS, is_static=is_static)


@intent.fn
def latest_positive(earlier, later):
    return later if later > 0 else earlier


@intent.fn
def branching_max(a, b):
    if a > b:
        return a
    return b


@intent.fn
def capped_sum(a, b, cap):
    return I.minimum(a + b, cap)


@intent.fn
def extremes(a, b):
    return I.minimum(a[0], b[0]), I.maximum(a[1], b[1])


@intent.fn
def compose(earlier, later):
    return I.matmul(earlier, later, acc_dtype=I.f32)


@static_or_not
@pytest.mark.sampled
def test_scans_and_own_reductions(is_static):
    def latest(values):
        return (
            np.frompyfunc(lambda a, b: b if b > 0 else a, 2, 1)
            .accumulate(np.maximum(values, 0), 1)
            .astype(np.float32)
        )

    eye = "I.cast(I.indices(I.domain(0, 2))[:, None] == I.indices(I.domain(0, 2)), I.f32)"
    table = {
        "I.cumsum(x, axis=1)": x.cumsum(1),
        "I.cumsum(m, axis=-1, inclusive=False, reverse=True)": m[:, ::-1].cumsum(1)[:, ::-1] - m,
        "I.cumsum(row, axis=0, inclusive=False)": 0 * row,
        "I.cumsum(empty, axis=0, reverse=True)": empty,
        "I.cumsum(v > 0, axis=0, acc_dtype=I.i32)": np.int32(np.cumsum(v > 0)),
        "I.scan(x, 1, 0, latest_positive, inclusive=True)": latest(x),
        "I.scan(m, 1, 0.0, latest_positive, (), True, True)": latest(m[:, ::-1])[:, ::-1],
        "I.scan(m, 0, -I.inf, branching_max, inclusive=True)": np.maximum.accumulate(m),
        "I.scan((v, I.cast(v, I.i32) + 2), 0, (0, 0), I.add, inclusive=True)[1]": np.int32(
            np.cumsum(v + 2)
        ),
        f"I.scan(x[:, :2, :2], 0, {eye}, compose, inclusive=True)[2]": x[0, :2, :2]
        @ x[1, :2, :2]
        @ x[2, :2, :2],
        "I.reduce(x, (0, 2), -I.inf, branching_max)": x.max((0, 2)),
        "I.reduce(I.abs(m), 0, 0, capped_sum, combine_operands=(9,))": np.minimum(abs(m).sum(0), 9),
        "I.reduce((m, m), -1, (I.inf, -I.inf), extremes)[0]": m.min(1),
        "I.reduce((empty, empty), 0, (v, v), extremes)[1]": v,
        "I.reduce(row, 0, -I.inf, branching_max)": row[0],
        "I.reduce(value=m, axis=1, identity=I.inf, combine=I.minimum, acc_dtype=I.f64)": np.float64(
            m.min(1)
        ),
    }
    assert_expressions(table, INPUTS, is_static=is_static, names=globals())

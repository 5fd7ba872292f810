"""Awkward sizes, strides and values give what the same formula gives in NumPy."""

from functools import cache

import numpy as np
import pytest
from support import (
    ATTENTION,
    FLASH,
    LOG_SUM_EXP,
    MATMUL,
    NAIVE,
    SOFTMAX,
    WEIGHTED,
    assert_computes,
    attention,
    log_sum_exp,
    normal,
    softmax,
)

import kopt
from kopt import Component as i

compiled = cache(kopt.compile)
ATTENTIONS = pytest.mark.parametrize(
    "program", [ATTENTION, FLASH, NAIVE], ids=["unscheduled", "flash", "naive"]
)


@ATTENTIONS
@pytest.mark.sampled
def test_attention_sizes(target, program):
    sizes = [(1, 1, 1, 1), (1, 131, 7, 3), (97, 1, 7, 3), (99, 65, 130, 67), (5, 9, 3, 515)]
    sizes += [(0, 5, 4, 3), (6, 0, 4, 3), (6, 5, 0, 3), (6, 5, 4, 0), (0, 0, 0, 0)]
    for queries, keys, depth, width in sizes:
        q, k, v = normal((queries, depth), (keys, depth), (keys, width))
        assert_computes(compiled(program, target), attention, q / 4, k, v)


@pytest.mark.parametrize(
    "sizes", [(0, 3, 4), (3, 0, 4), (3, 4, 0), (1, 1, 1), (1, 300, 1), (193, 257, 259), (7, 3, 600)]
)
def test_matmul_sizes(target, sizes):
    assert_computes(compiled(MATMUL, target), np.matmul, *normal(sizes[:2], sizes[1:]))


@pytest.mark.parametrize("shape", [(0, 4), (4, 0), (1, 1), (3, 63), (70, 1025), (2, 9001)])
def test_softmax_sizes(target, shape):
    assert_computes(compiled(SOFTMAX, target), softmax, *normal(shape))
    assert_computes(compiled(LOG_SUM_EXP, target), log_sum_exp, *normal(shape))


@pytest.mark.parametrize("schedule", ["|| ji", "| j:4 | j'ji", "| i:2:3,j:5 | i''j'iji'", "|| i!j"])
def test_any_loop_order_sums_any_size(target, schedule):
    kernel = kopt.compile(i(f"+ij~i {schedule}"))
    for shape in [(7, 0), (0, 7), (1, 1), (13, 11)]:
        assert_computes(kernel, lambda x: x.sum(1), *normal(shape))


def test_deep_loop_nests():
    def total(letters):
        return i(f"+{letters}~a | {','.join(f'{x}:2:2:2:2' for x in letters)} |")

    def formula(x):
        return x.reshape(3, -1).sum(1)

    (x,) = normal((3, 2, 1, 19, 3, 2))
    assert_computes(kopt.compile(total("abcdef"), "c"), formula, x)
    assert_computes(kopt.compile(total("abcde"), "numpy"), formula, x[..., 0])
    with pytest.raises(kopt.Error, match="nests 24 loops"):
        kopt.compile(total("abcdef"), "numpy")(x)


def test_a_long_sum_does_not_stall(target):
    """One float32 accumulator would stop growing at 2**24."""
    ones = np.broadcast_to(np.float32(1), (2**24 + 2**20,))
    assert kopt.compile(i("+i~."))(ones) == ones.size


def _unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


LAYOUTS = {
    "transposed": np.asfortranarray,
    "padded": lambda x: np.pad(x, 3, constant_values=np.nan)[3:-3, 3:-3],
    "every_other": lambda x: x.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "rows_reversed": lambda x: x[::-1],
    "reversed": lambda x: x[::-1, ::-1],
    "one_row_repeated": lambda x: np.broadcast_to(x[:1], x.shape),
    "one_column_repeated": lambda x: np.broadcast_to(x[:, :1], x.shape),
    "unaligned": _unaligned,
    "byte_swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.sampled
def test_strides(target, name):
    q, k, v, x = map(LAYOUTS[name], normal((37, 19), (70, 19), (70, 21), (19, 70)))
    assert_computes(compiled(ATTENTION, target), attention, q, k, v)
    assert_computes(compiled(MATMUL, target), np.matmul, q, x)
    assert_computes(compiled(SOFTMAX, target), softmax, x)


def extreme_scores():
    """Each row is a case. There are enough columns for several tiles on every target."""
    (x,) = normal((12, 4200))
    x[0] += 1e4
    x[1] -= 1e4
    x[2, ::2], x[2, 1::2] = 1e4, -1e4
    x[3, :-1], x[3, -1] = -1e4, 1e4
    x[4, :-3] = -np.inf
    x[5, 3:] = -np.inf
    x[6] = -np.inf
    x[7, 0] = x[8, -1] = np.nan
    x[9, 2000] = np.inf
    x[10] = np.finfo(np.float32).min
    return x


@pytest.mark.parametrize(
    ("program", "formula"),
    [(SOFTMAX, softmax), (LOG_SUM_EXP, log_sum_exp)],
    ids=["softmax", "log_sum_exp"],
)
def test_extreme_rows(target, program, formula):
    assert_computes(compiled(program, target), formula, extreme_scores())


def test_extreme_rows_of_weights(target):
    inputs = extreme_scores(), *normal((4200, 5))
    assert_computes(kopt.compile(SOFTMAX >> WEIGHTED), lambda x, v: softmax(x) @ v, *inputs)


@ATTENTIONS
def test_extreme_scores(target, program):
    queries, (values,) = np.ones((2, 1), np.float32), normal((4200, 3))
    for row in extreme_scores():
        assert_computes(compiled(program, target), attention, queries, row[:, None], values)

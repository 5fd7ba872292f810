"""IR that release b6911a0 printed still runs.

A sample is named `PROGRAM.TARGET.STAGE.mlir`. Its stage is `source` or the last pass that it went
through, after any word for how it was lowered. Samples are never printed anew.
"""

from pathlib import Path

import numpy as np
import pytest
from support import assert_close, attention, in_float64, normal

import kopt

SAMPLES = sorted((Path(__file__).parent / "released").glob("*.mlir"))
IDS = np.int32([3, 0, 10, 3, 7] * 60)


def check(kernel, formula, *shapes):
    inputs = normal(*shapes)
    assert_close(kernel(*inputs), in_float64(formula, *inputs))


def moving_average(x):
    steps = np.arange(x.shape[1])
    return x @ np.triu(0.25 * 0.75 ** abs(steps[:, None] - steps))


def row_sums(x):
    return np.exp(x).sum(1)


def check_lookup(kernel, formula):
    (table,) = normal((11, 37))
    assert_close(kernel(table, IDS), in_float64(lambda x: formula(x[IDS]), table))


def check_differences(kernel):
    (x,) = normal((2100,))
    expected = np.diff(x, prepend=0)
    kernel(x)
    assert_close(x, expected)


def check_cholesky(kernel):
    (x,) = normal((2, 9, 9))
    a = x @ x.swapaxes(1, 2) + 9 * np.eye(9, dtype=np.float32)
    expected = in_float64(np.linalg.cholesky, a)
    kernel(a)
    assert_close(np.tril(a), expected)


def check_assigns(kernel):
    a, b, c = normal((70, 70), (70, 70), (70, 70))
    expected = a + b, (a + b) * b, a.T.copy()
    kernel(a, b, c)
    assert_close((a, b, c), expected)


def check_sparse(kernel):
    blocks, b = normal((3, 32, 32), (64, 64))
    a = np.block([[blocks[0], blocks[1]], [np.zeros((32, 32)), blocks[2]]])
    tasks, groups, terms = [[0, 2]], [[0, 2, 0], [2, 3, 1]], [[0, 0], [1, 1], [1, 2]]
    assert_close(kernel(blocks, b, *map(np.int64, (tasks, groups, terms))), a @ b)


CHECKS = {
    "assigns": check_assigns,
    "attention": lambda kernel: check(kernel, attention, (70, 16), (200, 16), (200, 9)),
    "cholesky": check_cholesky,
    "differences": check_differences,
    "embedding": lambda kernel: check_lookup(kernel, np.tanh),
    "gathering_fold": lambda kernel: check_lookup(kernel, lambda rows: rows.sum(0)),
    "layer": lambda kernel: check(
        kernel, lambda x, w, bias: np.tanh(x @ w + bias), (13, 8), (8, 5), (13, 5)
    ),
    "masked_fold": lambda kernel: check(kernel, lambda x: np.exp(x).cumsum(), (1100,)),
    "matmul": lambda kernel: check(kernel, np.matmul, (35, 100), (100, 70)),
    "moving_average": lambda kernel: check(kernel, moving_average, (2, 700)),
    "row_sums": lambda kernel: check(kernel, row_sums, (3, 40_000)),
    "running_sum": lambda kernel: check(kernel, np.cumsum, (9000,)),
    "sparse": check_sparse,
    "staged": lambda kernel: check(kernel, row_sums, (70, 45)),
}


@pytest.mark.filterwarnings("ignore:there is no GPU")
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
@pytest.mark.sampled
def test_it_gives_the_formulas_values(sample):
    program, backend, *_ = sample.name.split(".")
    if backend == "triton":
        pytest.importorskip("triton")
    options = "{interpret}" if backend == "tenstorrent" else ""
    CHECKS[program](kopt.compile(sample, backend + options))


def test_every_program_has_a_sample():
    assert {sample.name.split(".")[0] for sample in SAMPLES} == set(CHECKS)

"""Kernel counts and scratch memory, and that the fused kernels are right."""

import numpy as np
import pytest
from support import (
    ATTENTION,
    FLASH,
    LOG_SUM_EXP,
    MATMUL,
    NAIVE,
    SCORES,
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
from kopt import I

BATCHED = (
    i("bik*bjk~bijk")
    >> "+bijk~bij"
    >> (I & ">bij~bi")
    >> "bij-bi~bij"
    >> "^bij~bij"
    >> (I & "+bij~bi")
    >> "bij/bi~bij"
    >> "bij*bje~bije"
    >> "+bije~bie"
)
VARIANTS = {
    "plain": (ATTENTION, "id jd jd", attention),
    "bias": (
        SCORES >> "ij+ij~ij" >> SOFTMAX >> WEIGHTED,
        "id jd ij jd",
        lambda q, k, bias, v: softmax(q @ k.T + bias) @ v,
    ),
    "scale": (
        SCORES >> "ij*.~ij" >> SOFTMAX >> WEIGHTED,
        "id jd . jd",
        lambda q, k, scale, v: softmax(q @ k.T * scale) @ v,
    ),
    "batch": (BATCHED, "bid bjd bjd", attention),
    "log_sum_exp": (SCORES >> LOG_SUM_EXP, "id jd", lambda q, k: log_sum_exp(q @ k.T)),
}


def shapes_of(patterns, **sizes):
    return [tuple(sizes[letter] for letter in word.strip(".")) for word in patterns.split()]


def placeholders(*shapes):
    """Contiguous rows that take no memory of their own."""
    return [np.broadcast_to(np.zeros(shape[-1:], np.float32), shape) for shape in shapes]


@pytest.mark.parametrize(("program", "kernels"), [(FLASH, 1), (NAIVE, 5)], ids=["flash", "naive"])
def test_a_written_schedule_fixes_the_kernels(target, program, kernels):
    kernel, inputs = kopt.compile(program), normal((37, 9), (50, 9), (50, 11))
    assert kernel.plan(*inputs).kernels == kernels
    assert_computes(kernel, attention, *inputs)


def test_a_written_schedule_fixes_tile_sizes_and_loop_order():
    source = kopt.compile(i("-ij~ij | i:5,j:7 | jii'j'"), "numpy").source
    assert 0 < source.index("spans(0, nj, 7)") < source.index("spans(0, ni, 5)")


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.sampled
def test_unscheduled_attention_is_one_small_kernel(target, monkeypatch, name):
    monkeypatch.setenv("KOPT_THREADS", "16")
    program, patterns, formula = VARIANTS[name]
    kernel = kopt.compile(program)
    plan = kernel.plan(*placeholders(*shapes_of(patterns, b=8, i=16384, j=16384, d=64)))
    assert plan.kernels == 1 + (name == "bias")  # A first one looks for its tiles of -inf.
    assert 0 < plan.scratch_bytes < 16e6
    assert_computes(kernel, formula, *normal(*shapes_of(patterns, b=2, i=101, j=600, d=19)))


def test_the_plan_counts_buffers_between_kernels(target):
    plan = kopt.compile(NAIVE).plan(*placeholders(*[(16384, 64)] * 3))
    scores = 4 * 16384**2
    assert 2 * scores <= plan.scratch_bytes < 3 * scores  # Four buffers share two slots.


def test_the_product_of_a_matmul_is_never_stored(target, monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "1")
    plan = kopt.compile(MATMUL).plan(*placeholders((4096, 4096), (4096, 4096)))
    assert plan.kernels == 1
    assert plan.scratch_bytes < 16e6


@pytest.mark.parametrize("width", [0, 5, 600])
@pytest.mark.sampled
def test_statistics_beside_attention_do_not_depend_on_the_values(target, width):
    kernel = kopt.compile(SCORES >> ((SOFTMAX >> WEIGHTED) & LOG_SUM_EXP))
    assert_computes(
        kernel,
        lambda q, k, v: (attention(q, k, v), log_sum_exp(q @ k.T)),
        *normal((13, 4), (70, 4), (70, width)),
    )


@pytest.mark.parametrize("widths", [(3, 0), (0, 3), (3, 4)])
@pytest.mark.sampled
@pytest.mark.slow
def test_two_sums_share_their_weights(target, widths):
    kernel = kopt.compile(SOFTMAX >> (I & I) >> (I | ~(I | I) | I) >> (WEIGHTED | WEIGHTED))
    inputs = normal((13, 70), *((70, width) for width in widths))
    assert_computes(kernel, lambda x, v, w: (softmax(x) @ v, softmax(x) @ w), *inputs)


STAGED = "| j:4 | ij0j'"
UNFINISHED = {
    "sum_with_an_addend": (
        (I & ">ij~i | j:4 | ijj'")
        >> "ij-i~ij | j:4 | ij1j'"
        >> f"^ij~ij {STAGED}"
        >> f"ij+ij~ij {STAGED}"
        >> f"+ij~i {STAGED}",
        lambda x, y: (np.exp(x - x.max(1, keepdims=True)) + y).sum(1),
    ),
    "quotient_in_an_exponent": (
        (i("ij*ij~ij") >> (I & "+ij~i | j:4 | ijj'"))
        >> "ij/i~ij | j:4 | ij1j'"
        >> f"^ij~ij {STAGED}"
        >> f"+ij~i {STAGED}",
        lambda x, y: np.exp(x * y / (x * y).sum(1, keepdims=True)).sum(1),
    ),
    "column_maximum": (
        i("ij+ij~ij") >> (I & ">ij~j | j:4 | jj'i") >> "ij-j~ij | j:4 | ij1j'",
        lambda x, y: x + y - (x + y).max(0),
    ),
}


@pytest.mark.parametrize("name", UNFINISHED)
def test_a_staged_reduction_is_finished_before_it_is_read(target, name):
    program, formula = UNFINISHED[name]
    assert_computes(kopt.compile(program), formula, *map(np.abs, normal((5, 19), (5, 19))))

"""`I.reduce` with a `combine` of the user's, at each length that changes its form."""

import numpy as np
import pytest
from snippets import kernel_of
from support import assert_close

import kopt
import kopt.intent.language as I
from kopt import intent


@intent.fn
def moments(a, b):
    """Two identities would give NaN."""
    count, gap = a.count + b.count, b.mean - a.mean
    share = b.count / count
    squares = a.squares + b.squares + gap * gap * a.count * share
    return I.record(count=count, mean=a.mean + gap * share, squares=squares)


@intent.fn
def best(a, b, sign):
    if a[0] == b[0]:
        return a[0], I.minimum(a[1], b[1]), True
    if sign * a[0] > sign * b[0]:
        return a
    return b


@intent.fn
def looked_up(a, b, table):
    return table[I.maximum(a, b)]


def variance(axis, rank):
    shape = ("M", "N") if rank == 2 else ("N",)
    kept = tuple(n for at, n in enumerate(shape) if at not in np.atleast_1d(axis))
    return kernel_of(
        f"x: I.In[I.f32, {shape}], out: I.Out[I.f32, {kept}]",
        f"""
        ones = I.full(x.shape, 1.0, I.f32)
        each = I.record(count=ones, mean=x[...] * 2.0, squares=ones - 1.0)
        total = I.reduce(each, {axis}, I.record(count=0.0, mean=0.0, squares=0.0), moments)
        out[...] = total.squares
        """,
        moments=moments,
    )


@pytest.mark.parametrize(
    ("axis", "shapes"),
    [
        (1, [(3, 0), (70, 1), (5, 127), (3, 128), (67, 545), (0, 200), (2, 2**15 + 77)]),
        (0, [(0, 9), (33, 300), (545, 3)]),
        ((0, 1), [(19, 131)]),
    ],
)
@pytest.mark.sampled
def test_a_variance_by_records(axis, shapes, target):
    kernel, rng = kopt.compile(variance(axis, 2)), np.random.default_rng(0)
    for shape in shapes:
        x = rng.standard_normal(shape, np.float32) + 5
        expected = 4 * (
            (x - x.sum(axis, float, keepdims=True) / max(1, np.prod(np.take(shape, axis)))) ** 2
        ).sum(axis)
        assert_close(kernel(x), expected)
        assert_close(kernel(np.asfortranarray(x)), expected)


@pytest.mark.parametrize(("axis", "shape"), [(0, (9, 40)), (1, (5, 40)), (1, (3, 150))])
def test_tenstorrent_does_not_widen_the_steps(axis, shape):
    x = np.random.default_rng(0).standard_normal(shape, np.float32)
    kernel = kopt.compile(variance(axis, 2), "tenstorrent{interpret}")
    assert_close(kernel(x), 4 * x.var(axis) * shape[axis])


def test_workers_share_one_long_axis(monkeypatch):
    x, kernel = np.random.default_rng(0).random(2**19 + 3, np.float32), variance(0, 1)
    monkeypatch.setenv("KOPT_THREADS", "3")
    shared, alone = (kopt.compile(kernel, "c", form=form) for form in (None, "sequential"))
    assert shared.plan(x).kernels > alone.plan(x).kernels
    assert_close(shared(x), 4 * x.var(dtype=float) * len(x), rtol=1e-5)


@pytest.mark.filterwarnings("ignore:there is no GPU")
@pytest.mark.parametrize("name", ["c", "numpy", "triton"])
def test_branches_and_narrow_parts(name):
    if name == "triton":
        pytest.importorskip("triton")
    kernel = kernel_of(
        "x: I.In[I.i8, ('M', 'N')], at: I.Out[I.index, ('M',)], tied: I.Out[I.bool, ('M',)]",
        """
        positions = I.indices(I.domain(0, x.shape[1])) + I.zeros(x.shape, I.index)
        each = x[...], positions, I.zeros(x.shape, I.bool)
        _, at[:], tied[:] = I.reduce(each, 1, (127, 0, False), best, (-1,))
        """,
        best=best,
    )
    x = np.random.default_rng(0).integers(-100, 100, (9, 171), np.int8)
    compiled = kopt.compile(kernel, name)
    at, tied = compiled(x)
    np.testing.assert_array_equal(at, x.argmin(1))
    np.testing.assert_array_equal(tied, (x == x.min(1, keepdims=True)).sum(1) > 1)
    assert "each commutes" in compiled.mlir


def test_a_combine_that_reads_a_table_goes_step_by_step():
    kernel = kernel_of(
        "x: I.In[I.i32, ('N',)], table: I.In[I.i32, (9,)], out: I.Out[I.i32, ()]",
        "out[()] = I.reduce(x, 0, 0, looked_up, (table,))",
        looked_up=looked_up,
    )
    compiled = kopt.compile(kernel)
    assert compiled(np.int32([3, 7, 2] * 50), np.arange(9, dtype=np.int32)) == 7
    assert "commutes" not in compiled.mlir

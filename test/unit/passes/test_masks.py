"""Tiles that a mask hides are skipped, but only where that changes no result."""

import numpy as np
import pytest
from support import assert_close, normal
from support.kernels import define, stages_of

import kopt

# `q` and `k` are positions, and `length` is read from memory.
MASKS = {
    "causal": "k <= q",
    "window": "(k <= q) & (q - k < 40)",
    "length": "k < length",
    "negated": "not (k > q)",
    "or-ed": "(k < 3) | ((k <= q) & (k > q - 20))",
    "blocks": "k // 48 == q // 48",
    "falling": "k * -2 >= 9 - q",
    "off the diagonal": "k != q",
}
SOFTMAX = """
    @intent.fn
    def weight(score, peak):
        return I.exp(score - I.select(peak == -I.inf, 0.0, peak))

    @intent.fn
    def summarize(keys, values, key_at, queries, query_at, length):
        q, k = query_at[:, None], key_at[None, :]
        seen = {mask}
        s = I.matmul(queries, keys, transpose_rhs=True, acc_dtype=I.f32)
        s = {hide}
        peak = I.reduce.max(s, axis=1)
        p = weight(s, peak[:, None])
        total = I.matmul(p, values, acc_dtype=I.f32)
        return I.record(peak=peak, mass=I.reduce.sum(p, axis=1), total=total)

    @intent.fn
    def combine(a, b):
        peak = I.maximum(a.peak, b.peak)
        u, v = weight(a.peak, peak), weight(b.peak, peak)
        total = a.total * u[:, None] + b.total * v[:, None]
        return I.record(peak=peak, mass=a.mass * u + b.mass * v, total=total)

    @intent.fn
    def nothing(Q, D):
        peak, mass = I.full((Q,), -I.inf, I.f32), I.zeros((Q,), I.f32)
        return I.record(peak=peak, mass=mass, total=I.zeros((Q, D), I.f32))

    @intent.fn
    def finish(summary):
        return summary.total / summary.mass[:, None]
"""
FLAGGED = """
    @intent.fn
    def summarize(keys, values, key_at, queries, query_at, length):
        q, k = query_at[:, None], key_at[None, :]
        seen = {mask}
        s = I.matmul(queries, keys, transpose_rhs=True, acc_dtype=I.f32)
        total = I.matmul({hide}, values, acc_dtype=I.f32)
        return I.record(valid=I.reduce.any(seen, axis=1), total=total)

    @intent.fn
    def combine(a, b):
        return I.record(valid=a.valid | b.valid, total=a.total + b.total)

    @intent.fn
    def nothing(Q, D):
        return I.record(valid=I.full((Q,), False, I.bool), total=I.zeros((Q, D), I.f32))

    @intent.fn
    def finish(summary):
        return I.select(summary.valid[:, None], summary.total / 64.0, -1.0)
"""
KERNEL = """
    @intent.kernel
    def kernel(
        q: I.In[I.f32, ("B", "Q", "D")],
        k: I.In[I.f32, ("B", "K", "D")],
        v: I.In[I.f32, ("B", "K", "D")],
        lengths: I.In[I.index, ("B",)],
        out: I.Out[I.f32, ("B", "Q", "D")],
    ):
        B, Q, D = q.shape
        for b in I.parallel(I.domain(0, B)):
            sources = k[b], v[b], I.indices(I.domain(0, k.shape[1]))
            operands = q[b], I.indices(I.domain(0, Q)), lengths[b]
            out[b] = finish(I.region_fold(sources, 0, summarize, combine, nothing(Q, D), operands))
"""
INPUTS = (*normal((3, 150, 4), (3, 290, 4), (3, 290, 4)), np.array([0, 129, 290]))


def masked(summary, mask, hide):
    return define(summary.format(mask=mask, hide=hide) + KERNEL)


def assert_skips(program, is_skipping, inputs=INPUTS):
    kernel = kopt.compile(program, chunk=32)
    assert_close(kernel(*inputs), kopt.reference.evaluate(program, *inputs, chunk=100))
    assert ("tile.skip %is_dead" in stages_of(program, kernel.target, chunk=32)[-1]) == is_skipping


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.sampled
def test_masks_of_positions(target, mask):
    assert_skips(masked(SOFTMAX, MASKS[mask], "I.select(seen, s, -I.inf)"), True)


@pytest.mark.parametrize(
    ("summary", "hide", "is_skipping"),
    [
        (SOFTMAX, "s + I.cast(I.select(seen, 0.0, -I.inf), I.f32)", True),
        (SOFTMAX, "I.select(not seen, -I.inf, s) * 0.5", True),
        (SOFTMAX, "I.select(seen, s, -1e30)", False),
        (SOFTMAX, "s * I.cast(seen, I.f32)", False),
        (FLAGGED, "s * I.cast(seen, I.f32)", True),
        (FLAGGED, "I.mask(s, seen, 0.0)", True),
        (FLAGGED, "I.mask(s, seen, 0.5)", False),
    ],
    ids=["added", "scaled", "finite", "zero score", "multiplied", "flagged", "nonzero"],
)
@pytest.mark.sampled
def test_ways_to_hide(target, summary, hide, is_skipping):
    assert_skips(masked(summary, MASKS["window"], hide), is_skipping)


@pytest.mark.parametrize(
    "mask",
    [
        "(k <= q) & (I.reduce.sum(keys, axis=1) > 0.0)",
        "(k <= q) | (I.reduce.sum(keys, axis=1) > 0.0)",
        "I.cast(k, I.i8) <= I.cast(q, I.i8)",
    ],
)
def test_masks_that_positions_do_not_bound(mask):
    program = masked(SOFTMAX, mask, "I.select(seen, s, -I.inf)")
    actual = kopt.compile(program, "numpy", chunk=16)(*INPUTS)
    assert_close(actual, kopt.reference.evaluate(program, *INPUTS))


def test_a_skipped_tile_is_not_read(target):
    q, k, v, lengths = *normal((1, 9, 4), (1, 5000, 4), (1, 5000, 4)), np.array([129])
    kernel = kopt.compile(masked(SOFTMAX, MASKS["length"], "I.select(seen, s, -I.inf)"))
    expected = kernel(q, k, v, lengths)
    v[0, 4096:] = np.nan
    assert_close(kernel(q, k, v, lengths), expected, 0, 0)


def test_a_sum_over_whole_tensors_skips_by_each_row_s_length(target):
    program = define("""
        @intent.kernel
        def kernel(
            x: I.In[I.f32, ("B", "Q", "K")],
            lengths: I.In[I.index, ("B",)],
            out: I.Out[I.f32, ("B", "Q")],
        ):
            seen = I.indices(I.domain(0, x.shape[2])) < lengths[:][:, None, None]
            out[:] = I.reduce.sum(I.mask(x[:], seen, 0.0), axis=2)
    """)
    inputs = *normal((3, 2, 9000)), np.array([0, 4500, 9000])
    assert_skips(program, True, inputs)
    lowered = kopt.compile(stages_of(program, target)[-1])
    assert_close(lowered(*inputs), kopt.compile(program)(*inputs), 0, 0)


@pytest.mark.parametrize("keys", [8, 290])
@pytest.mark.parametrize("shift", ["- peak", "+ -peak"])
def test_a_hidden_row_is_nan_where_its_softmax_takes_several_passes(target, keys, shift):
    program = define(f"""
        @intent.kernel
        def kernel(
            x: I.In[I.f32, ("Q", "K")],
            v: I.In[I.f32, ("K", "D")],
            length: I.In[I.index, (1,)],
            out: I.Out[I.f32, ("Q", "D")],
        ):
            s = I.select(I.indices(I.domain(0, x.shape[1])) < length[0], x[:], -I.inf)
            peak = I.reduce.max(s, axis=1)[:, None]
            p = I.exp((s {shift}) * 0.5) * I.cos(I.exp(s {shift}))
            out[:] = I.matmul(p, v[:], acc_dtype=I.f32)
    """)
    kernel, (x, v) = kopt.compile(program), normal((70, keys), (keys, 5))
    assert np.isnan(kernel(x, v, np.array([0]))).all()
    inputs = x, v, np.array([5])
    assert_close(kernel(*inputs), kopt.reference.evaluate(program, *inputs))

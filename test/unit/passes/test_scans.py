"""Scans and folds give one result for every chunk length, form and thread count."""

import numpy as np
import pytest
from support import assert_close, normal
from support.kernels import define

import kopt
from kopt import intent
from kopt.intent import language as I

LENGTHS = (0, 1, 16, 83)


@intent.fn
def compose(earlier, later):
    """Affine maps, which do not commute."""
    return earlier[0] * later[0], earlier[1] * later[0] + later[1]


@intent.fn
def prefixes(a, b):
    one, zero = I.cast(1.0, I.f64), I.cast(0.0, I.f64)
    return I.scan((a, b), axis=0, identity=(one, zero), combine=compose, inclusive=True)


@intent.fn
def summarize(a, b, at):
    gain, offset = prefixes(a, b)
    return I.record(gain=gain[a.shape[0] - 1], offset=offset[a.shape[0] - 1])


@intent.fn
def combine(a, b):
    return I.record(gain=a.gain * b.gain, offset=a.offset * b.gain + b.offset)


@intent.fn
def apply(summary, state):
    return state * summary.gain + summary.offset


@intent.fn
def emit(a, b, at, state):
    gain, offset = prefixes(a, b)
    states = gain * state + offset
    return states, I.transpose(states) + I.cast(at, I.f64)


@intent.fn
def unchanged(width):
    return I.record(gain=I.full((width,), 1.0, I.f64), offset=I.zeros((width,), I.f64))


@intent.fn
def recur(a, b, start):
    """The states, their transpose plus their positions, and the last state."""
    sources, identity = (a, b, I.indices(I.domain(0, a.shape[0]))), unchanged(a.shape[1])
    outputs, last = I.region_scan(sources, 0, summarize, combine, identity, start, apply, emit)
    return outputs[0], outputs[1], last


@intent.fn
def fold(a, b, start):
    sources, identity = (a, b, I.indices(I.domain(0, a.shape[0]))), unchanged(a.shape[1])
    return apply(I.region_fold(sources, 0, summarize, combine, identity), start)


def recurrence(a, b, state):
    states = np.empty_like(b)
    for at in range(len(a)):
        state = states[at] = a[at] * state + b[at]
    return states, states.T + np.arange(len(a)), state


def scanning(body):
    lines = "".join(f"\n            {line.strip()}" for line in body.split(";"))
    return define(
        f"""
        @intent.kernel
        def kernel(
            a: I.In[I.f64, ("T", "C")],
            x: I.InOut[I.f64, ("T", "C")],
            y: I.InOut[I.f64, ("C", "T")],
            s: I.InOut[I.f64, ("C",)],
        ):{lines}
        """,
        recur=recur,
        fold=fold,
        prefixes=prefixes,
        compose=compose,
    )


def _after_the_last_state(a, x, y, s):
    states, _, last = recurrence(a, x, s)
    return states - last, y, states.sum(0)


def _twice(a, x, y, s):
    return recurrence(a, *recurrence(a, x, s)[::2])


def _backwards(a, x, y, s):
    states = recurrence(a[::-1], x[::-1], 0 * s)[0]
    return np.concatenate([0 * states[:1], states[:-1]])[::-1], y, s


CASES = {
    "straight to stores": (
        "x[:], y[:], s[:] = recur(a[:], x[:], s[:])",
        lambda a, x, y, s: recurrence(a, x, s),
    ),
    "through maps": (
        "h, g, last = recur(a[:], I.transpose(y[:]) * 2.0, s[:]); s[:] = last; "
        "x[:] = h * x[:] + I.transpose(g)",
        lambda a, x, y, s: (lambda h, g, last: (h * x + g.T, y, last))(*recurrence(a, y.T * 2, s)),
    ),
    "needed whole": (
        "h, g, last = recur(a[:], x[:], s[:]); x[:] = h - last; s[:] = I.reduce.sum(h, axis=0)",
        _after_the_last_state,
    ),
    "in a loop": ("for step in range(2): x[:], y[:], s[:] = recur(a[:], x[:], s[:])", _twice),
    "in a parallel loop": (
        "for c in I.parallel(I.domain(0, a.shape[1])): y[c] = prefixes(a[:, c], x[:, c])[1]",
        lambda a, x, y, s: (x, recurrence(a, x, 0 * s)[0].T, s),
    ),
    "fold": ("s[:] = fold(a[:], x[:], s[:])", lambda a, x, y, s: (x, y, recurrence(a, x, s)[2])),
    "reversed and exclusive": (
        "ends = I.cast(1.0, I.f64), I.cast(0.0, I.f64); "
        "x[:] = I.scan((a[:], x[:]), 0, ends, compose, inclusive=False, reverse=True)[1]",
        _backwards,
    ),
    "along both axes": (
        "x[:] = I.cumsum(I.cummax(x[:], axis=0), axis=1)",
        lambda a, x, y, s: (np.maximum.accumulate(x).cumsum(1), y, s),
    ),
}


def inputs_of(length):
    a, x, y, s = normal((length, 3), (length, 3), (3, length), (3,), dtype=np.float64)
    return np.sign(a) * 0.95 + a / 50, x, y, s


def assert_scans(kernel, formula):
    for length in LENGTHS:
        a, *updated = inputs_of(length)
        kernel(a, *updated)
        assert_close(tuple(updated), formula(*inputs_of(length)), 1e-11, 1e-11)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.sampled
def test_the_reference_agrees_with_numpy(case):
    body, formula = CASES[case]
    for length in LENGTHS:
        actual = kopt.reference.evaluate(scanning(body), *inputs_of(length))
        assert_close(actual, formula(*inputs_of(length)), 1e-11, 1e-11)


@pytest.mark.parametrize(("target", "form"), [("numpy", "sequential"), ("c", "parallel")])
@pytest.mark.parametrize("case", CASES)
@pytest.mark.sampled
def test_what_surrounds_a_scan(target, monkeypatch, case, form):
    monkeypatch.setenv("KOPT_THREADS", "3")
    body, formula = CASES[case]
    assert_scans(kopt.compile(scanning(body), target, chunk=5, form=form), formula)


@pytest.mark.parametrize("form", ["sequential", "parallel"])
@pytest.mark.parametrize("chunk", [1, 16, 64, 1000, 2**48])
@pytest.mark.sampled
def test_chunks_and_threads(target, monkeypatch, chunk, form):
    body, formula = CASES["in a parallel loop"]
    kernel = kopt.compile(scanning(body), chunk=chunk, form=form)
    for threads in "125":
        monkeypatch.setenv("KOPT_THREADS", threads)
        assert_scans(kernel, formula)


@pytest.mark.parametrize("form", ["sequential", "parallel"])
def test_the_last_state_may_size_a_window_before_the_outputs_are_stored(form):
    @intent.fn
    def count(x):
        return I.reduce.sum(x, axis=0)

    @intent.fn
    def add(a, b):
        return a + b

    @intent.fn
    def counts(x, before):
        return I.cumsum(x, axis=0) + before

    @intent.kernel
    def kernel(x: I.In[I.index, ("T",)], y: I.Out[I.index, ("T",)], z: I.InOut[I.index, ("T",)]):
        zero = I.cast(0, I.index)
        sums, total = I.region_scan(x[:], 0, count, add, zero, zero, add, counts)
        z[0:total] = I.indices(I.domain(0, total)) + 1
        y[:] = sums

    x, z = np.array([1, 0, 1, 1, 0]), np.zeros(5, np.int64)
    assert kopt.compile(kernel, "numpy", chunk=2, form=form)(x, z).tolist() == [1, 1, 2, 3, 3]
    assert z.tolist() == [1, 2, 3, 0, 0]


@intent.fn
def memorise(q, k, v, at):
    return I.matmul(k, v, transpose_lhs=True, acc_dtype=I.f32)


@intent.fn
def added(a, b):
    return a + b


@intent.fn
def recall(q, k, v, at, memory):
    recent = I.mask(I.matmul(q, k, transpose_rhs=True, acc_dtype=I.f32), at[:, None] >= at, 0.0)
    return I.matmul(q, memory, acc_dtype=I.f32) + I.matmul(recent, v, acc_dtype=I.f32)


HEADS = ("H", "T", "D")


@intent.kernel
def linear_attention(
    q: I.In[I.f16, HEADS], k: I.In[I.f16, HEADS], v: I.In[I.f16, HEADS], out: I.Out[I.f16, HEADS]
):
    H, T, D = q.shape
    blank, at = I.zeros((D, D), I.f32), I.indices(I.domain(0, T))
    for h in I.parallel(I.domain(0, H)):
        sources = I.cast(q[h], I.f32), I.exp(I.cast(k[h], I.f32)), I.cast(v[h], I.f32), at
        values, _ = I.region_scan(sources, 0, memorise, added, blank, blank, added, recall)
        out[h] = I.cast(values, I.f16)


@pytest.mark.parametrize(("heads", "kernels"), [(4, 1), (1, 2)])
def test_linear_attention_needs_no_scratch_that_grows(monkeypatch, heads, kernels):
    """With fewer heads than workers, one kernel summarises and another emits."""
    monkeypatch.setenv("KOPT_THREADS", "4")
    kernel = kopt.compile(linear_attention, "c")
    short, long = (kernel.plan(*[np.empty((heads, n, 64), np.float16)] * 3) for n in (4096, 40960))
    assert short.kernels == kernels
    assert short == long


def test_a_fold_over_a_transposed_source(target):
    @intent.fn
    def total(part):
        return I.reduce.sum(part, axis=0)

    @intent.kernel
    def kernel(x: I.In[I.f32, ("M", "N")], out: I.Out[I.f32, ("M",)]):
        out[:] = I.region_fold(I.transpose(x[:]), 0, total, added, I.zeros(out.shape, I.f32))

    (x,) = normal((5, 70))
    assert_close(kopt.compile(kernel)(x), x.sum(1))


def test_a_fold_of_one_slice_still_starts_from_its_identity(target):
    kernel = define("""
        @intent.fn
        def larger(a, b):
            return I.maximum(a, b)

        @intent.fn
        def largest(x):
            return I.reduce.max(x, axis=1)

        @intent.kernel
        def kernel(x: I.In[I.f32, ("M", 5)], y: I.Out[I.f32, ("M",)]):
            zeros = I.zeros((x.shape[0],), I.f32)
            y[:] = I.region_fold(x[:, :], axis=1, summarize=largest, combine=larger, identity=zeros)
    """)
    x = np.float32([[-3] * 5, [2] * 5])
    assert kopt.compile(kernel)(x).tolist() == [0, 2]

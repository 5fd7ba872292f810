"""Intent's loops, branches, stores, folds and scans, against finite differences."""

import textwrap

import numpy as np
import pytest
from fuzz.generators.random_derivatives import Derivative
from support.kernels import define

import kopt

_HEADER = """\
T = I.f64

@intent.fn
def then(a, b):
    return a[0] * b[0], a[1] * b[0] + b[1]

@intent.fn
def moments(a, b):
    share = b[0] / I.maximum(a[0] + b[0], 1.0)
    gap = b[1] - a[1]
    return a[0] + b[0], a[1] + gap * share, a[2] + b[2] + gap * gap * a[0] * share

@intent.fn
def added(a, b):
    return a + b

@intent.fn
def outer_sum(keys, values):
    return I.matmul(keys, values, transpose_lhs=True, acc_dtype=T)

@intent.fn
def recalled(keys, values, state):
    return I.tanh(I.matmul(keys, state, acc_dtype=T) * 0.1) + values

@intent.fn
def peak_and_mass(part):
    peak = I.reduce.max(part, axis=0)
    return peak, I.reduce.sum(I.exp(part - peak), axis=0)

@intent.fn
def rescaled(a, b):
    peak = I.maximum(a[0], b[0])
    return peak, a[1] * I.exp(a[0] - peak) + b[1] * I.exp(b[0] - peak)

@intent.kernel
def kernel(
    x: I.In[T, ("N", "D")],
    y: I.In[T, ("N", "D")],
    w: I.In[T, ("D", "D")],
    gain: T,
    ids: I.In[I.index, ("N",)],
    acc: I.InOut[T, ("N", "D")],
    out: I.Out[T, ("N", "D")],
):
    N, D = x.shape
    rows, columns = I.domain(0, N), I.domain(0, D)
    out[:] = 0.0
"""
PROGRAMS = {
    "a recurrent net": """
        h = I.zeros((D,), T)
        for t in rows:
            h = I.tanh(I.matvec(w[:], h, acc_dtype=T) * gain + x[t])
            out[t] = h""",
    "a recurrent net that reads its output": """
        out[0] = x[0]
        for t in range(1, N):
            out[t] = I.tanh(I.matvec(w[:], out[t - 1], acc_dtype=T) * gain + x[t])""",
    "the delta rule": """
        state = I.zeros((D, D), T)
        for t in rows:
            error = y[t] - I.vecmat(x[t], state, acc_dtype=T)
            state = state * gain + I.outer(x[t], error) * 0.1
            out[t] = I.vecmat(acc[t], state, acc_dtype=T)""",
    "soft time warping": """
        for i in range(1, N):
            for j in range(1, D):
                best = I.exp(-acc[i - 1, j]) + I.exp(-acc[i, j - 1]) + I.exp(-acc[i - 1, j - 1])
                acc[i, j] = (x[i, j] - y[i, j]) * (x[i, j] - y[i, j]) - I.log(best) * 0.5""",
    "Newton's method until it settles": """
        for i in I.parallel(rows):
            goal = x[i, 0] * x[i, 0] + 1.0
            root = goal + 1.0
            while I.abs(root * root - goal) > 1e-13:
                root = (root + goal / root) * 0.5
            out[i] = y[i] * root""",
    "break and continue": """
        total = gain
        for i in rows:
            if x[i, 0] < -0.5:
                continue
            total = total * 0.5 + I.sin(x[i, 1] * total)
            out[i, 0] = total
            if i > 5 and x[i, 2] > 0.5:
                break""",
    "rows that share a weight": """
        for i in I.parallel(rows):
            if x[i, 0] > 0.0:
                out[i] = I.matvec(w[:], x[i], acc_dtype=T) * gain
            else:
                out[i] = y[i] * y[0] * w[1]""",
    "a stencil in parallel loops": """
        for i, j in I.parallel((I.domain(1, N - 1), columns)):
            out[i, j] = x[i - 1, j] * x[i + 1, j] * w[j, j] + gain * y[i, 0]""",
    "rows that are looked up": """
        for i in I.parallel(rows):
            out[i] = x[ids[i]] * y[i] + I.reduce.sum(y[ids[0:3], :], axis=0)""",
    "overwritten outputs": """
        for i in rows:
            out[ids[i]] = x[i] * y[i]
            acc[0] = x[i]""",
    "atomic sums": """
        for i in I.parallel(rows):
            I.scatter_reduce(out, (ids[i], 0), x[i, 1] * gain, I.add)""",
    "segments that meet nowhere": """
        for s in I.parallel(I.domain(0, 2)):
            for t in range(s * (N // 2) + 1, (s + 1) * (N // 2)):
                acc[t] = I.sin(acc[t - 1]) * x[t]""",
    "a bias by distance": """
        for i, j in I.parallel((I.domain(0, N - D), columns)):
            out[i, j] = x[i, j] * y[i + j, 0]""",
    "a search that overwrites what a loop has read": """
        for i in rows:
            out[i] = I.sin(acc[i]) * x[i]
        for i in rows:
            acc[i] = y[i]
            if i > 3:
                break""",
    "a guard on single weights": """
        at = I.indices(rows)
        s = I.matmul(x[:], y[:], transpose_rhs=True, acc_dtype=T)
        p = I.exp(I.select(at <= at[:, None], s, -I.inf))
        shares = I.select(p > 0.0, p / (acc[:, 0] + 3.0)[:, None], 0.01)
        out[:] = I.matmul(shares, y[:], acc_dtype=T)""",
    "a gate that is shut": """
        gate = I.sigmoid(acc[:, 0] - 900.0 * I.cast(ids[:] % 2, T))
        s = I.matmul(x[:], y[:], transpose_rhs=True, acc_dtype=T)
        out[:] = I.matmul(s * gate[:, None], y[:], acc_dtype=T)""",
    "some rows and one element of a softmax": """
        s = I.matmul(x[:], y[:], transpose_rhs=True, acc_dtype=T)
        w1 = I.exp(s - I.reduce.max(s, axis=1)[:, None])
        p = w1 / I.reduce.sum(w1, axis=1)[:, None]
        out[0:3] = I.matmul(p[I.indices(I.domain(0, 3)), :], y[:], acc_dtype=T)
        acc[:, 0] = (s * s)[I.indices(rows), ids[:]]""",
    "a stack": """
        top = I.cast(0, I.index)
        for i in rows:
            if ids[i] % 3 == 0 and top > 0:
                top = top - 1
                out[i] = acc[top] * x[i]
            else:
                acc[top] = I.cos(acc[top]) + y[i]
                top = top + 1""",
    "a triangular solve": """
        for j in range(D):
            known = I.matvec(acc[:, :j], w[j, :j], acc_dtype=T)
            acc[:, j] = (acc[:, j] - known * 0.3) / (w[j, j] + 3.0)""",
    "a scan of affine maps": """
        unchanged = I.cast(1.0, T), I.cast(0.0, T)
        out[:] = I.scan((x[:], y[:]), 0, unchanged, then, inclusive=True)[1]""",
    "running sums and maxima": """
        out[:] = I.cumsum(x[:] * y[:], axis=0, reverse=True) * I.cummax(y[:], axis=1)""",
    "Welford's variance": """
        zero = I.cast(0.0, T)
        parts = I.full((N, D), 1.0, T), x[:], I.zeros((N, D), T)
        count, mean, spread = I.reduce(parts, 1, (zero, zero, zero), moments)
        out[:] = (x[:] - mean[:, None]) * I.rsqrt(spread / count + 1.0)[:, None]""",
    "an online softmax": """
        start = I.full((D,), -I.inf, T), I.zeros((D,), T)
        peak, mass = I.region_fold(x[:] * gain, 0, peak_and_mass, rescaled, start)
        out[0] = peak + I.log(mass)""",
    "a scan with a matrix for a state": """
        blank = I.zeros((D, D), T)
        _, last = I.region_scan((x[:], y[:]), 0, outer_sum, added, blank, w[:], added, recalled)
        out[:] = I.matmul(y[:], last, acc_dtype=T)""",
    "the greatest few": """
        values, _ = I.topk(x[:] * y[:], 2)
        out[:, 0:2] = values * gain""",
    "a guarded gather": """
        at = I.indices(rows) * 2 - 3
        out[:, 0] = I.gather(x[:, 1], (at,), (at >= 0) & (at < N), gain) * y[:, 0]""",
    "convolution and pooling": """
        image = I.reshape(x[0:6, 0:4], (1, 1, 6, 4))
        edges = I.conv2d(image, I.reshape(w[0:3, 0:3], (1, 1, 3, 3)), padding=1, acc_dtype=T)
        out[0:3, 0:2] = I.max_pool2d(edges, 2)[0, 0] + I.avg_pool2d(y[0:7, 0:5], 3, stride=2)""",
}


def _kernel(body):
    return define(_HEADER + textwrap.indent(textwrap.dedent(body), "    "))


def _inputs(rows, width=5):
    rng = np.random.default_rng(rows)
    x, y, acc = rng.uniform(-1, 1, (3, rows, width))
    return x, y, rng.uniform(-1, 1, (width, width)), np.array(0.7), rng.integers(0, rows, rows), acc


def _check(body, rows, target):
    derivative = Derivative(_kernel(body), _inputs(rows))
    for ours, exact in zip(derivative.run(target), derivative.confirmed(), strict=True):
        np.testing.assert_allclose(ours, exact, rtol=1e-9, atol=1e-10)


@pytest.mark.sampled
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_gradient_is_the_slope(name, target):
    _check(PROGRAMS[name], 11, target)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["the delta rule", "a scan of affine maps", "an online softmax"])
def test_past_several_checkpoints(name):
    _check(PROGRAMS[name], 601, "c")


@pytest.mark.slow
def test_the_thread_count_changes_no_bit(monkeypatch):
    derivative, found = Derivative(_kernel(PROGRAMS["rows that share a weight"]), _inputs(3001)), []
    for threads in "137":
        monkeypatch.setenv("KOPT_THREADS", threads)
        found.append(b"".join(each.tobytes() for each in derivative.run("c")))
    assert len(set(found)) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("out[:] = I.i0(x[:])", "i0"),
        ('I.atomic.max(acc, (0, 0), x[0, 0], order="relaxed")', "an atomic op"),
        ('out[0, 0] = I.atomic.add(acc, (0, 0), x[0, 0], order="relaxed")', "an atomic op"),
    ],
)
def test_a_refusal_quotes_the_line(line, cause):
    with pytest.raises(kopt.Error, match=f"cannot differentiate {cause}") as refusal:
        kopt.compile(_kernel(line), "numpy").vjp(*_inputs(4))
    assert line in str(refusal.value)


def test_loops_that_meet_along_a_diagonal_are_both_cut_in_parts():
    derivative = Derivative(_kernel(PROGRAMS["a bias by distance"]), _inputs(11))
    loops = [op.extent for op in derivative.backward.walk() if op.name == "graph.parallel"]
    assert loops == ["parts"]

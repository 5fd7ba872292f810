"""Layers of neural networks, forward and backward."""

import numpy as np
import pytest
from support import assert_close, log_sum_exp, normal, softmax

import kopt
from kopt import intent
from kopt.intent import language as I

pytestmark = pytest.mark.usefixtures("target")


@intent.kernel
def convolutions(
    x: I.In[I.f32, ("C", "H", "W")],
    w: I.In[I.f32, ("F", "C", 3, 3)],
    same: I.Out[I.f32, ("F", "H", "W")],
    strided: I.Out[I.f32, ("F", "P", "Q")],
):
    (F, P, Q), (_, H, W) = strided.shape, x.shape
    total = I.zeros(("F", "H", "W"), I.f32)
    for r in range(3):
        for s in range(3):
            ys, xs = I.indices(I.domain(0, H))[:, None] + r - 1, I.indices(I.domain(0, W)) + s - 1
            patch = I.gather(x, (slice(None), ys, xs), valid=(0 <= ys < H) and (0 <= xs < W))
            total += I.contract(w[:, :, r, s], patch, ((1, 0),), I.f32)
    same[:] = total
    for f in I.parallel(I.domain(0, F)):
        for p, q in I.parallel((I.domain(0, P), I.domain(0, Q))):
            window = x[:, 2 * p : 2 * p + 3, 2 * q : 2 * q + 3]
            strided[f, p, q] = I.reduce.sum(window * w[f], axis=(0, 1, 2))


def test_convolutions():
    x, w = normal((3, 9, 12), (4, 3, 3, 3))
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(x, [(0, 0), (1, 1), (1, 1)]), (3, 3), (1, 2)
    )
    expected = np.einsum("chwrs,fcrs->fhw", windows, w)
    outputs = np.empty((4, 9, 12), np.float32), np.empty((4, 4, 5), np.float32)
    kopt.compile(convolutions)(x, w, *outputs)
    assert_close(outputs, (expected, expected[:, 1:-1:2, 1:-1:2]))


@intent.kernel
def rope(
    x: I.In[I.f32, ("T", "H", "D")],
    paired: I.Out[I.f32, ("T", "H", "D")],
    halved: I.Out[I.f32, ("T", "H", "D")],
):
    T, H, D = x.shape
    half = D // 2
    rates = 100.0 ** (-I.cast(I.indices(I.domain(0, half)), I.f32) / I.cast(half, I.f32))
    angles = I.outer(I.cast(I.indices(I.domain(0, T)), I.f32), rates)[:, None]
    cos, sin, pairs = I.cos(angles), I.sin(angles), I.reshape(x, (T, H, half, 2))
    a, b = pairs[..., 0], pairs[..., 1]
    paired[:] = I.reshape(I.join(a * cos - b * sin, a * sin + b * cos), (T, H, D))
    a, b = x[..., :half], x[..., half : 2 * half]
    halved[..., :half], halved[..., half : 2 * half] = a * cos - b * sin, a * sin + b * cos


def test_rotary_embeddings():
    (x,) = normal((9, 2, 12))
    turns = np.exp(1j * np.arange(9)[:, None, None] * 100.0 ** (-np.arange(6) / 6))
    halves = (x[..., :6] + 1j * x[..., 6:]) * turns
    paired = (x.view(np.complex64) * turns).view(np.float64)
    assert_close(kopt.compile(rope)(x), (paired, np.concatenate([halves.real, halves.imag], -1)))


@intent.kernel
def cross_entropy(
    logits: I.In[I.f16, ("M", "V")],
    labels: I.In[I.i64, ("M",)],
    total: I.InOut[I.f32, ()],
    gradient: I.Out[I.f32, ("M", "V")],
):
    for m in I.parallel(I.domain(0, labels.shape[0])):
        if labels[m] == -100:
            gradient[m] = 0
        else:
            row = I.cast(logits[m], I.f32)
            peak = I.reduce.max(row, axis=0)
            normaliser = peak + I.log(I.reduce.sum(I.exp(row - peak), axis=0))
            I.scatter_reduce(total, (), normaliser - row[labels[m]], I.add)
            gradient[m] = I.exp(row - normaliser)
            gradient[m, labels[m]] -= 1


def test_cross_entropy():
    (logits,), labels = normal((5, 301), dtype=np.float16), np.array([7, -100, 300, 0, 7])
    total, wide, counted = np.zeros((), np.float32), logits.astype(np.float64), labels >= 0
    gradient, hot = (
        kopt.compile(cross_entropy)(logits, labels, total),
        np.arange(301) == labels[:, None],
    )
    assert_close(gradient, (softmax(wide) - hot) * counted[:, None])
    assert_close(total, log_sum_exp(wide)[counted].sum() - wide[hot].sum())


@intent.fn
def row_mean(x):
    return I.reduce.sum(x, axis=-1)[:, None] / I.cast(x.shape[-1], I.f32)


@intent.kernel
def layer_norm_backward(
    x: I.In[I.f32, ("M", "N")],
    gain: I.In[I.f32, ("N",)],
    dy: I.In[I.f32, ("M", "N")],
    dx: I.Out[I.f32, ("M", "N")],
    dgain: I.Out[I.f32, ("N",)],
):
    centred = x - row_mean(x)
    factor = I.rsqrt(row_mean(centred**2) + 1e-5)
    unit, scaled = centred * factor, dy * gain
    dx[:] = (scaled - row_mean(scaled) - unit * row_mean(scaled * unit)) * factor
    dgain[:] = I.reduce.sum(dy * unit, axis=0)


def test_layer_norm_backward():
    x, gain, dy = normal((37, 130), 130, (37, 130))
    spread = np.sqrt(x.var(1, keepdims=True) + 1e-5)
    unit, g = (x - x.mean(1, keepdims=True)) / spread, dy * gain
    dx = (g - g.mean(1, keepdims=True) - unit * (g * unit).mean(1, keepdims=True)) / spread
    assert_close(kopt.compile(layer_norm_backward)(x, gain, dy), (dx, (dy * unit).sum(0)))


@intent.fn
def normalised(scores):
    weights = I.exp(scores - I.reduce.max(scores, axis=-1)[..., None])
    return weights / I.reduce.sum(weights, axis=-1)[..., None]


@intent.kernel
def attention_backward(
    x: I.In[I.f32, (4, "H", "T", "D")], gradients: I.Out[I.f32, (3, "H", "T", "D")]
):
    t = I.indices(I.domain(0, x.shape[2]))
    for h in I.parallel(I.domain(0, x.shape[1])):
        q, k, v, do = x[0, h], x[1, h], x[2, h], x[3, h]
        p = normalised(
            I.mask(I.matmul(q, k, acc_dtype=I.f32, transpose_rhs=True), t[:, None] >= t, -I.inf)
        )
        dp = I.matmul(do, v, acc_dtype=I.f32, transpose_rhs=True)
        ds = p * (dp - I.reduce.sum(p * dp, axis=1)[:, None])
        gradients[0, h] = I.matmul(ds, k, acc_dtype=I.f32)
        gradients[1, h] = I.matmul(ds, q, acc_dtype=I.f32, transpose_lhs=True)
        gradients[2, h] = I.matmul(p, do, acc_dtype=I.f32, transpose_lhs=True)


@pytest.mark.slow
def test_causal_attention_backward():
    (x,) = normal((4, 2, 150, 8))
    q, k, v, do = x.astype(np.float64)
    p, dp = softmax(np.where(np.tri(150), q @ k.swapaxes(1, 2), -np.inf)), do @ v.swapaxes(1, 2)
    ds = p * (dp - (p * dp).sum(-1, keepdims=True))
    expected = np.array([ds @ k, ds.swapaxes(1, 2) @ q, p.swapaxes(1, 2) @ do])
    assert_close(kopt.compile(attention_backward)(x), expected)


@intent.kernel
def experts(
    x: I.In[I.f32, ("T", "D")],
    router: I.In[I.f32, ("D", "E")],
    weights: I.In[I.f32, ("E", "D", "F")],
    y: I.Out[I.f32, ("T", "F")],
):
    T, E = x.shape[0], router.shape[1]
    gate, choice = I.arg_reduce.max(normalised(I.matmul(x, router, acc_dtype=I.f32)), 1)
    offsets, order = I.buffer((E + 1,), I.i32, 0), I.buffer((T,), I.index)
    offsets[1:] = I.cumsum(I.histogram(choice, E, True, I.i32), axis=0)
    cursors = I.buffer((E,), I.i32, init=offsets[:E])
    for t in I.parallel(I.domain(0, T)):
        I.store(order, I.atomic.add(cursors, choice[t], 1, "relaxed"), t)
    groups = I.ragged(I.domain(0, E), I.domain(0, T), offsets, order)
    for e in I.parallel(groups.outer):
        tokens = I.members(groups[e])
        y[tokens] = I.matmul(x[tokens], weights[e], acc_dtype=I.f32) * gate[tokens, None]


def test_mixture_of_experts():
    x, router, weights = normal((21, 6), (6, 9), (9, 6, 5))
    gates = softmax(x @ router)
    expected = np.einsum("td,tdf,t->tf", x, weights[gates.argmax(1)], gates.max(1))
    assert_close(kopt.compile(experts)(x, router, weights), expected)


@intent.fn
def attend(k, v, q):
    scores = I.matvec(k, q, acc_dtype=I.f32)
    peak = I.reduce.max(scores, axis=0)
    p = I.exp(scores - peak)
    return I.record(peak=peak, mass=I.reduce.sum(p, axis=0), sum=I.vecmat(p, v, acc_dtype=I.f32))


@intent.fn
def merge(a, b):
    peak = I.maximum(a.peak, b.peak)
    ours, theirs = I.exp(a.peak - peak), I.exp(b.peak - peak)
    return I.record(
        peak=peak, mass=a.mass * ours + b.mass * theirs, sum=a.sum * ours + b.sum * theirs
    )


@intent.kernel
def paged_decode(
    q: I.In[I.f32, ("B", "D")],
    cache: I.In[I.f32, (2, "P", "S", "D")],
    pages: I.In[I.i32, ("B", "L")],
    lengths: I.In[I.index, ("B",)],
    out: I.Out[I.f32, (2, "B", "D")],
):
    S = cache.shape[2]
    nothing = I.record(peak=I.cast(-1e30, I.f32), mass=I.cast(0, I.f32), sum=I.zeros(("D",), I.f32))
    for b in I.parallel(I.domain(0, q.shape[0])):
        t = I.indices(I.domain(0, lengths[b]))
        page = pages[b, t // S]
        sources = cache[0, page, t % S], cache[1, page, t % S]
        folded = I.region_fold(sources, 0, attend, merge, nothing, operands=(q[b],))
        looped = nothing
        for n in range((lengths[b] + S - 1) // S):
            used = I.domain(0, I.minimum(S, lengths[b] - n * S))
            looped = merge(
                looped, attend(cache[0, pages[b, n], used], cache[1, pages[b, n], used], q[b])
            )
        out[0, b], out[1, b] = folded.sum / folded.mass, looped.sum / looped.mass


def test_paged_decoding():
    q, cache = normal((3, 8), (2, 9, 40, 8))
    pages, lengths = np.int32([[4, -1, -1], [8, 0, 3], [1, 2, -1]]), np.array([1, 107, 80])
    rows = [cache[:, p].reshape(2, -1, 8)[:, :n] for p, n in zip(pages, lengths, strict=True)]
    expected = [softmax(k @ query) @ v for query, (k, v) in zip(q, rows, strict=True)]
    assert_close(kopt.compile(paged_decode)(q, cache, pages, lengths), np.array([expected] * 2))


@intent.fn
def chain(earlier, later):
    return earlier[0] * later[0], earlier[1] * later[0] + later[1]


@intent.fn
def summarize(decay, drive, c):
    decays, states = I.scan((decay, drive), 0, (1, 0), chain, inclusive=True)
    return decays[-1], states[-1]


@intent.fn
def advance(summary, state):
    return summary[0] * state + summary[1]


@intent.fn
def read_out(decay, drive, c, state):
    decays, states = I.scan((decay, drive), 0, (1, 0), chain, inclusive=True)
    return I.matvec(states + decays * state, c, acc_dtype=I.f32)


@intent.kernel
def selective_scan(
    x: I.In[I.f32, ("T", "D")],
    a: I.In[I.f32, ("D", "N")],
    b: I.In[I.f32, ("T", "N")],
    c: I.In[I.f32, ("T", "N")],
    state: I.InOut[I.f32, ("D", "N")],
    y: I.Out[I.f32, (2, "T", "D")],
):
    step = I.sigmoid(x)[:, :, None]
    decay, drive = I.exp(-step * I.abs(a)), step * x[:, :, None] * b[:, None]
    h = state[:]
    for t in range(x.shape[0]):
        h = decay[t] * h + drive[t]
        y[0, t] = I.reduce.sum(h * c[t], axis=1)
    y[1], state[:] = I.region_scan(
        source=(decay, drive, c),
        axis=0,
        summarize=summarize,
        combine=chain,
        identity=(I.full(a.shape, 1, I.f32), I.zeros(a.shape, I.f32)),
        initial_state=state[:],
        apply=advance,
        emit=read_out,
    )


@pytest.mark.parametrize("form", ["sequential", "parallel"])
@pytest.mark.sampled
@pytest.mark.slow
def test_selective_scan(form):
    x, a, b, c, state = normal((45, 5), (5, 4), (45, 4), (45, 4), (5, 4))
    h, expected = state.astype(np.float64), []
    for t, step in enumerate(1 / (1 + np.exp(-x))):
        h = np.exp(-step[:, None] * abs(a)) * h + np.outer(step * x[t], b[t])
        expected.append(h @ c[t])
    y = kopt.compile(selective_scan, chunk=16, form=form)(x, a, b, c, state)
    assert_close((y, state), (np.array([expected] * 2), h))

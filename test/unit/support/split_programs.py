"""Programs to run on split tensors. A case has a function, and its inputs with their split axes."""

from functools import cache, partial

import torch

import kopt
from kopt import Component as i
from kopt import intent, ops
from kopt.intent import language as I

F = I.f64
Rows, Keys, Values = (I.In[F, shape] for shape in (("M", "D"), ("N", "D"), ("N", "E")))
softmax = (kopt.I & ">ij~i") >> "ij-i~ij" >> "^ij~ij" >> (kopt.I & "+ij~i") >> "ij/i~ij"
scores = i("ik*jk~ijk") >> "+ijk~ij"


@intent.kernel
def sigmoid_attention(
    q: I.In[F, ("H", "T", "D")],
    k: I.In[F, ("H", "T", "D")],
    v: I.In[F, ("H", "T", "E")],
    out: I.Out[F, ("H", "T", "E")],
):
    H, T, _ = q.shape
    at = I.indices(I.domain(0, T))
    for h in I.parallel(I.domain(0, H)):
        logits = I.matmul(q[h], k[h], transpose_rhs=True, acc_dtype=F) - I.log(I.cast(T, F))
        out[h] = I.matmul(I.select(at[:, None] >= at, I.sigmoid(logits), 0.0), v[h], acc_dtype=F)


@intent.kernel
def nearest(x: Rows, y: Keys, distance: I.Out[F, ("M",)], which: I.Out[I.index, ("M",)]):
    gaps = x[:, None, :] - y[None, :, :]
    squares = I.reduce.sum(gaps * gaps, axis=2)
    distance[:] = I.reduce.min(squares, axis=1)
    which[:] = I.cast(I.arg_reduce.min(squares, axis=1)[1], I.index)


@intent.kernel
def nearest_three(x: Rows, y: Keys, distance: I.Out[F, ("M", 3)], which: I.Out[I.index, ("M", 3)]):
    gaps = x[:, None, :] - y[None, :, :]
    values, at = I.topk(-I.reduce.sum(gaps * gaps, axis=2), 3)
    distance[:], which[:] = -values, I.cast(at, I.index)


@intent.kernel
def forces(
    x: I.In[F, ("N", 3)], mass: I.In[F, ("N",)], out: I.Out[F, ("N", 3)], energy: I.Out[F, ()]
):
    gaps = x[None, :, :] - x[:, None, :]
    inverse = I.rsqrt(I.reduce.sum(gaps * gaps, axis=2) + 0.1)
    out[:] = I.reduce.sum(gaps * (mass * inverse * inverse * inverse)[:, :, None], axis=1)
    energy[...] = I.reduce.sum(mass[:, None] * mass * inverse, axis=(0, 1))


@intent.kernel
def forces_by_row(x: I.In[F, ("N", 3)], mass: I.In[F, ("N",)], out: I.Out[F, ("N", 3)]):
    for n in I.parallel(I.domain(0, x.shape[0])):
        gaps = x[:] - x[n]
        inverse = I.rsqrt(I.reduce.sum(gaps * gaps, axis=1) + 0.1)
        pull = I.select(I.indices(I.domain(0, x.shape[0])) == n, 0.0, mass * inverse * inverse)
        out[n] = I.vecmat(pull, gaps, acc_dtype=F)


@intent.kernel
def forgetting_attention(
    q: Keys, k: Keys, v: Values, gate: I.In[F, ("N",)], out: I.Out[F, ("N", "E")]
):
    at, decay = I.indices(I.domain(0, q.shape[0])), I.cumsum(-I.softplus(gate), axis=0)
    logits = I.matmul(q, k, transpose_rhs=True, acc_dtype=F) + decay[:, None] - decay
    logits = I.select(at[:, None] >= at, logits, -I.inf)
    weights = I.exp(logits - I.reduce.max(logits, axis=1)[:, None])
    out[:] = I.matmul(weights / I.reduce.sum(weights, axis=1)[:, None], v, acc_dtype=F)


@intent.kernel
def relative_bias(q: Keys, k: Keys, v: Values, table: I.In[F, (9,)], out: I.Out[F, ("N", "E")]):
    at = I.indices(I.domain(0, q.shape[0]))
    bucket = I.minimum(I.maximum(at[:, None] - at + 4, 0), 8)
    logits = I.matmul(q, k, transpose_rhs=True, acc_dtype=F) + table[bucket]
    out[:] = I.matmul(I.exp(logits - I.logsumexp(logits, axis=1)[:, None]), v, acc_dtype=F)


@intent.fn
def _then(first, second):
    return I.record(gain=first.gain * second.gain, bias=first.bias * second.gain + second.bias)


@intent.kernel
def moving_average(x: Keys, rate: I.In[F, ("D",)], out: I.Out[F, ("N", "D")]):
    steps = I.record(gain=I.zeros(x.shape, F) + I.sigmoid(rate), bias=x[:])
    out[:] = I.scan(
        steps, axis=0, identity=I.record(gain=1.0, bias=0.0), combine=_then, inclusive=True
    ).bias


@intent.fn
def _hits(k, at, q):
    s = I.matmul(q, k, transpose_rhs=True, acc_dtype=F)
    last = I.reduce.max(I.select(s > 0.0, at, -1), axis=1)
    score = I.reduce.sum(I.select(at == last[:, None], s, 0.0), axis=1)
    return I.record(last=last, score=score)


@intent.fn
def _later(a, b):
    return I.record(
        last=I.select(b.last >= 0, b.last, a.last), score=I.select(b.last >= 0, b.score, a.score)
    )


@intent.kernel
def last_hit(q: Rows, k: Keys, score: I.Out[F, ("M",)], where: I.Out[I.index, ("M",)]):
    """Its `combine` does not commute."""
    none = I.record(last=I.full(score.shape, -1, I.index), score=I.zeros(score.shape, F))
    sources = k[:], I.indices(I.domain(0, k.shape[0]))
    found = I.region_fold(sources, 0, _hits, _later, none, operands=(q[:],))
    score[:], where[:] = found.score, found.last


@intent.kernel
def cluster_sums(x: Rows, centres: Keys, sums: I.Out[F, ("N", "D")]):
    gaps = x[:, None, :] - centres[None, :, :]
    own = I.arg_reduce.min(I.reduce.sum(gaps * gaps, axis=2), axis=1)[1]
    sums[:] = I.index_add(centres[:], 0, own, x[:])


@intent.kernel
def contrastive(x: Keys, y: Keys, loss: I.Out[F, ()]):
    logits = I.matmul(x, y, transpose_rhs=True, acc_dtype=F)
    both = I.logsumexp(logits, axis=0) + I.logsumexp(logits, axis=1)
    terms = both - 2.0 * I.reduce.sum(x[:] * y[:], axis=1)
    loss[...] = I.reduce.sum(terms, axis=0) / I.cast(x.shape[0], F)


@intent.kernel
def standardize(x: I.InOut[F, ("N", "D")], spread: I.Out[F, ("D",)]):
    centred = x[:] - I.reduce.sum(x[:], axis=0) / I.cast(x.shape[0], F)
    spread[:] = I.sqrt(I.reduce.sum(centred * centred, axis=0) + 1.0)
    x[:] = centred / spread[:]


@intent.kernel
def attention_by_row(q: Keys, k: Keys, v: Values, out: I.Out[F, ("N", "E")]):
    """Sequential loops, and a window of the keys for each query."""
    for n in range(q.shape[0]):
        seen = I.domain(I.maximum(n - 4, 0), n + 1)
        logits = I.matvec(k[seen], q[n], acc_dtype=F) + 0.1 * I.cast(I.indices(seen) - n, F)
        weights = I.exp(logits - I.reduce.max(logits, axis=0))
        out[n] = I.vecmat(weights, v[seen], acc_dtype=F) / I.reduce.sum(weights, axis=0)


@intent.kernel
def cached_decoding(
    q: I.In[F, ("B", "D")],
    k: I.In[F, ("B", "N", "D")],
    v: I.In[F, ("B", "N", "E")],
    lengths: I.In[I.index, ("B",)],
    out: I.Out[F, ("B", "E")],
):
    for b in range(q.shape[0]):
        logits = I.matvec(k[b, : lengths[b]], q[b], acc_dtype=F)
        weights = I.exp(logits - I.logsumexp(logits, axis=0))
        out[b] = I.vecmat(weights, v[b, : lengths[b]], acc_dtype=F)


@intent.kernel
def blocks_of_rows(x: Keys, w: I.In[F, ("D", "E")], out: I.Out[F, ("N", "E")]):
    for block in I.parallel(I.domain(0, (x.shape[0] + 3) // 4)):
        rows = I.domain(4 * block, I.minimum(4 * block + 4, x.shape[0]))
        out[rows] = I.matmul(x[rows], w, acc_dtype=F) * I.cast(I.indices(rows), F)[:, None]


@intent.fn
def _rotated(x, at):
    angles = I.cast(at, F)[:, None] * I.exp(-I.cast(I.indices(I.domain(0, 2)), F))
    first, second, cos, sin = x[:, :2], x[:, 2:], I.cos(angles), I.sin(angles)
    return I.reshape(
        I.join(first * cos - second * sin, first * sin + second * cos), (x.shape[0], 4)
    )


@intent.kernel
def rotary_documents(
    x: I.In[F, ("N", "D")],
    w: I.In[F, (3, "D", 4)],
    ids: I.In[I.i64, ("N",)],
    out: I.Out[F, ("N", 4)],
):
    """Projections, rotary positions and a mask of data, all inside the kernel."""
    at = I.indices(I.domain(0, x.shape[0]))
    q = _rotated(I.matmul(x, w[0], acc_dtype=F), at)
    k = _rotated(I.matmul(x, w[1], acc_dtype=F), at)
    logits = I.select(
        ids[:, None] == ids[:], I.matmul(q, k, transpose_rhs=True, acc_dtype=F), -I.inf
    )
    weights = I.exp(logits - I.logsumexp(logits, axis=1)[:, None])
    out[:] = I.matmul(weights, I.matmul(x, w[2], acc_dtype=F), acc_dtype=F)


@intent.kernel
def sinkhorn_step(x: Rows, y: Keys, out: I.Out[F, ("M", "D")]):
    plan = I.exp(I.matmul(x, y, transpose_rhs=True, acc_dtype=F))
    plan = plan / I.reduce.sum(plan, axis=0)
    out[:] = I.matmul(plan / I.reduce.sum(plan, axis=1)[:, None], y, acc_dtype=F)


@intent.kernel
def covariance(x: Keys, out: I.Out[F, ("D", "D")]):
    centred = x[:] - I.reduce.sum(x[:], axis=0) / I.cast(x.shape[0], F)
    out[:] = I.matmul(centred, centred, transpose_lhs=True, acc_dtype=F)


@intent.kernel
def forces_by_loops(x: I.In[F, ("N", 3)], mass: I.In[F, ("N",)], out: I.Out[F, ("N", 3)]):
    for n in range(x.shape[0]):
        total = I.zeros((3,), F)
        for m in range(x.shape[0]):
            gap = x[m] - x[n]
            total = total + gap * mass[m] / (I.reduce.sum(gap * gap, axis=0) + 0.1)
        out[n] = total


@intent.kernel
def moving_average_by_token(x: Keys, rate: I.In[F, ("D",)], out: I.Out[F, ("N", "D")]):
    average = I.zeros(rate.shape, F)
    for t in range(x.shape[0]):
        average = I.sigmoid(rate) * average + x[t]
        out[t] = average


def _selective_scan(u, delta, rates, into, out_of, skip):
    return ops.selective_scan(
        u, delta, -rates.abs(), into, out_of, skip, delta_softplus=True, return_last_state=True
    )


_compiled = cache(kopt.compile)


def _kernel(program):
    return lambda *inputs: _compiled(program)(*inputs)


def _standardized(x):
    return _compiled(standardize)(own := x.clone()), own


def _rounded(program):
    """Whole numbers tie often."""
    return lambda *inputs: _compiled(program)(*(x + (x.round() - x).detach() for x in inputs))


def _gated_delta_rule(q, k, v, gate, beta, state):
    return ops.gated_delta_rule(q, k * 0.3, v, -gate.abs(), beta.sigmoid(), state)


def cases(n):
    """With `n` tokens. An input is a shape and its split axis."""
    q, k, v = ((2, 4, n, 8), 2), ((2, 2, n, 8), 2), ((2, 2, n, 5), 2)
    rows, keys, values = ((n + 2, 3), 0), ((n, 3), 0), ((n, 5), 0)
    gates, causal = ((2, 2, n), 2), partial(ops.attention, causal=True)

    def whole(*inputs):
        return [(shape, None) for shape, _ in inputs]

    def along(axis, *inputs):
        return [(shape, axis) for shape, _ in inputs]

    return {
        "causal": (causal, [q, k, v]),
        "windowed": (partial(causal, window=5), [q, k, v]),
        "decoding": (ops.attention, [((2, 4, 1, 8), None), k, v]),
        "one split query": (ops.attention, [((2, 4, 1, 8), 2), k, v]),
        "whole keys": (causal, [q, *whole(k, v)]),
        "by batch": (causal, along(0, q, k, v)),
        "by head": (causal, along(1, ((1, 24, n, 8), 1), *[((1, 12, n, 8), 1)] * 2)),
        "dropout": (partial(ops.attention, dropout=0.3, seed=5, softcap=2.0), [q, k, v]),
        "bias and sinks": (
            lambda q, k, v, mask, sinks: ops.attention(q, k, v, mask=mask, sinks=sinks),
            [q, k, v, ((1, 4, n, n), 2), ((4,), None)],
        ),
        "mask by batch": (
            lambda q, k, v, mask: ops.attention(q, k, v, mask=mask),
            along(0, q, k, v, ((2, 1, 1, n), 0)),
        ),
        "sigmoid attention": (_kernel(sigmoid_attention), [((2, n, 4), 1)] * 3),
        "einsum attention": (
            _kernel(scores >> softmax >> "ij*je~ije" >> "+ije~ie"),
            [rows, keys, values],
        ),
        "einsum product": (_kernel(i("ik*kj~ijk") >> "+ijk~ij"), [((3, n), 1), values]),
        "einsum ring": (_kernel(i("ik*kj~ijk") >> "+ijk~ij"), [((7, n), 0), values]),
        "einsum chamfer": (
            _rounded(i("ik-jk~ijk") >> (kopt.I & kopt.I) >> "ijk*ijk~ijk" >> "+ijk~ij" >> "<ij~i"),
            [rows, keys],
        ),
        "kopt.einsum": (partial(kopt.einsum, "id,jd,je->ie"), [rows, keys, values]),
        "nearest": (_kernel(nearest), [rows, keys]),
        "nearest with ties": (_rounded(nearest), [rows, keys]),
        "nearest three": (_kernel(nearest_three), [rows, ((n + 3, 3), 0)]),
        "linear attention": (ops.linear_attention, [k, k, v]),
        "gated delta rule": (_gated_delta_rule, [k, k, v, gates, gates, ((2, 2, 8, 5), None)]),
        "forces": (_kernel(forces), [keys, ((n,), 0)]),
        "forces by row": (_kernel(forces_by_row), [keys, ((n,), 0)]),
        "forgetting attention": (_kernel(forgetting_attention), [keys, keys, values, ((n,), 0)]),
        "relative bias": (_kernel(relative_bias), [keys, keys, values, ((9,), None)]),
        "moving average": (_kernel(moving_average), [keys, ((3,), None)]),
        "last hit": (_kernel(last_hit), [rows, keys]),
        "cluster sums": (_kernel(cluster_sums), [rows, ((4, 3), None)]),
        "contrastive": (_kernel(contrastive), [keys, keys]),
        "attention by row": (_kernel(attention_by_row), [keys, keys, values]),
        "cached decoding": (
            lambda *qkv: _compiled(cached_decoding)(*qkv, torch.tensor([n, 2])),
            [((2, 3), None), ((2, n, 3), 1), ((2, n, 5), 1)],
        ),
        "blocks of rows": (_kernel(blocks_of_rows), [keys, ((3, 5), None)]),
        "rotary documents": (
            lambda x, w, ids: _compiled(rotary_documents)(x, w, (ids > 0).long()),
            [keys, ((3, 3, 4), None), ((n,), 0)],
        ),
        "sinkhorn step": (_kernel(sinkhorn_step), [rows, keys]),
        "einsum sinkhorn": (
            _kernel(
                scores
                >> "^ij~ij"
                >> (kopt.I & "+ij~j")
                >> "ij/j~ij"
                >> (kopt.I & "+ij~i")
                >> "ij/i~ij"
                >> "ij*je~ije"
                >> "+ije~ie"
            ),
            [rows, keys, values],
        ),
        "covariance": (_kernel(covariance), [keys]),
        "einsum covariance": (lambda x: kopt.einsum("ni,nj->ij", x, x), [keys]),
        "einsum contrastive": (
            _kernel(scores >> "^ij~ij" >> "+ij~j" >> "$j~j" >> "+j~."),
            [keys, keys],
        ),
        "forces by loops": (_kernel(forces_by_loops), [keys, ((n,), 0)]),
        "moving average by token": (_kernel(moving_average_by_token), [keys, ((3,), None)]),
        "gated linear attention": (
            lambda q, k, v, gate: ops.gated_linear_attention(q, k, v, -gate.abs()),
            [k, k, v, k],
        ),
        "selective scan": (
            _selective_scan,
            [*[((2, 4, n), 2)] * 2, ((4, 3), None), *[((2, 3, n), 2)] * 2, ((4,), None)],
        ),
        "in place": (_standardized, [keys]),
        "softmax": (partial(ops.softmax, axis=0), [values]),
        "layer norm": (ops.layer_norm, [((3, n), 1), ((n,), 0), ((n,), None)]),
        "linear": (ops.linear, [((2, n, 3), 1), ((4, 3), None), ((4,), None)]),
        "cross-entropy": (
            lambda x, weight, at: ops.linear_cross_entropy(x, weight, (at > 0).long() * 3),
            [((2, n, 3), 1), ((6, 3), None), ((2, n), 1)],
        ),
    }


def normal(shape, seed, dtype=torch.float64):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(dtype)

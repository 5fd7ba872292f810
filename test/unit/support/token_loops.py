"""Recurrences as people write them, each with the same step in torch.

All have the same inputs. `g` is a gate for each token, and `w` one for each row of the state.
"""

from functools import cache
from textwrap import dedent, indent
from types import SimpleNamespace

import numpy as np
import torch

from kopt.intent import language as I
from support.kernels import define

_KERNEL = """
@intent.kernel
def kernel(
    qs: I.In[E, ("H", "N", "K")], ks: I.In[E, ("H", "N", "K")], ps: I.In[E, ("H", "N", "K")],
    vs: I.In[E, ("H", "N", "V")], gs: I.In[T, ("H", "N")], ws: I.In[T, ("H", "N", "K")],
    betas: I.In[T, ("H", "N")], first: I.In[T, ("H", "K", "V")],
    out: I.Out[E, ("H", "N", "V")], last: I.Out[T, ("H", "K", "V")],
):
    H, N, K = qs.shape
    V = vs.shape[2]
    for h in I.parallel(I.domain(0, H)):
        S = {turn}(first[h])
{before}
        for t in {tokens}:
            q, k, p = I.cast(qs[h, t], T), I.cast(ks[h, t], T), I.cast(ps[h, t], T)
            v, g, w, beta = I.cast(vs[h, t], T), gs[h, t], ws[h, t], betas[h, t]
{body}
            out[h, t] = I.cast(o, E)
        last[h] = {turn}(S)
"""
_EYE = "at = I.indices(I.domain(0, K))\neye = I.cast(at[:, None] == at[None, :], T)"


def spelled(body, before="", *, is_turned=False, tokens="range(N)"):
    """A state that `is_turned` has the values' axis first."""
    return _KERNEL.format(
        body=indent(dedent(body).strip("\n"), " " * 12),
        before=indent(before, " " * 8),
        turn="I.transpose" * is_turned,
        tokens=tokens,
    )


@cache
def kernel_of(text, element="f64"):
    return define(text, E=I.dtype(element), T=I.f64 if element == "f64" else I.f32)


def _delta(S, k, v, beta):
    return S + beta * k.outer(v - k @ S)


def _linear(S, x, z):
    z["sum"] = z.get("sum", 0) + x.k * x.k
    S = S + x.k.outer(x.v)
    return S, x.q @ S / (1 + (x.q * x.q) @ z["sum"])


def _reading(update):
    return lambda S, x, _: (S := update(S, x), x.q @ S)


def _convolved(S, x, z):
    k, z["two"], z["one"] = x.k + z.get("one", 0) / 2 + z.get("two", 0) / 4, z.get("one", 0), x.k
    S = x.g * S + k.outer(x.v)
    return S, x.q @ S


def _normed(S, x, _):
    S = _delta(x.g * S, x.k, x.v, x.beta)
    return S, x.q @ S * torch.rsqrt(((x.q @ S) ** 2).sum() + 1)


_READ = "o = I.vecmat(q, S, acc_dtype=T)"
_SUMMED = "o = I.reduce.sum(S * q[:, None], axis=0)"
_TURNED = "o = I.matvec(S, q, acc_dtype=T)"

PUBLISHED = {
    "linear attention": (
        _linear,
        spelled(
            """
            S = S + I.outer(k, v)
            z = z + k * k
            o = I.vecmat(q, S, acc_dtype=T) / (1.0 + I.dot(q * q, z, acc_dtype=T))
            """,
            "z = I.zeros((K,), T)",
        ),
        spelled(
            """
            z += k * k
            S += v[:, None] * k[None, :]
            o = I.reduce.sum(q * S, axis=1) / (I.reduce.sum(z * q * q, axis=0) + 1.0)
            """,
            "z = I.zeros((K,), T)",
            is_turned=True,
        ),
    ),
    "RetNet": (
        _reading(lambda S, x: 0.875 * S + x.k.outer(x.v)),
        spelled(f"S = 0.875 * S + I.outer(k, v)\n{_READ}"),
        spelled(f"S = S - S / 8.0 + v[None, :] * k[:, None]\n{_SUMMED}"),
    ),
    "Mamba-2": (
        _reading(lambda S, x: x.g * S + x.k.outer(x.beta * x.v)),
        spelled(f"S = g * S + I.outer(k, beta * v)\n{_READ}"),
        spelled(f"S = I.outer(v, k) * beta + S * g\n{_TURNED}", is_turned=True),
    ),
    "GLA": (
        _reading(lambda S, x: x.w[:, None] * S + x.k.outer(x.v)),
        spelled(f"S = w[:, None] * S + I.outer(k, v)\n{_READ}"),
        spelled(
            'S = I.einsum("vk,k->vk", S, w, acc_dtype=T) + I.outer(v, k)\n'
            'o = I.einsum("k,vk->v", q, S, acc_dtype=T)',
            is_turned=True,
        ),
    ),
    "RWKV-6": (
        lambda S, x, _: (
            x.w[:, None] * S + x.k.outer(x.v),
            x.q @ (S + (x.p * x.k).outer(x.v)),
        ),
        spelled(
            """
            kv = I.outer(k, v)
            o = I.vecmat(q, S + p[:, None] * kv, acc_dtype=T)
            S = w[:, None] * S + kv
            """
        ),
        spelled(
            """
            o = I.matvec(S, q, acc_dtype=T) + I.reduce.sum(q * p * k, axis=0) * v
            S = S * w + I.outer(v, k)
            """,
            is_turned=True,
        ),
    ),
    "DeltaNet": (
        _reading(lambda S, x: _delta(S, x.k, x.v, x.beta)),
        spelled(f"S = S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))\n{_READ}"),
        spelled(
            "S = I.matmul(eye - beta * I.outer(k, k), S, acc_dtype=T) + beta * I.outer(k, v)\n"
            + _SUMMED,
            _EYE,
        ),
    ),
    "gated DeltaNet": (
        _reading(lambda S, x: _delta(x.g * S, x.k, x.v, x.beta)),
        spelled(
            f"S = g * S\nS = S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))\n{_READ}"
        ),
        spelled(
            "S = I.matmul(S, g * (eye - I.outer(beta * k, k)), acc_dtype=T)\n"
            f"S += I.outer(v, beta * k)\n{_TURNED}",
            _EYE,
            is_turned=True,
        ),
    ),
    "KDA": (
        _reading(lambda S, x: _delta(x.w[:, None] * S, x.k, x.v, x.beta)),
        spelled(
            "S = S * w[:, None]\n"
            f"S = S + I.outer(beta * k, v - I.reduce.sum(k[:, None] * S, axis=0))\n{_READ}"
        ),
        spelled(
            """
            erased = I.outer(I.matvec(S, w * k, acc_dtype=T), k)
            S = S * w[None, :] - beta * erased + beta * I.outer(v, k)
            o = I.matvec(S, q, acc_dtype=T)
            """,
            is_turned=True,
        ),
    ),
    "RWKV-7": (
        _reading(lambda S, x: x.w[:, None] * S - (x.p * x.w).outer(x.p @ S) + x.k.outer(x.v)),
        spelled(
            "S = S * w + I.outer(I.matvec(S, -p, acc_dtype=T), p * w) + I.outer(v, k)\n" + _TURNED,
            is_turned=True,
        ),
        spelled(
            """
            step = I.select(at[:, None] == at[None, :], w[:, None], 0.0) - I.outer(p * w, p)
            S = I.matmul(step, S, acc_dtype=T) + I.outer(k, v)
            o = I.vecmat(q, S, acc_dtype=T)
            """,
            _EYE,
        ),
    ),
    "Mamba-1": (
        _reading(lambda S, x: x.w[:, None] * torch.exp(-x.v * x.v) * S + x.k.outer(x.v)),
        spelled(f"S = I.outer(w, I.exp(-v * v)) * S + I.outer(k, v)\n{_READ}"),
        spelled(
            "S = w * I.exp(I.zeros((V, K), T) - (v * v)[:, None]) * S + v[:, None] * k\n" + _TURNED,
            is_turned=True,
        ),
    ),
}

OTHERS = {
    "two delta steps": (
        _reading(lambda S, x: _delta(_delta(x.g * S, x.k, x.v, x.beta), x.p, 2 * x.v, x.beta)),
        spelled(
            f"""
            S = g * S
            S = S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))
            S = S + I.outer(p, beta * (2.0 * v - I.vecmat(p, S, acc_dtype=T)))
            {_READ}
            """
        ),
    ),
    "a gate after the update": (
        _reading(lambda S, x: x.w[:, None] * _delta(S, x.k, x.v, x.beta)),
        spelled(
            f"S = (S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))) * w[:, None]\n{_READ}"
        ),
    ),
    "resets": (
        _reading(lambda S, x: _delta(x.g * S * (x.beta < 0.8), x.k, x.v, x.beta)),
        spelled(
            "S = I.select(beta < 0.8, g * S, 0.0)\n"
            f"S = S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))\n{_READ}"
        ),
        spelled(
            f"""
            if beta < 0.8:
                S = g * S
            else:
                S = I.zeros((K, V), T)
            S = S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))
            {_READ}
            """
        ),
    ),
    "skipped tokens": (
        _reading(lambda S, x: _delta(x.g * S, x.k, x.v, x.beta) if x.beta > 0.3 else S),
        spelled(
            f"""
            if beta > 0.3:
                S = g * S
                S = S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))
            {_READ}
            """
        ),
    ),
    "a short convolution": (
        _convolved,
        spelled(
            f"""
            S = g * S + I.outer(k + one / 2.0 + two / 4.0, v)
            two = one
            one = k
            {_READ}
            """,
            "one, two = I.zeros((K,), T), I.zeros((K,), T)",
        ),
    ),
    "a norm of the read": (
        _normed,
        spelled(
            f"""
            S = g * S
            S = S + I.outer(k, beta * (v - I.vecmat(k, S, acc_dtype=T)))
            {_READ}
            o = o * I.rsqrt(I.reduce.sum(o * o, axis=0) + 1.0)
            """
        ),
    ),
}
MODELS = PUBLISHED | OTHERS


def inputs_for(tokens, heads=2, rows=5, columns=7, gates=(0.5, 1.0)):
    rng = np.random.default_rng(tokens)
    q, k, p = rng.standard_normal((3, heads, tokens, rows)) / np.sqrt(2 * rows)
    v, first = (rng.standard_normal((heads, n, columns)) for n in (tokens, rows))
    g, w = rng.uniform(*gates, (heads, tokens)), rng.uniform(*gates, (heads, tokens, rows))
    return [q, k, p, v, g, w, rng.uniform(0, 1, (heads, tokens)), first]


def with_hard_gates(inputs):
    """Some of each kind are 0, negative or tiny, alone and side by side."""
    for gates in inputs[4:6]:
        rng = np.random.default_rng(1)
        hard = rng.choice([0.0, -0.7, 1e-30], gates.shape)
        gates[...] = np.where(rng.random(gates.shape) < 0.3, hard, gates)
    return inputs


def by_torch(step, inputs, cotangents=None):
    """The outputs in f64, then with `cotangents` the gradients."""
    leaves = [torch.tensor(np.float64(x), requires_grad=True) for x in inputs]
    outs, lasts = [], []
    for *sequences, state in zip(*leaves, strict=True):
        rows, others = [], {}
        for token in zip(*sequences, strict=True):
            names = dict(zip(("q", "k", "p", "v", "g", "w", "beta"), token, strict=True))
            state, row = step(state, SimpleNamespace(**names), others)
            rows.append(row)
        outs.append(torch.stack(rows) if rows else sequences[3])
        lasts.append(state)
    results = [torch.stack(outs), torch.stack(lasts)]
    if cotangents:
        seeds = [torch.tensor(np.float64(x)) for x in cotangents]
        results += torch.autograd.grad(results, leaves, seeds, materialize_grads=True)
    return tuple(each.detach().numpy() for each in results)

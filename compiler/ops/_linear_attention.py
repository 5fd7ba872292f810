"""Causal linear attention, as a scan whose state is the sum of the keys' outer products."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from typing import Any

from .. import intent
from ..intent import language as I
from ._arguments import accumulator, compiled, shape_and_dtype


@intent.fn
def _added(a: Any, b: Any) -> Any:
    return I.record(pairs=a.pairs + b.pairs, keys=a.keys + b.keys)


def _kernel(T: Any) -> Any:
    A = accumulator(T)

    @intent.fn
    def memorise(q: Any, k: Any, v: Any, at: Any) -> Any:
        pairs = I.matmul(k, v, transpose_lhs=True, acc_dtype=A)
        return I.record(pairs=pairs, keys=I.reduce.sum(k, axis=0))

    @intent.fn
    def recall(q: Any, k: Any, v: Any, at: Any, memory: Any) -> Any:
        recent = I.mask(I.matmul(q, k, transpose_rhs=True, acc_dtype=A), at[:, None] >= at, 0.0)
        values = I.matmul(q, memory.pairs, acc_dtype=A) + I.matmul(recent, v, acc_dtype=A)
        mass = (I.matvec(q, memory.keys, acc_dtype=A) + I.reduce.sum(recent, axis=1))[:, None]
        return I.cast(values / I.select(mass == 0.0, 1.0, mass), T)

    @intent.kernel
    def linear_attention(
        q: I.In[T, ("batch", "heads", "tokens", "depth")],
        k: I.In[T, ("batch", "heads", "tokens", "depth")],
        v: I.In[T, ("batch", "heads", "tokens", "width")],
        out: I.Out[T, ("batch", "heads", "tokens", "width")],
        pairs: I.Out[A, ("batch", "heads", "depth", "width")],
        keys: I.Out[A, ("batch", "heads", "depth")],
    ) -> None:
        B, H, D, E = pairs.shape
        blank = I.record(pairs=I.zeros((D, E), A), keys=I.zeros((D,), A))
        for b, h in I.parallel((I.domain(0, B), I.domain(0, H))):
            sources = (
                I.maximum(I.cast(q[b, h], A), 0.0) + 1.0,
                I.maximum(I.cast(k[b, h], A), 0.0) + 1.0,
                I.cast(v[b, h], A),
                I.indices(I.domain(0, q.shape[2])),
            )
            out[b, h], last = I.region_scan(
                sources, 0, memorise, _added, blank, blank, _added, recall
            )
            pairs[b, h], keys[b, h] = last.pairs, last.keys

    return linear_attention


def linear_attention(q: Any, k: Any, v: Any, *, target: str | None = None) -> tuple[Any, Any, Any]:
    """Causal attention with the weights f(q) . f(k), where f(x) = max(x, 0) + 1, normalised.

    The axes are (batch, heads, tokens, depth). Gives the output, then the sum of f(k)^T v and the
    sum of f(k) over all tokens, both in f32 unless the inputs are f64.
    """
    _, dtype = shape_and_dtype(q, "q", "batch, heads, tokens, depth")
    return compiled(_kernel, dtype, target=target)(q, k, v)


def shapes(q: Any, k: Any, v: Any, **_: Any) -> list[tuple[Any, ...]]:
    batch, heads, _tokens, depth = q.shape
    return [v.shape, (batch, heads, depth, v.shape[3]), (batch, heads, depth)]

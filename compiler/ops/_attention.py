"""Softmax attention, as a fold over the keys."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from numbers import Real
from typing import Any

import numpy as np

from .. import intent
from ..errors import Error, is_positive_integer
from ..intent import language as I
from ._arguments import accumulator, compiled, factor_type, mask_kind, shape_and_dtype
from ._live_blocks import live_blocks


@intent.fn
def _weight(score: Any, peak: Any) -> Any:
    """Where no key is visible the peak is -inf, and subtracting it would give NaN."""
    shifted = score - I.select(peak == -I.inf, 0.0, peak)
    return I.exp2(shifted, approximate=True, flush_to_zero=True)


@intent.fn
def _merge(a: Any, b: Any) -> Any:
    peak = I.maximum(a.peak, b.peak)
    of_a, of_b = _weight(a.peak, peak), _weight(b.peak, peak)
    values = a.values * of_a[:, None] + b.values * of_b[:, None]
    return I.record(peak=peak, mass=a.mass * of_a + b.mass * of_b, values=values)


def _attender(
    T: Any, W: Any, is_causal: bool, has_window: bool, is_padded: bool = False, M: Any = None
) -> Any:
    """A helper that attends from the queries at `query_at` to some keys.

    The weights and the values are multiplied as `W`.
    `keys` has k, v and their positions, and then a mask of (keys, queries) if that has a dtype `M`.
    """
    A, is_boolean = accumulator(T), I.bool == M
    lowest = float(np.finfo(np.float64 if I.f64 == A else np.float32).min)

    @intent.fn
    def score(k: Any, key_at: Any, q: Any, query_at: Any, scale: Any, window: Any) -> Any:
        scores = I.matmul(q, k, transpose_rhs=True, acc_dtype=A) * scale
        if is_causal:
            scores = I.select(key_at <= query_at[:, None], scores, -I.inf)
        if has_window:
            scores = I.select(key_at > query_at[:, None] - window, scores, -I.inf)
        if is_padded:
            scores = I.select(key_at >= 0, scores, -I.inf)
        return scores

    @intent.fn
    def weigh(scores: Any, v: Any) -> Any:
        peak = I.reduce.max(scores, axis=1)
        weights = _weight(scores, peak[:, None])
        values = I.matmul(I.cast(weights, W), I.cast(v, W), acc_dtype=A)
        return I.record(peak=peak, mass=I.reduce.sum(weights, axis=1), values=values)

    @intent.fn
    def plain(k: Any, v: Any, key_at: Any, q: Any, query_at: Any, scale: Any, window: Any) -> Any:
        return weigh(score(k, key_at, q, query_at, scale, window), v)

    @intent.fn
    def masked(
        k: Any, v: Any, key_at: Any, mask: Any, q: Any, query_at: Any, scale: Any, window: Any
    ) -> Any:
        scores = score(k, key_at, q, query_at, scale, window)
        if is_boolean:
            scores = I.select(I.transpose(mask), scores, -I.inf)
        else:  # The lowest float is a common mask, and stays finite in base 2.
            bias = I.cast(I.transpose(mask), A)
            scores = scores + I.select(bias == -I.inf, bias, I.maximum(bias * I.LOG2E, lowest))
        return weigh(scores, v)

    summarize = plain if M is None else masked

    @intent.fn
    def attend(q: Any, keys: Any, query_at: Any, scale: Any, window: Any) -> Any:
        Q, E = q.shape[0], keys[1].shape[1]
        nothing = I.record(
            peak=I.full((Q,), -I.inf, A), mass=I.zeros((Q,), A), values=I.zeros((Q, E), A)
        )
        seen = I.region_fold(keys, 0, summarize, _merge, nothing, (q, query_at, scale, window))
        mass = seen.mass[:, None]
        return I.cast(I.select(mass == 0.0, 0.0, seen.values / mass), T)

    return attend


def _dense(T: Any, W: Any, is_causal: bool, has_window: bool) -> Any:
    A, attend = accumulator(T), _attender(T, W, is_causal, has_window)

    @intent.kernel
    def attention(
        q: I.In[T, ("batch", "heads", "queries", "depth")],
        k: I.In[T, ("batch", "key_heads", "keys", "depth")],
        v: I.In[T, ("batch", "key_heads", "keys", "width")],
        scale: A,
        window: I.index,
        out: I.Out[T, ("batch", "heads", "queries", "width")],
    ) -> None:
        (B, H, Q, _), K = q.shape, k.shape[2]
        key_at, query_at = I.indices(I.domain(0, K)), I.indices(I.domain(K - Q, K))
        for b, h in I.parallel((I.domain(0, B), I.domain(0, H))):
            shared = h // (H // k.shape[1])
            out[b, h] = attend(
                q[b, h], (k[b, shared], v[b, shared], key_at), query_at, scale, window
            )

    return attention


def _decoding(T: Any, W: Any, group: int, has_window: bool) -> Any:
    """One query for each head. The heads that share keys go through them together."""
    A, attend = accumulator(T), _attender(T, W, False, has_window)

    @intent.kernel
    def attention(
        q: I.In[T, ("batch", "heads", 1, "depth")],
        k: I.In[T, ("batch", "key_heads", "keys", "depth")],
        v: I.In[T, ("batch", "key_heads", "keys", "width")],
        scale: A,
        window: I.index,
        out: I.Out[T, ("batch", "heads", 1, "width")],
    ) -> None:
        B, H, K, _ = k.shape
        key_at, query_at = I.indices(I.domain(0, K)), I.full((group,), K - 1, I.index)
        for b, h in I.parallel((I.domain(0, B), I.domain(0, H))):
            heads, keys = I.domain(h * group, (h + 1) * group), (k[b, h], v[b, h], key_at)
            out[b, heads, 0] = attend(q[b, heads, 0], keys, query_at, scale, window)

    return attention


def _masked(
    T: Any, W: Any, queries: int | str, is_causal: bool, has_window: bool, M: Any, rows: int | str
) -> Any:
    A, attend = accumulator(T), _attender(T, W, is_causal, has_window, M=M)

    @intent.kernel
    def attention(
        q: I.In[T, ("batch", "heads", queries, "depth")],
        k: I.In[T, ("batch", "key_heads", "keys", "depth")],
        v: I.In[T, ("batch", "key_heads", "keys", "width")],
        scale: A,
        window: I.index,
        mask: I.In[M, ("mask_batch", "mask_heads", rows, "keys")],
        out: I.Out[T, ("batch", "heads", queries, "width")],
    ) -> None:
        (B, H, Q, _), K = q.shape, k.shape[2]
        key_at, query_at = I.indices(I.domain(0, K)), I.indices(I.domain(K - Q, K))
        for b, h in I.parallel((I.domain(0, B), I.domain(0, H))):
            shared, own = h // (H // k.shape[1]), mask[b % mask.shape[0], h % mask.shape[1]]
            keys = k[b, shared], v[b, shared], key_at, I.transpose(own)
            out[b, h] = attend(q[b, h], keys, query_at, scale, window)

    return attention


def _sparse(T: Any, W: Any, block: int, is_causal: bool, has_window: bool, is_ragged: bool) -> Any:
    A, attend = accumulator(T), _attender(T, W, is_causal, has_window, is_ragged)

    @intent.kernel
    def attention(
        q: I.In[T, ("batch", "heads", "queries", "depth")],
        k: I.In[T, ("batch", "key_heads", "keys", "depth")],
        v: I.In[T, ("batch", "key_heads", "keys", "width")],
        scale: A,
        window: I.index,
        starts: I.In[I.index, ("heads", "rows", 2)],
        columns: I.In[I.index, ("live",)],
        out: I.Out[T, ("batch", "heads", "queries", "width")],
    ) -> None:
        (B, H, Q, _), K = q.shape, k.shape[2]
        for b, h, row in I.parallel((I.domain(0, B), I.domain(0, H), I.domain(0, starts.shape[1]))):
            shared, rows = (
                h // (H // k.shape[1]),
                I.domain(row * block, I.minimum((row + 1) * block, Q)),
            )
            first, stop = starts[h, row, 0] * block, starts[h, row, 1] * block
            if is_ragged:  # A block may be far longer than all the keys.
                stop = I.minimum(stop, first + K)
            listed = I.indices(I.domain(first, stop))
            key_at = columns[listed // block] * block + listed % block
            at, key_at = I.minimum(key_at, K - 1), I.select(key_at < K, key_at, -1)
            keys, values, query_at = k[b, shared, at], v[b, shared, at], I.indices(rows) + (K - Q)
            out[b, h, rows] = attend(q[b, h, rows], (keys, values, key_at), query_at, scale, window)

    return attention


def _read_mask(mask: Any, shape: tuple[int, ...]) -> tuple[Any, Any, bool]:
    """The mask with four axes, its dtype, and whether all queries share it."""
    given, dtype = mask_kind(mask)
    sizes = (*[1] * (4 - len(given)), *given)
    fits = all(ours in (1, theirs) for ours, theirs in zip(sizes, shape, strict=False))
    if not fits or sizes[3:] != shape[3:]:
        raise Error(
            f"mask has shape {given}, but needs (batch, heads, queries, keys) = {shape}, "
            "of which the first three may be 1 or left out"
        )
    return mask if len(given) == 4 else mask.reshape(sizes), dtype, sizes[2] == 1


def attention(
    q: Any,
    k: Any,
    v: Any,
    *,
    scale: float | None = None,
    causal: bool = False,
    window: int | None = None,
    mask: Any = None,
    layout: Any = None,
    block: int | None = None,
    target: str | None = None,
) -> Any:
    """softmax(q k^T * scale) v, on (batch, heads, length, depth). `k` and `v` may have fewer heads.

    The last query is aligned with the last key. `causal` hides the keys after a query, and `window`
    those that lie `window` or more before it. A query that sees no key gives zeros.

    `mask` broadcasts to (batch, heads, queries, keys). A bool one hides the keys where it is False,
    and one of floats is added to the scores.

    `layout` is a 0/1 array of (heads, query blocks, key blocks), for square blocks whose edge is
    `block`. It hides the blocks that are 0, which are never read.
    """
    if window is not None and not is_positive_integer(window):
        raise Error(f"window must be a positive integer or None, not {window!r}")
    if scale is not None and not isinstance(scale, Real):
        raise Error(f"scale must be a number or None, not {scale!r}")
    (batch, heads, count, depth), dtype = shape_and_dtype(q, "q", "batch, heads, queries, depth")
    (_, key_heads, length, _), _ = shape_and_dtype(k, "k", "batch, heads, keys, depth")
    if heads and (not key_heads or heads % key_heads):
        raise Error(f"q has {heads} heads, which is no multiple of the {key_heads} of k")
    factor = max(depth, 1) ** -0.5 if scale is None else float(scale)
    masks = bool(causal), window is not None
    reach = min(int(window or length + count), length + count)
    types = dtype, factor_type(dtype, q, target)
    if mask is not None:
        if layout is not None or block is not None:
            raise Error("attention takes a mask or a layout, not both")
        mask, mask_type, is_shared = _read_mask(mask, (batch, heads, count, length))
        rows = 1 if count == 1 else "queries"
        form = mask_type, 1 if is_shared else rows
        kernel = compiled(_masked, *types, rows, *masks, *form, target=target)
        return kernel(q, k, v, factor * I.LOG2E, reach, mask)
    if layout is None and block is None:
        if count == 1 and heads:
            kernel = compiled(_decoding, *types, heads // key_heads, masks[1], target=target)
        else:
            kernel = compiled(_dense, *types, *masks, target=target)
        return kernel(q, k, v, factor * I.LOG2E, reach)
    edge, table = live_blocks(layout, block, (heads, count, length), bool(causal), reach)
    kernel = compiled(_sparse, *types, edge, *masks, length % edge != 0, target=target)
    return kernel(q, k, v, factor * I.LOG2E, reach, *table)


def shapes(q: Any, k: Any, v: Any, **_: Any) -> list[tuple[Any, ...]]:
    return [(*q.shape[:3], v.shape[3])]

"""Softmax attention, as its naive formula."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from math import inf
from typing import Any, NamedTuple

import numpy as np

from .. import intent
from ..errors import Error, is_positive_integer
from ..intent import language as I
from ._arguments import (
    ABSENT,
    accumulator,
    compiled,
    factor_type,
    float_kind,
    is_split,
    mask_kind,
    scalar_kind,
    shape_and_dtype,
)
from ._dropout import is_kept, read_dropout
from ._live_blocks import live_blocks


class Form(NamedTuple):
    """What is compiled in."""

    T: Any
    W: Any
    """The weights and the values are multiplied as this."""
    group: int
    """How many heads share their keys."""
    queries: int | str
    is_causal: bool
    has_window: bool
    Scale: Any
    """The dtype of a scale that is an array, or None."""
    Cap: Any
    """The dtype of the soft cap, or None."""
    Sink: Any
    has_dropout: bool


def formula(form: Form) -> tuple[Any, Any]:
    """The scores of (heads, queries, keys), and from those the result."""
    T, W, _, _, is_causal, has_window, _, Cap, Sink, has_dropout = form
    A, has_cap, has_sinks = accumulator(T), Cap is not None, Sink is not None
    lowest = float(np.finfo(np.float64 if I.f64 == A else np.float32).min)

    @intent.fn
    def score(q: Any, k: Any, query_at: Any, key_at: Any, scale: Any, window: Any, cap: Any) -> Any:
        scores = I.matmul(q, k, transpose_rhs=True, acc_dtype=A)
        if has_cap:
            scores = I.tanh(scores * (I.cast(scale, A) / I.cast(cap, A))) * I.cast(cap, A)
        else:
            scores = scores * I.cast(scale, A)
        if is_causal:
            scores = I.select(key_at <= query_at[:, None], scores, -I.inf)
        if has_window:
            scores = I.select(key_at > query_at[:, None] - window, scores, -I.inf)
        return scores

    @intent.fn
    def attend(scores: Any, v: Any, sinks: Any, heads: Any, dropout: Any, pairs: Any) -> Any:
        # With a finite shift, a row of -inf weighs nothing. Any other row weighs 1 or more.
        shift = I.maximum(I.reduce.max(scores, axis=2), lowest)
        if has_sinks:
            sinks = I.cast(sinks[heads], A)[:, None]
            shift = I.maximum(shift, sinks)
        (seed, threshold, gain), (rows, columns) = dropout, pairs
        weights = kept = I.exp(scores - shift[..., None])
        if has_dropout:
            kept = weights * I.cast(is_kept(seed, threshold, rows, columns), A)
        values = I.matmul(I.cast(kept, W), I.cast(v, W), acc_dtype=A)
        mass = I.reduce.sum(weights, axis=2)[..., None]
        if has_sinks:
            mass = mass + I.exp(sinks - shift)[..., None]
        if has_dropout:
            values = values * gain
        # The inner select keeps 0 / 0 out of the gradient, and the outer a hidden NaN in v.
        return I.cast(I.select(mass == 0.0, 0.0, values / I.select(mass == 0.0, 1.0, mass)), T)

    return score, attend


@intent.fn
def _numbered(q: Any, b: Any, heads: Any, queries: Any) -> Any:
    """A number of its own for each head and query of each item of the batch."""
    return (b * q.shape[1] + I.indices(heads))[:, None] * q.shape[2] + I.indices(queries)


def _types(form: Form) -> tuple[Any, ...]:
    """Of q, k, v and the result; the scale, the cap and the sinks; and dropout's three numbers."""
    return (
        I.In[form.T, ("batch", "heads", form.queries, "depth")],
        I.In[form.T, ("batch", "key_heads", "keys", "depth")],
        I.In[form.T, ("batch", "key_heads", "keys", "width")],
        I.Out[form.T, ("batch", "heads", form.queries, "width")],
        form.Scale or accumulator(form.T),
        form.Cap or ABSENT,
        I.In[form.Sink, ("heads",)] if form.Sink else ABSENT,
        *((I.i64, I.u32, accumulator(form.T)) if form.has_dropout else [ABSENT] * 3),
    )


def _dense(
    form: Form, M: Any = None, has_heads: bool = False, rows: int | str = 1, has_batch: bool = False
) -> Any:
    """`M` is the dtype of the mask, if there is one. With `has_batch` it may be split by item."""
    Qs, Ks, Vs, Outs, Scale, Cap, Sinks, Seed, Threshold, Gain = _types(form)
    Masks = I.In[M, ("mask_batch", "heads" if has_heads else 1, rows, "keys")] if M else ABSENT
    (score, attend), A, group = formula(form), accumulator(form.T), form.group
    has_mask, is_boolean = M is not None, I.bool == M

    @intent.kernel
    def attention(
        q: Qs,
        k: Ks,
        v: Vs,
        scale: Scale,
        window: I.index,
        softcap: Cap,
        sinks: Sinks,
        seed: Seed,
        threshold: Threshold,
        gain: Gain,
        mask: Masks,
        out: Outs,
    ) -> None:
        (B, H, K, _), Q = k.shape, q.shape[2]
        key_at, query_at = I.indices(I.domain(0, K)), I.indices(I.domain(K - Q, K))
        for b, h in I.parallel((I.domain(0, B), I.domain(0, H))):
            heads = I.domain(h * group, (h + 1) * group)
            scores = score(q[b, heads], k[b, h], query_at, key_at, scale, window, softcap)
            if has_mask:
                item = b if has_batch else b % mask.shape[0]
                own = mask[item, heads if has_heads else I.domain(0, 1)]
                scores = I.select(own, scores, -I.inf) if is_boolean else scores + I.cast(own, A)
            pairs = _numbered(q, b, heads, I.domain(0, Q)), key_at
            out[b, heads] = attend(scores, v[b, h], sinks, heads, (seed, threshold, gain), pairs)

    return attention


def _sparse(form: Form, block: int, is_ragged: bool) -> Any:
    """Each block of queries has the keys that its row of the table lists."""
    Qs, Ks, Vs, Outs, Scale, Cap, Sinks, Seed, Threshold, Gain = _types(form)
    (score, attend), group = formula(form), form.group

    @intent.kernel
    def attention(
        q: Qs,
        k: Ks,
        v: Vs,
        scale: Scale,
        window: I.index,
        softcap: Cap,
        sinks: Sinks,
        seed: Seed,
        threshold: Threshold,
        gain: Gain,
        starts: I.In[I.index, ("heads", "rows", 2)],
        columns: I.In[I.index, ("live",)],
        out: Outs,
    ) -> None:
        (B, H, Q, _), K = q.shape, k.shape[2]
        for b, h, row in I.parallel((I.domain(0, B), I.domain(0, H), I.domain(0, starts.shape[1]))):
            head, rows = I.domain(h, h + 1), I.domain(row * block, I.minimum((row + 1) * block, Q))
            first, stop = starts[h, row, 0] * block, starts[h, row, 1] * block
            if is_ragged:  # A block may be far longer than all the keys.
                stop = I.minimum(stop, first + K)
            listed = I.indices(I.domain(first, stop))
            key_at = columns[listed // block] * block + listed % block
            at, query_at = I.minimum(key_at, K - 1), I.indices(rows) + (K - Q)
            scores = score(
                q[b, h, rows][None], k[b, h // group, at], query_at, key_at, scale, window, softcap
            )
            scores = I.select(key_at < K, scores, -I.inf) if is_ragged else scores
            dropout, pairs = (seed, threshold, gain), (_numbered(q, b, head, rows), key_at)
            out[b, h, rows] = attend(scores, v[b, h // group, at], sinks, head, dropout, pairs)[0]

    return attention


def _read_mask(mask: Any, shape: tuple[int, ...]) -> tuple[Any, Any, tuple[int, ...]]:
    """The mask with four axes, its dtype, and its sizes."""
    given, dtype = mask_kind(mask)
    sizes = (*[1] * (4 - len(given)), *given)
    fits = all(ours in (1, theirs) for ours, theirs in zip(sizes, shape, strict=False))
    if not fits or sizes[3:] != shape[3:]:
        raise Error(
            f"mask has shape {given}, but needs (batch, heads, queries, keys) = {shape}, "
            "of which the first three may be 1 or left out"
        )
    return mask if len(given) == 4 else mask[(None,) * (4 - len(given))], dtype, sizes


def attention(
    q: Any,
    k: Any,
    v: Any,
    *,
    scale: Any = None,
    causal: bool = False,
    window: int | None = None,
    mask: Any = None,
    layout: Any = None,
    block: int | None = None,
    dropout: float = 0.0,
    seed: Any = None,
    softcap: Any = None,
    sinks: Any = None,
    target: str | None = None,
) -> Any:
    """softmax(q k^T * scale) v, on (batch, heads, length, depth). `k` and `v` may have fewer heads.

    The last query is aligned with the last key. `causal` hides the keys after a query, and `window`
    those that lie `window` or more before it. A query that sees no key gives zeros.

    `mask` broadcasts to (batch, heads, queries, keys). A bool one hides the keys where it is False,
    and one of floats is added to the scores.

    `layout` is a 0/1 array of (heads, query blocks, key blocks), for square blocks whose edge is
    `block`. It hides the blocks that are 0, which are never read.

    `softcap` makes the scores softcap * tanh(scores / softcap), before any mask. `sinks` has a
    logit for each head, which joins the softmax and has no value. `dropout` is the share of the
    weights that `seed` picks to be zeros, while the rest grow to make up for them.
    """
    check_window(window)
    (batch, heads, count, depth), dtype = shape_and_dtype(q, "q", "batch, heads, queries, depth")
    (_, key_heads, length, _), _ = shape_and_dtype(k, "k", "batch, heads, keys, depth")
    group = group_size(heads, key_heads, "k")
    scale, Scale = (max(depth, 1) ** -0.5, None) if scale is None else scalar_kind(scale, "scale")
    reach = min(int(window or length + count), length + count)
    # A lone query comes last, so the causal mask hides nothing from it.
    is_lone = count == 1 and not is_split(q, 2)
    rows, is_causal = 1 if is_lone else "queries", bool(causal) and count != 1
    narrow = factor_type(dtype, q, target)
    given, Cap, Sink, noise = [q, k, v, scale, reach], None, None, read_dropout(dropout, seed, q)
    if softcap is not None:
        softcap, Cap = scalar_kind(softcap, "softcap")
        if not Cap and not 0 < softcap < inf:
            raise Error(f"softcap must be positive and finite, not {softcap}")
        Cap = Cap or accumulator(dtype)
        given.append(softcap)
    if sinks is not None:
        _, Sink = float_kind(sinks, "sinks")
        given.append(sinks)
    given += noise
    has_window = window is not None
    form = Form(dtype, narrow, group, rows, is_causal, has_window, Scale, Cap, Sink, bool(noise))
    if mask is not None:
        if layout is not None or block is not None:
            raise Error("attention takes a mask or a layout, not both")
        mask, mask_type, sizes = _read_mask(mask, (batch, heads, count, length))
        mask_rows = 1 if sizes[2] == 1 and not is_split(mask, 2) else rows
        shape = sizes[1] != 1 or is_split(mask, 1), mask_rows, is_split(mask, 0)
        kernel = compiled(_dense, form, mask_type, *shape, target=target)
        return kernel(*given, mask)
    if layout is None and block is None:
        return compiled(_dense, form, target=target)(*given)
    edge, table = live_blocks(layout, block, (heads, count, length), bool(causal), reach)
    kernel = compiled(
        _sparse, form._replace(queries="queries"), edge, length % edge != 0, target=target
    )
    return kernel(*given, *table)


def check_window(window: Any) -> None:
    if window is not None and not is_positive_integer(window):
        raise Error(f"window must be a positive integer or None, not {window!r}")


def group_size(heads: int, key_heads: int, role: str) -> int:
    """How many heads of `q` share one of the keys, which errors call `role`."""
    if heads and (not key_heads or heads % key_heads):
        raise Error(f"q has {heads} heads, which is no multiple of the {key_heads} of {role}")
    return heads // max(key_heads, 1)


def shapes(q: Any, k: Any, v: Any, **_: Any) -> list[tuple[Any, ...]]:
    return [(*q.shape[:3], v.shape[3])]

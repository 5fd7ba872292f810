"""Attention over a cache of pages, as the naive formula of the keys that a table gathers."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from typing import Any

import numpy as np

from .. import intent
from ..errors import BadValueError
from ..intent import language as I
from ._arguments import accumulator, compiled, factor_type, integer_dtype, shape_and_dtype
from ._attention import Form, check_window, formula, group_size

_UNLIMITED = 2**48


def _kernel(form: Form, page: int, Page: Any, Length: Any) -> Any:
    (score, attend), T, group = formula(form), form.T, form.group

    @intent.kernel
    def paged_attention(
        q: I.In[T, ("batch", "heads", form.queries, "depth")],
        k_pages: I.In[T, ("pages", "key_heads", page, "depth")],
        v_pages: I.In[T, ("pages", "key_heads", page, "width")],
        table: I.In[Page, ("batch", "listed")],
        lengths: I.In[Length, ("batch",)],
        scale: accumulator(T),
        window: I.index,
        out: I.Out[T, ("batch", "heads", form.queries, "width")],
    ) -> None:
        for b, h in I.parallel((I.domain(0, q.shape[0]), I.domain(0, k_pages.shape[1]))):
            heads, length = I.domain(h * group, (h + 1) * group), I.cast(lengths[b], I.index)
            key_at = I.indices(I.domain(0, length))
            query_at = I.indices(I.domain(0, q.shape[2])) + (length - q.shape[2])
            pages, slots = I.cast(table[b, key_at // page], I.index), key_at % page
            scores = score(
                q[b, heads], k_pages[pages, h, slots], query_at, key_at, scale, window, 0
            )
            out[b, heads] = attend(scores, v_pages[pages, h, slots], 0, heads, (0, 0, 0), (0, 0))

    return paged_attention


def paged_attention(
    q: Any,
    k_pages: Any,
    v_pages: Any,
    table: Any,
    lengths: Any,
    *,
    scale: float | None = None,
    causal: bool = True,
    window: int | None = None,
    target: str | None = None,
) -> Any:
    """`attention` of (batch, heads, queries, depth) on pages of (pages, heads, slots, depth).

    Sequence `b` has `lengths[b]` keys, which fill the pages `table[b]` in order. Its last query is
    aligned with its last key. No other slot is read, nor the rest of its table.
    """
    check_window(window)
    (_, heads, count, depth), dtype = shape_and_dtype(q, "q", "batch, heads, queries, depth")
    (_, key_heads, page, _), _ = shape_and_dtype(k_pages, "k_pages", "pages, heads, slots, depth")
    group = group_size(heads, key_heads, "k_pages")
    integers = integer_dtype(table, "table"), integer_dtype(lengths, "lengths")
    if not page:
        raise BadValueError("a page needs at least one slot")
    if (type(lengths) is np.ndarray or getattr(lengths, "is_cpu", False)) and lengths.ndim == 1:
        listed, most = lengths.tolist(), page * table.shape[-1] if table.ndim else 0
        if listed and not 0 <= min(listed) <= max(listed) <= most:
            raise BadValueError(f"a length must be from 0 to the {most} slots that table lists")
    rows, is_causal = 1 if count == 1 else "queries", bool(causal) and count != 1
    narrow = factor_type(dtype, q, target)
    form = Form(dtype, narrow, group, rows, is_causal, window is not None, None, None, None, False)
    kernel = compiled(_kernel, form, page, *integers, target=target)
    scale = max(depth, 1) ** -0.5 if scale is None else scale
    return kernel(q, k_pages, v_pages, table, lengths, scale, min(window or _UNLIMITED, _UNLIMITED))

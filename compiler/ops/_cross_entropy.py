"""A linear layer and its cross-entropy, as the naive formula."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from numbers import Integral
from typing import Any

from .. import intent
from ..errors import BadTypeError, BadValueError
from ..intent import language as I
from ..runtime import arrays
from ._arguments import accumulator, compiled, float_kind, integer_dtype, row_axes


def _kernel(T: Any, N: Any, rank: int, reduction: str, is_flat: bool) -> Any:
    """Axes that are split over ranks cannot be made one."""
    A, leading = accumulator(T), row_axes(rank)[:-1]
    every = 0 if is_flat else tuple(range(rank - 1))

    @intent.kernel
    def linear_cross_entropy(
        x: I.In[T, (*leading, "width")],
        weight: I.In[T, ("vocabulary", "width")],
        target: I.In[N, leading],
        ignore_index: I.index,
        out: I.Out[A, leading if reduction == "none" else ()],
    ) -> None:
        classes, rows = I.cast(target, I.index), x
        if is_flat:
            classes = I.reshape(classes, (...,))
            rows = I.reshape(x, (classes.shape[0], weight.shape[1]))
        is_counted = classes != ignore_index
        logits = I.matmul(rows, weight, transpose_rhs=True, acc_dtype=A)
        chosen = I.cast(rows, A) * I.cast(weight[I.select(is_counted, classes, 0)], A)
        losses = I.logsumexp(logits, axis=-1) - I.reduce.sum(chosen, axis=-1)
        losses = I.select(is_counted, losses, 0.0)
        if reduction == "none":
            out[...] = I.reshape(losses, target.shape)
        elif reduction == "sum":
            out[...] = I.reduce.sum(losses, axis=every)
        else:
            count = I.reduce.sum(I.cast(is_counted, I.index), axis=every)
            out[...] = I.reduce.sum(losses, axis=every) / I.cast(count, A)

    return linear_cross_entropy


def linear_cross_entropy(
    x: Any,
    weight: Any,
    classes: Any = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    target: Any = None,
) -> Any:
    """torch's `cross_entropy(x @ weight.T, classes)`, in f32 unless the inputs are f64.

    `x` is (..., width), `weight` is (vocabulary, width), and `classes` has the leading axes of `x`.
    If they are left out, `target` is the classes, as in torch.
    """
    if classes is None:
        classes, target = target, None
    if reduction not in ("mean", "sum", "none"):
        raise BadValueError(f"reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
    if not isinstance(ignore_index, Integral):
        raise BadTypeError(f"ignore_index must be an integer, not {ignore_index!r}")
    (rank, dtype), integer = float_kind(x, "x"), integer_dtype(classes, "target")
    is_flat = rank < 3 or not any(map(arrays.is_distributed, (x, classes)))
    kernel = compiled(_kernel, dtype, integer, rank, reduction, is_flat, target=target)
    return kernel(x, weight, classes, ignore_index)


def shapes(x: Any, *_: Any, reduction: str = "mean", **__: Any) -> list[tuple[Any, ...]]:
    return [tuple(x.shape[:-1]) if reduction == "none" else ()]

"""Intent's functions in plain NumPy, so that Python can run a kernel's text. Floats are float64."""

from functools import partial
from types import SimpleNamespace

import numpy as np

from .arrays import DTYPES, in_pairs, is_float


def _cast(x, dtype):
    return np.asarray(x).astype(dtype)[()]


def _lowest(x):
    return -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min


def _gather(source, index, valid, fill):
    *index, valid = np.broadcast_arrays(*index, valid)
    result = np.full(valid.shape, fill, source.dtype)
    result[valid] = source[tuple(each[valid] for each in index)]
    return result


def _scan(values, axis, identity, combine, inclusive=True, reverse=False):
    """Each round doubles the run that an element sums up."""
    turn = slice(None, None, -1 if reverse else 1)
    moved = (np.moveaxis(x, axis, 0)[turn] for x in values)
    parts = [
        np.concatenate([np.full((1, *x.shape[1:]), first, x.dtype), x])
        for x, first in zip(moved, identity, strict=True)
    ]
    for reach in (2**n for n in range(len(parts[0]).bit_length())):
        merged = combine([x[:-reach] for x in parts], [x[reach:] for x in parts])
        parts = [np.concatenate([x[:reach], y]) for x, y in zip(parts, merged, strict=True)]
    return [np.moveaxis((x[1:] if inclusive else x[:-1])[turn], 0, axis) for x in parts]


def _reduce(values, axis, identity, combine):
    return [np.take(x, -1, axis) for x in _scan(values, axis, identity, combine)]


def _region_fold(sources, axis, summarize, combine, identity, operands=()):
    """The whole axis is one slice."""
    return combine(identity, summarize(*sources, *operands))


def _region_scan(sources, axis, summarize, combine, identity, state, apply, emit, operands=()):
    summary = _region_fold(sources, axis, summarize, combine, identity, operands)
    return emit(*sources, state, *operands), apply(summary, state)


def in_numpy(rounded):
    """What a kernel knows as `I`."""

    def matmul(left, right, acc_dtype, transpose_lhs=False, transpose_rhs=False):
        left, right = left.T if transpose_lhs else left, right.T if transpose_rhs else right
        return rounded(_cast(rounded(left) @ rounded(right), acc_dtype))

    def total(x, axis, acc_dtype=None):
        return rounded(in_pairs(np.add, rounded(x), axis, dtype=acc_dtype))

    reduce = partial(_reduce)
    vars(reduce).update(
        sum=total, max=lambda x, axis: np.max(x, axis, initial=_lowest(x)), any=np.any
    )
    same = (
        "transpose",
        "maximum",
        "minimum",
        "abs",
        "exp",
        "tanh",
        "sqrt",
        "reshape",
        "add",
        "inf",
    )
    return SimpleNamespace(
        **{name: np.float64 if is_float(name) else dtype for name, dtype in DTYPES.items()},
        **{name: getattr(np, name) for name in (*same, "zeros", "full")},
        bool=bool,
        buffer=np.zeros,
        cast=_cast,
        select=np.where,
        record=SimpleNamespace,
        domain=range,
        parallel=iter,
        indices=lambda domain: np.arange(domain.start, domain.stop),
        gather=_gather,
        scatter_reduce=lambda memory, index, x, combine: combine.at(memory, index, rounded(x)),
        atomic=SimpleNamespace(add=lambda memory, at, x, order: np.add.at(memory, at, rounded(x))),
        matmul=matmul,
        reduce=reduce,
        cumsum=lambda x, axis, acc_dtype=None: rounded(np.cumsum(rounded(x), axis, acc_dtype)),
        cummax=np.maximum.accumulate,
        scan=_scan,
        region_fold=_region_fold,
        region_scan=_region_scan,
    )

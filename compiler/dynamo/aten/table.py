"""The table from ATen's ops to formulas of lazy tensors, and what its entries share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch._ops import OpOverload, OpOverloadPacket

from ...frontends.lazy.storage import Gradient
from ...frontends.lazy.variables import is_one
from ...frontends.lazy.views import Shape
from ...lazy.dtypes import dtypes, kind_of, promoted
from ...lazy.tensor import Tensor

aten, prims = torch.ops.aten, torch.ops.prims
_F = TypeVar("_F", bound=Callable[..., Any])

_NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64"
DTYPES: dict[Any, np.dtype] = {getattr(torch, x): getattr(dtypes, x) for x in _NAMES.split()}


class UnsupportedError(Exception):
    """An entry does not cover these arguments."""


class Entry(NamedTuple):
    formula: Callable[..., Any]
    """Takes the dtype of the op's first result, and then its arguments. The caller casts back."""
    defers: bool
    """Whether it takes a `Reshaped` as it is."""
    is_placed: bool
    """Whether it takes `on_gpu`."""


TABLE: dict[Any, Entry] = {}


def lowers(*ops: Any, defers: bool = False, is_placed: bool = False) -> Callable[[_F], _F]:
    """A packet stands for all its overloads that write nothing."""

    def register(formula: _F) -> _F:
        for op in ops:
            is_packet = isinstance(op, OpOverloadPacket)
            for each in (getattr(op, name) for name in op.overloads()) if is_packet else [op]:
                if not (isinstance(each, OpOverload) and each._schema.is_mutable):
                    TABLE[each] = Entry(formula, defers, is_placed)
        return formula

    return register


def require(condition: object) -> None:
    if not condition:
        raise UnsupportedError


@dataclass(frozen=True, eq=False)
class Reshaped:
    """A reshape that is put off. torch flattens the operands of a product, and then undoes it."""

    base: Tensor
    shape: Shape
    permutes: tuple[Reshaped, Sequence[int]] | None = None
    """What it only reorders the axes of, so that one buffer can serve both."""

    @cached_property
    def tensor(self) -> Tensor:
        if self.permutes:
            return self.permutes[0].tensor.permute(list(self.permutes[1]))
        return self.base.reshape(self.shape)

    @property
    def groups(self) -> list[list[int]] | None:
        """The base's axes that each of its own merges, if it only merges."""
        groups, axis, sizes = list[list[int]](), 0, self.base.shape
        for size in self.shape:
            groups.append([])
            total: Any = 1
            while axis < len(sizes) and total < size:
                groups[-1].append(axis)
                total, axis = total * sizes[axis], axis + 1
            if total != size:
                return None
        return groups if all(map(is_one, sizes[axis:])) else None


Value = Tensor | Reshaped


def base_of(value: Any) -> Any:
    """Without the reshape that is put off."""
    return value.base if isinstance(value, Reshaped) else value


def reshaped(x: Value, shape: Sequence[Any]) -> Value:
    base = base_of(x)
    ours, theirs = ([n for n in each if not is_one(n)] for each in (base.shape, shape))
    is_alike = len(ours) == len(theirs) and ours == theirs
    return base.reshape(shape) if is_alike or 0 in ours else Reshaped(base, tuple(shape))


def forced(value: Any) -> Any:
    if isinstance(value, Reshaped):
        return value.tensor
    return list(map(forced, value)) if isinstance(value, list) else value


def wide(dtype: np.dtype) -> np.dtype:
    """What an op computes in."""
    return promoted(dtype, dtypes.float32) if kind_of(dtype) == 2 else dtype


def cast(x: Any, dtype: np.dtype) -> Any:
    return x._as(dtype) if isinstance(x, Tensor) else x


def axes_of(x: Tensor, dims: Any) -> list[int]:
    """No dims stand for all, and a tensor with no axes takes any."""
    listed = [dims] if isinstance(dims, int) else list(dims or range(x.ndim))
    return sorted({each % x.ndim for each in listed}) if x.ndim else []


def pulled_back(function: Callable[..., Tensor], seed: Tensor, *inputs: Tensor) -> list[Tensor]:
    """The gradient of each input, which the `gradient` pass derives."""
    variables = [x._read().copy(("variable", n)) for x, n in zip(inputs, count())]
    value = function(*map(Tensor._computed, variables))
    seeds = [seed._as(value.dtype)._exactly(value.shape)]
    node = Gradient([value._read()], seeds, variables, [])
    return [Tensor._computed(node.result(1 + number)) for number in range(len(inputs))]

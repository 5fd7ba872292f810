"""Jobs as a function of `lazy.assign` ops."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import reduce
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Region, SSAValue

from ...dialects import graph
from ...dialects.equal_sizes import EqualSizes
from ...dialects.function import Mark, set_mark
from ...dialects.graph import Access, Monoid, TensorType
from ...dialects.graph.scalar import Formula
from ...dialects.lazy import AssignOp, Version
from ...dialects.text import set_location
from ...errors import Location
from ..common.dtypes import DTYPES, INDEX, DType
from ..common.formulas import binary_formula, convert, element_of, literal, widened
from .jobs import Step
from .storage import Site, locate_site

STEP_ORIGIN = "<step>"

_UNARY: dict[str, Formula] = {
    "exp": math.ExpOp,
    "exp2": math.Exp2Op,
    "log": math.LogOp,
    "sqrt": math.SqrtOp,
    "sin": math.SinOp,
    "cos": math.CosOp,
    "tanh": math.TanhOp,
    "erf": math.ErfOp,
    "floor": math.FloorOp,
    "negative": arith.NegfOp,
    "abs": math.AbsFOp,
}
_MONOIDS = {"sum": Monoid.ADD, "max": Monoid.MAX, "min": Monoid.MIN}


class Assign(NamedTuple):
    """A job with no buffers and no sizes. The target comes first in `arguments` and `versions`."""

    steps: tuple[Step, ...]
    arguments: tuple[int, ...]
    versions: tuple[Version, ...]


def _dtype(dtype: np.dtype) -> DType:
    name = "bool" if dtype.kind == "b" else "bf16" if dtype.name == "bfloat16" else None
    return DTYPES[name or f"{dtype.kind}{8 * dtype.itemsize}"]


def _formula(step: Step, sources: Sequence[DType]) -> Formula:
    dtype, function = _dtype(step.dtype), str(step.function)
    if function == "cast":
        return lambda x, *_: convert(x, sources[0], dtype)
    if function in _UNARY:
        return lambda x, *_: widened(dtype, _UNARY[function])(x)
    if function == "where":
        return lambda c, a, b, *_: widened(dtype, arith.SelectOp)(c, a, b)
    return lambda a, b, *_: binary_formula(function, sources[0])(a, b)


def _names(axes: Sequence[int]) -> tuple[str, ...]:
    return tuple(f"i{axis}" for axis in axes)


class _Body:
    def __init__(self, steps: Sequence[Step], sources: Sequence[SSAValue]) -> None:
        self.steps, self.block = steps, Block(arg_types=[source.type for source in sources])
        self.values: list[SSAValue] = []

    def add(self, op: graph.IndexedOp) -> Access:
        self.block.add_op(op)
        return op.result

    def build(self, step: Step) -> SSAValue:
        if step.kind in ("read", "extent"):
            view = self.block.args[int(step.function)]
            return (
                view
                if step.kind == "read"
                else self.add(graph.IotaOp(graph.tensor_type(view).shape[0])).value
            )
        operands = [Access(self.values[number], _names(names)) for number, names in step.operands]
        sources = [_dtype(self.steps[number].dtype) for number, _ in step.operands]
        dtype, kept = _dtype(step.dtype), _names(step.axes)
        if step.kind == "map":
            return self.add(graph.MapOp(operands, kept, _formula(step, sources))).value
        if step.kind == "iota":
            return self.add(
                graph.MapOp(
                    operands,
                    kept,
                    lambda *at: convert(at[0], INDEX, dtype) if at else literal(0, dtype),
                )
            ).value
        if step.kind == "gather":
            source, rank = operands[0].value, len(graph.tensor_type(operands[0].value).shape)

            def gather(*at: SSAValue) -> graph.ReadOp:
                return graph.ReadOp(
                    source, list(map(convert, at[:rank], sources[1:], [INDEX] * rank))
                )

            return self.add(graph.MapOp(operands[1:], kept, gather)).value
        return self._reduce(step, operands, kept)

    def _reduce(self, step: Step, operands: list[Access], kept: tuple[str, ...]) -> SSAValue:
        arity = 2 if step.kind == "contract" else 1
        factors, extents = operands[:arity], operands[arity:]
        if extents:
            names = tuple(
                dict.fromkeys(name for each in (factors[0], *extents) for name in each.indices)
            )
            factors[0] = self.add(graph.MapOp([factors[0], *extents], names, lambda x, *_: x))
        if set(kept).issuperset(name for factor in factors for name in factor.indices):
            times: Any = Monoid.MUL.op(factors[0].element)
            return self.add(graph.MapOp(factors, kept, lambda *x: reduce(times, x))).value
        if step.kind == "contract":
            return self.add(graph.ContractOp(factors[0], factors[1], kept)).value
        return self.add(graph.ReduceOp(_MONOIDS[step.kind], factors[0], kept)).value


class _Extents:
    """Which axes of the arguments must have one size."""

    def __init__(self, assigns: Sequence[Assign], share_shape: bool) -> None:
        self._sizes = EqualSizes()
        self._symbols: dict[Hashable, str] = {}
        self.arguments: dict[int, tuple[int, np.dtype]] = {}
        for job, (steps, (target, *sources), _) in enumerate(assigns):
            for number, step in enumerate(steps):
                for source, names in step.operands:
                    for name, own in zip(names, steps[source].axes, strict=False):
                        self._sizes.join((job, number, name), (job, source, own))
                if step.kind in ("read", "extent"):
                    self._is_argument(sources[int(step.function)], job, number, step)
            self._is_argument(target, job, len(steps) - 1, steps[-1])
            for axis in range(len(steps[-1].axes) * share_shape):
                self._sizes.join((target, axis), ("shared", axis))

    def _is_argument(self, argument: int, job: int, number: int, step: Step) -> None:
        self.arguments[argument] = len(step.axes), step.dtype
        for axis, name in enumerate(step.axes):
            self._sizes.join((argument, axis), (job, number, name))

    def type_of(self, argument: int) -> TensorType:
        rank, dtype = self.arguments[argument]
        roots = [self._sizes.root((argument, axis)) for axis in range(rank)]
        shape = [self._symbols.setdefault(root, f"n{len(self._symbols)}") for root in roots]
        return TensorType.of(shape, element_of(_dtype(dtype)))


def to_lazy(
    assigns: Sequence[Assign], sites: Sequence[Sequence[Site]] | None, share_shape: bool
) -> ModuleOp:
    """`sites` has the line of each step of each assign. `share_shape` says that the targets do.

    With no sites, the steps are the lines of `STEP_ORIGIN`, so that the IR serves any such graph.
    """
    numbered = (Location(STEP_ORIGIN, line, 1, "") for line in count(1))
    places = [
        [locate_site(site) for site in sites[n]] if sites else [next(numbered) for _ in each.steps]
        for n, each in enumerate(assigns)
    ]
    extents = _Extents(assigns, share_shape)
    function = FuncOp("realize", (list(map(extents.type_of, sorted(extents.arguments))), []))
    for target in {assign.arguments[0] for assign in assigns}:
        set_mark(function.args[target], Mark.INOUT)
    arguments = function.args
    for assign, lines in zip(assigns, places, strict=True):
        views = [arguments[number] for number in assign.arguments]
        body = _Body(assign.steps, views[1:])
        for step, line in zip(assign.steps, lines, strict=True):
            body.values.append(value := body.build(step))
            for op in () if isinstance(value.owner, Block) else value.owner.walk():
                if op is value.owner or isinstance(op, graph.ReadOp):
                    set_location(op, line)
        body.block.add_op(graph.YieldOp(body.values[-1]))
        op = AssignOp(list(zip(views, assign.versions, strict=True)), Region(body.block))
        set_location(op, lines[-1])
        function.body.block.add_op(op)
    function.body.block.add_op(ReturnOp())
    return ModuleOp([function])

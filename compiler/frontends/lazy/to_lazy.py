"""A plan's steps as one function, of `graph` ops between `lazy.read` and `lazy.write`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp, UnitAttr, i8
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Region

from ...dialects import lazy
from ...dialects.function import SIZES_AGREE, Mark, set_marks
from ...dialects.graph import TensorType
from ...dialects.locations import set_location
from ...errors import Location
from ..common.dtypes import DType
from ..common.formulas import element_of
from .extents import Extents
from .plans import STEP_ORIGIN, Access, Step
from .steps import KINDS, Building, Context, Value, dtype_of
from .storage import Site, locate_site


class _Axes(dict[int, Hashable]):
    """Those of an argument, which has as many as its step asks for."""

    def __missing__(self, axis: int) -> Hashable:
        return self.setdefault(axis, object())


class _Function:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.extents, self.block, self.steps = Extents(), Block(), steps
        self.arguments: dict[int | None, tuple[DType | None, _Axes]] = {}
        """One with no dtype is empty, and only gives sizes."""
        self.written = {step.detail[0] for step in steps if step.kind == "write"}

    def _memory(self, c: Context, step: Step) -> Building:
        buffer, version, is_real, fact = Access._make(step.detail or (None, 0, (), ""))
        sizes = (c.sizes[number] for number in range(len(is_real)))
        axes = tuple(next(sizes) if each else None for each in is_real)
        yield c.extents.broadcast([axes, *(each.axes for each in c.operands)])
        view, made = (
            self.block.args[step.argument or 0],
            lazy.Version(f"tensor{buffer}", version, fact),
        )
        if step.kind != "write":
            c.give(lazy.ReadOp(view, made) if buffer in self.written else view)
            return
        value = (c.ending_kernel if "alone" in fact else c.in_order)(c.operands[0])
        self.block.add_op(
            lazy.WriteOp(value, view, made._replace(fact="strict" * ("strict" in fact)))
        )

    def build(self, places: Sequence[Location]) -> FuncOp:
        values, building = list[Value](), list[Building]()
        for step in self.steps:
            dtype, is_memory = dtype_of(step.dtype), step.kind in ("read", "write", "number")
            _, sizes = self.arguments.setdefault(
                step.argument, (dtype if is_memory else None, _Axes())
            )
            operands = [values[number] for number in step.operands]
            c = Context(self.extents, self.block, step.detail, Value(dtype), operands, sizes)
            building.append(self._memory(c, step) if is_memory else KINDS[step.kind](c))
            c.result.axes = next(building[-1])
            values.append(c.result)
        self.arguments.pop(None, None)
        for _, (dtype, sizes) in sorted(self.arguments.items()):
            shape = [self.extents.symbol(sizes[axis]) for axis in range(len(sizes))]
            kind = (
                TensorType.of(shape, element_of(dtype)) if dtype else TensorType.of((0, *shape), i8)
            )
            self.block.insert_arg(kind, len(self.block.args))
        for each, place in zip(building, places, strict=True):
            last = self.block.last_op
            next(each, None)
            op = last.next_op if last else self.block.first_op
            while op:
                set_location(op, place)
                op = op.next_op
        self.block.add_op(ReturnOp())
        function = FuncOp("realize", (self.block.arg_types, []), Region(self.block))
        set_marks(function, {x.argument or 0 for x in self.steps if x.kind == "write"}, Mark.INOUT)
        function.attributes[SIZES_AGREE] = UnitAttr()
        return function


def to_lazy(steps: Sequence[tuple[Any, ...]], sites: Sequence[Site] | None = None) -> ModuleOp:
    """With no sites, the steps are lines of `STEP_ORIGIN`, so the IR serves any such plan."""
    numbered = [Location(STEP_ORIGIN, line + 1, 1, "") for line in range(len(steps))]
    # A read or a broadcast has no line of its own, and is made just before a step that has.
    filled = list[Site]()
    for site in reversed(sites or ()):
        filled.append(site if site[0] or not filled else filled[-1])
    places = list(map(locate_site, reversed(filled))) or numbered
    return ModuleOp([_Function([Step(*step) for step in steps]).build(places)])

"""What the runtime needs to know of a function before any pass, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..errors import Location
from .forms import ScanSizes
from .integers import unsigned_elements
from .parameters import Slot

if TYPE_CHECKING:
    from xdsl.dialects.func import FuncOp
    from xdsl.ir import Operation

    from ..dialects.graph import Extent


class Declared(NamedTuple):
    rank: int
    element: str
    spelling: str


class Outline(NamedTuple):
    location: Location | None
    arguments: list[Declared]
    output_count: int
    slots: list[Slot]
    """Only a function that writes its arguments has these, and the scans."""
    scans: list[ScanSizes]
    unsigned: frozenset[str] = frozenset()


def outline_of(function: FuncOp) -> Outline:
    from ..dialects.function import declared_type
    from ..dialects.text import locate

    arguments = [
        Declared(rank, str(element), str(argument.type))
        for argument in function.args
        for rank, element in [declared_type(argument)]
    ]
    if count := len(function.function_type.outputs):
        return Outline(locate(function), arguments, count, [], [], unsigned_elements(function))
    slots = list(map(Slot, function.args))
    return Outline(locate(function), arguments, 0, slots, _outermost_scans(function))


def _outermost_scans(around: Operation, outer: Sequence[Extent] = ()) -> list[ScanSizes]:
    from xdsl.dialects import scf

    from ..dialects import graph, intent
    from ..dialects.nesting import inner_ops

    found: list[ScanSizes] = []
    for op in inner_ops(around):
        if isinstance(op, graph.ChunkedOp):
            shapes = [graph.tensor_type(part).shape for part in op.identity]
            rows = [n for n in shapes[0] if all(n in shape for shape in shapes)]
            sources = [graph.tensor_type(source).shape for source in op.sources]
            is_fold = isinstance(op, intent.RegionFoldOp)
            found.append(ScanSizes(list(outer), op.extent, list(sources), rows if is_fold else []))
        elif isinstance(op, graph.ParallelOp):
            found += _outermost_scans(op, [*outer, op.extent])
        elif isinstance(op, scf.ForOp | scf.IfOp | scf.WhileOp):
            found += _outermost_scans(op, outer)
    return found

"""Compile in the sizes that a call gives to some symbols."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.dialects.builtin import DictionaryAttr, IntAttr, IntegerAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from ..dialects import graph, intent, tile
from ..dialects.function import is_ein
from ..dialects.graph.arithmetic import extent_value
from ..dialects.nesting import function_around, inner_blocks
from ..dialects.scope import largest_extent
from ..errors import Error
from .base import FunctionPass

_LIKELY = "kopt.likely_at_most"


def likely_bound(extent: graph.Extent, op: Operation) -> int | None:
    """What to schedule an extent for. The code stays right for any size."""
    bounds = function_around(op).attributes.get(_LIKELY)
    bound = bounds.data.get(str(extent)) if isinstance(bounds, DictionaryAttr) else None
    return bound.value.data if isinstance(bound, IntegerAttr) else largest_extent(extent, op)


def _with_sizes(kind: Attribute, sizes: Mapping[graph.Extent, int]) -> Attribute:
    if isinstance(kind, graph.TensorType):
        return graph.TensorType.of((sizes.get(n, n) for n in kind.shape), kind.element)
    if isinstance(kind, tile.SpanType):
        span = kind.data
        return tile.SpanType(span._replace(extent=sizes.get(span.extent, span.extent)))
    return kind


@dataclass(frozen=True)
class Specialize(FunctionPass):
    """Give the arguments' symbols numbers, or likely bounds: `sizes="depth=64 rows<=8"`."""

    name = "specialize"

    sizes: str = ""

    def run(self, function: FuncOp) -> None:
        # Region folds take axes of equal extents for one, so they must be lowered first.
        if is_ein(function) or any(isinstance(op, intent.RegionFoldOp) for op in function.walk()):
            return
        known = {n for value in function.args for n in graph.tensor_type(value).shape}
        sizes = self._parsed("=", known)
        if likely := self._parsed("<=", known):
            bounds = {str(symbol): IntegerAttr(size, 64) for symbol, size in likely.items()}
            function.attributes[_LIKELY] = DictionaryAttr(bounds)
        for op in list(function.walk()) if sizes else ():
            arguments = [value for block in inner_blocks(op) for value in block.args]
            for value in (*op.results, *arguments):
                if (kind := _with_sizes(value.type, sizes)) != value.type:
                    Rewriter.replace_value_with_new_type(value, kind)
            if isinstance(op, graph.ParallelOp) and op.extent in sizes:
                op.count = IntAttr(sizes[op.extent])
            elif isinstance(op, graph.ExtentOp) and op.symbol.data in sizes:
                number = extent_value(sizes[op.symbol.data]).owner
                assert isinstance(number, Operation)
                Rewriter.replace_op(op, number)
        function.update_function_type()

    def _parsed(self, relation: str, known: set[graph.Extent]) -> dict[graph.Extent, int]:
        sizes: dict[graph.Extent, int] = {}
        for setting in self.sizes.split():
            match = re.fullmatch(r"(.+?)(<?=)(\d{1,14})", setting, re.ASCII)
            if not match or match[1] not in known:
                raise Error(f"specialize: expected an argument's SYMBOL=SIZE, not '{setting}'")
            if match[2] == relation:
                sizes[match[1]] = int(match[3])
        return sizes

"""Compile in the sizes that a call gives to some symbols."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.dialects.builtin import IntAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from ..dialects import graph, intent, tile
from ..dialects.function import is_ein
from ..dialects.graph.arithmetic import extent_value
from ..dialects.nesting import inner_blocks
from ..errors import Error
from .base import FunctionPass


def _with_sizes(kind: Attribute, sizes: Mapping[graph.Extent, int]) -> Attribute:
    if isinstance(kind, graph.TensorType):
        return graph.TensorType.of((sizes.get(n, n) for n in kind.shape), kind.element)
    if isinstance(kind, tile.SpanType):
        span = kind.data
        return tile.SpanType(span._replace(extent=sizes.get(span.extent, span.extent)))
    return kind


@dataclass(frozen=True)
class Specialize(FunctionPass):
    """Replace the arguments' symbols with numbers, as in `specialize{sizes="depth=64"}`."""

    name = "specialize"

    sizes: str = ""

    def run(self, function: FuncOp) -> None:
        # Region folds take axes of equal extents for one, so they must be lowered first.
        if is_ein(function) or any(isinstance(op, intent.RegionFoldOp) for op in function.walk()):
            return
        sizes = self._parsed({n for value in function.args for n in graph.tensor_type(value).shape})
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

    def _parsed(self, known: set[graph.Extent]) -> dict[graph.Extent, int]:
        sizes: dict[graph.Extent, int] = {}
        for setting in self.sizes.split():
            match = re.fullmatch(r"(.+)=(\d{1,14})", setting, re.ASCII)
            if not match or match[1] not in known:
                raise Error(f"specialize: expected an argument's SYMBOL=SIZE, not '{setting}'")
            sizes[match[1]] = int(match[2])
        return sizes

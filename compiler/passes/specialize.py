"""Compile in the sizes that a call gives to some symbols."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import scf
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntAttr, IntegerAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.rewriter import Rewriter

from ..dialects import graph, intent, tile
from ..dialects.derived_extents import substituted
from ..dialects.function import derived_extents, is_ein, is_writable, set_derived_extents
from ..dialects.graph.arithmetic import extent_value
from ..dialects.graph.attributes import extent_attr
from ..dialects.nesting import function_around, inner_blocks
from ..dialects.scope import largest_extent
from ..errors import Error
from .base import FunctionPass
from .find_recurrences import carried_shapes
from .fold_movement.few_terms import MANY_RESULTS, has_few_terms
from .machines import FEW_ROWS, Machine, machine_of
from .sizes import ONE, ZERO, Amount, Sizes

_LIKELY = "kopt.likely_at_most"
_HEAD_STEP, _LARGEST_HEAD, _DEEP, _SHORT_SUM = 16, 256, 32, 16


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
    if isinstance(kind, graph.ExtentsAttr):
        return graph.ExtentsAttr(tuple((index, sizes.get(n, n)) for index, n in kind.data))
    if isinstance(kind, graph.IndicesAttr):
        sized = ((graph.Affine.of(x).sized(sizes).plain for x in each) for each in kind.data)
        return graph.IndicesAttr(tuple(map(tuple, sized)))
    return kind


def compile_in(function: FuncOp, sizes: Mapping[Any, int]) -> None:
    """Give some of the arguments' symbols numbers."""
    for op in list(function.walk()) if sizes else ():
        arguments = [value for block in inner_blocks(op) for value in block.args]
        for value in (*op.results, *arguments):
            if (kind := _with_sizes(value.type, sizes)) != value.type:
                Rewriter.replace_value_with_new_type(value, kind)
        op.properties = {key: _with_sizes(x, sizes) for key, x in op.properties.items()}
        if isinstance(op, graph.CutOp):
            steps = (sizes.get(step.data) or step.data for step in op.steps)
            op.steps = ArrayAttr(map(extent_attr, steps))
        elif isinstance(op, graph.ParallelOp) and op.extent in sizes:
            op.count = IntAttr(sizes[op.extent])
        elif isinstance(op, graph.ExtentOp) and op.symbol.data in sizes:
            number = extent_value(sizes[op.symbol.data]).owner
            assert isinstance(number, Operation)
            Rewriter.replace_op(op, number)
    for argument in function.args:
        if any(texts := derived_extents(argument)):
            set_derived_extents(argument, [text and substituted(text, sizes) for text in texts])
    function.update_function_type()


def _is_head(size: Amount) -> Amount:
    return (size.apply("%", _HEAD_STEP) <= 0) & (size <= _LARGEST_HEAD)


def _chosen(
    function: FuncOp, machine: Machine, known: set[graph.Extent]
) -> tuple[dict[graph.Extent, int], dict[graph.Extent, int]]:
    """The sizes to compile in, and the bounds to schedule for. Few calls differ in them."""
    typical, fixed = Sizes(function), dict[graph.Extent, int]()
    votes = defaultdict[graph.Extent, Amount](lambda: ZERO)
    ops = [op for op in function.walk() if isinstance(op, graph.IndexedOp)]
    inputs = [graph.tensor_type(x).shape for x in function.args if not is_writable(x)]
    last = {shape[-1] for shape in inputs if shape} - {n for shape in inputs for n in shape[:-1]}

    def fix(extent: graph.Extent, holds: Callable[[Amount], Amount]) -> None:
        if isinstance(extent, str) and extent in known and extent not in fixed:
            size = typical.of(extent, function)
            fixed.update({extent: number} if (number := (size * holds(size)).decide()) else {})

    for op in ops:
        if op.reduced and has_few_terms(op, typical, machine):
            for index in op.reduced:
                fix(op.extents[index], lambda _: ONE)
        elif machine.specializes and len(op.reduced) > 1 and not isinstance(op, graph.FoldOp):
            is_many = typical.product((op.extents[index] for index in op.kept), op) >= MANY_RESULTS
            for index in op.reduced:
                fix(op.extents[index], lambda n, many=is_many: many & (n <= _SHORT_SUM))
    widths = {shape[-1] for shape in inputs if shape}
    for loop in function.walk() if machine.specializes else ():
        states = carried_shapes(loop) if isinstance(loop, scf.ForOp) else ()
        for extent in (n for shape in states if shape[1:] for n in shape[-2:] if n in widths):
            fix(extent, _is_head)
    products = [op for op in ops if isinstance(op, graph.ContractOp) and op.is_matrix_product]
    for op in products if machine.specializes else ():
        rows, columns, depth = (op.extents[x[-1]] for x in (*op.free, op.reduced))
        for extent in [n for n in (rows, columns, depth) if n in last] if products[1:] else ():
            fix(extent, _is_head)
        is_open = typical.of(depth, op) >= _DEEP if typical.is_known(depth, op) else ZERO
        for side in (side for side in (rows, columns) if typical.is_known(side, op)):
            is_few = (typical.of(side, op) >= 1) & (typical.of(side, op) <= FEW_ROWS)
            votes[side] += is_open & is_few
            is_open &= is_few <= 0
    few = (
        side
        for side, count in votes.items()
        if isinstance(side, str) and side in known and count > 0
    )
    return fixed, dict.fromkeys(few, FEW_ROWS)


@dataclass(frozen=True)
class Specialize(FunctionPass):
    """Give the arguments' symbols numbers, or likely bounds: `sizes="depth=64 rows<=8"`.

    By default it takes from the typical call the sizes of heads, of few rows and of few terms.
    """

    name = "specialize"

    sizes: str = ""
    target: str = "c"

    def run(self, function: FuncOp) -> None:
        # Region folds take axes of equal extents for one, so they must be lowered first.
        if is_ein(function) or any(isinstance(op, intent.RegionFoldOp) for op in function.walk()):
            return
        known = {n for value in function.args for n in graph.tensor_type(value).shape}
        sizes, likely = self._parsed("=", known), self._parsed("<=", known)
        if not self.sizes:
            sizes, likely = _chosen(function, machine_of(self.target), known)
        if likely:
            bounds = {str(symbol): IntegerAttr(size, 64) for symbol, size in likely.items()}
            function.attributes[_LIKELY] = DictionaryAttr(bounds)
        compile_in(function, sizes)

    def _parsed(self, relation: str, known: set[graph.Extent]) -> dict[graph.Extent, int]:
        sizes: dict[graph.Extent, int] = {}
        for setting in self.sizes.split():
            match = re.fullmatch(r"(.+?)(<?=)(\d{1,14})", setting, re.ASCII)
            if not match or match[1] not in known:
                raise Error(f"specialize: expected an argument's SYMBOL=SIZE, not '{setting}'")
            if match[2] == relation:
                sizes[match[1]] = int(match[3])
        return sizes

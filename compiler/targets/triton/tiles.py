"""Print loads, stores and arithmetic on tiles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.graph import Monoid
from ...dialects.graph.arithmetic import constant_value
from ...dialects.graph.attributes import FLOAT_TYPES
from ...dialects.graph.scalar import yielded
from ...dialects.locations import locate
from ...dialects.narrow import narrow_factors, narrow_type
from ...errors import Error
from ...passes.machines.gpu import CARD
from ..python import as_tuple
from ..scalars import grouped
from .memory import Variable, load
from .scalars import TritonScalars, number
from .spans import Spans, block_size, expanded, is_axis
from .text import all_of, dtype_of, product

_MOST_ELEMENTS = 2**20  # Triton's own limit.
_REDUCTIONS = {Monoid.ADD: "tl.sum", Monoid.MUL: "product_along"}


@dataclass(frozen=True)
class Tile:
    name: str
    axes: tile.Spans
    zero_beyond: frozenset[SSAValue] = frozenset()
    """The spans past whose ends it holds zeros, and not garbage."""
    is_narrow: bool = False
    """It is f32 in the IR, but is still held in the 16 bits that it was widened from."""


def _spans_of_scalars(op: tile.BodyOp) -> dict[SSAValue, set[SSAValue]]:
    """The axes that each value in a body varies along."""
    found: dict[SSAValue, set[SSAValue]] = {
        element: set(filter(is_axis, tile.axes(operand)))
        for element, operand in zip(op.body.block.args, op.inputs, strict=True)
    }
    for each in op.body.block.ops:
        along = set[SSAValue]().union(*(found.get(value, ()) for value in each.operands))
        found.update(dict.fromkeys(each.results, along))
    return found


class TilePrinter:
    def __init__(self, scalars: TritonScalars, spans: Spans, tf32: bool) -> None:
        self.scalars, self.spans, self.tf32 = scalars, spans, tf32
        self.memory, self.names, self.out = scalars.memory, scalars.names, scalars.out
        self.tiles: dict[SSAValue, Tile] = {}
        self.homes: dict[SSAValue, Tile] = {}
        """The carried tile that each of these updates may be written over."""

    def _define(self, value: SSAValue, expression: str, axes: tile.Spans) -> Tile:
        if prod(map(block_size, axes)) > _MOST_ELEMENTS and isinstance(value.owner, Operation):
            raise Error(
                f"a tile of the triton target has at most {_MOST_ELEMENTS} elements",
                locate(value.owner),
            )
        if (home := self.homes.get(value)) and home.axes == axes:
            self.out.line(f"{home.name} = {expression}")
            self.tiles[value] = home
        else:
            self.tiles[value] = Tile(self.out.offer(self.names[value], expression), axes)
        return self.tiles[value]

    def aligned(self, value: SSAValue, axes: Sequence[SSAValue]) -> str:
        held = self.tiles[value]
        text = expanded(held.name, held.axes, axes)
        return f"{text}.to(tl.float32)" if held.is_narrow else text

    def _window(
        self, tensor: SSAValue, spans: Sequence[SSAValue], axes: tile.Spans
    ) -> tuple[str, str | None]:
        pointer = self.memory.pointer(tensor)
        address = pointer.at(self.spans.positions(span, axes) for span in spans)
        return address, all_of([pointer.is_valid, self.spans.mask(axes, axes)])

    def load(self, op: tile.LoadOp) -> None:
        axes = tuple(filter(is_axis, op.spans))
        if isinstance(variable := self.memory.tensors[op.source], Variable):
            self._define(op.result, variable.name, axes)
            return
        op.result.name_hint = op.result.name_hint or graph.root_of(op.source).name_hint
        held = self._define(op.result, load(*self._window(op.source, op.spans, axes)), axes)
        self.tiles[op.result] = replace(held, zero_beyond=frozenset(axes))

    def store(self, op: tile.StoreOp) -> None:
        axes = self.tiles[op.tile].axes
        if isinstance(variable := self.memory.tensors[op.buffer], Variable):
            own = tuple(filter(is_axis, op.spans))
            self.out.line(f"{variable.name} = {self.aligned(op.tile, own)}")
        else:
            address, mask = self._window(op.buffer, op.spans, axes)
            self.memory.store(address, self.aligned(op.tile, axes), mask)

    def iota(self, op: tile.IotaOp) -> None:
        self.tiles[op.result] = Tile(self.spans[op.span].positions, self.spans.axes([op.span]))

    def _elementwise(self, op: tile.BodyOp, result: SSAValue) -> tuple[str, tile.Spans]:
        """One value of a body, for all of the op's elements."""
        axes = self.spans.axes([*op.spans, *op.reduced])
        whole = {held.axes for t in op.inputs if len((held := self.tiles[t]).axes) == len(axes)}
        axes = whole.pop() if len(whole) == 1 else axes
        along = _spans_of_scalars(op)
        known: dict[SSAValue, str] = {
            element: self.aligned(operand, axes)
            for element, operand in zip(op.body.block.args, op.inputs, strict=True)
        }
        self.memory.masks_of = lambda value: (
            self.spans.masks(self.spans.axes(list(along[value])), axes)
            if along.get(value)
            else None
        )
        ops = [each for each in op.body.block.ops if each.results]
        if result is not yielded(op.body)[0]:
            ops.remove(yielded(op.body)[0].owner)  # pyright: ignore[reportArgumentType]
        self.scalars.write(ops, known, result)
        self.memory.masks_of = lambda _: None
        if (constant := constant_value(result)) is not None and repr(constant) != "-0.0":
            fill = f"{number(constant, result.type)}, {dtype_of(result.type)}"
            return f"tl.full({self.spans.shape(axes)}, {fill})", axes
        text = self.scalars.tensor(result, known.get(result))
        if along.get(result, set()) != set(axes):
            text = f"tl.broadcast_to({text}, {self.spans.shape(axes)})"
        return text, axes

    def _zero_beyond(self, op: tile.BodyOp) -> frozenset[SSAValue]:
        (value,) = yielded(op.body)
        while isinstance(value.owner, arith.ExtFOp | arith.TruncFOp):
            value = value.owner.operands[0]
        if isinstance(value, BlockArgument) and value.block is op.body.block:
            return self.tiles[op.inputs[value.index]].zero_beyond
        if isinstance(value.owner, graph.ReadOp) and not value.owner.valid:
            return frozenset(_spans_of_scalars(op).get(value, ()))
        return frozenset()

    def map(self, op: tile.MapOp) -> None:
        (result,) = yielded(op.body)
        is_narrow = (
            op.result not in self.homes
            and narrow_type(op.result) is not None
            and any(
                isinstance(dot := use.operation, tile.DotOp) and narrow_factors(dot)
                for use in op.result.uses
            )
        )
        text, axes = self._elementwise(op, result.owner.operands[0] if is_narrow else result)  # pyright: ignore
        is_copy = any(text == self.tiles[operand].name for operand in op.inputs)
        name = text if is_copy else self._define(op.result, text, axes).name
        self.tiles[op.result] = Tile(name, axes, self._zero_beyond(op), is_narrow)

    def _padded(self, value: SSAValue, spans: Sequence[SSAValue]) -> Tile:
        """The tile with zeros past the ends of these spans."""
        held = self.tiles[value]
        missing = [span for span in held.axes if span in spans and span not in held.zero_beyond]
        if mask := self.spans.mask(missing, held.axes):
            name = self.names.fresh(f"{held.name}_padded")
            self.out.offer(name, f"tl.where({mask}, {held.name}, 0)")
            return replace(held, name=name)
        return held

    def reduce(self, op: tile.ReduceOp) -> None:
        element = tile.element(op.result)
        text, axes = self._elementwise(op, yielded(op.body)[0])
        is_neutral = self._zero_beyond(op) if op.monoid is Monoid.ADD else ()
        reduced = [span for span in axes if span in op.reduced]
        if mask := self.spans.mask([span for span in reduced if span not in is_neutral], axes):
            identity = self.scalars.literal(op.monoid.identity(element), element)
            text = f"tl.where({mask}, {text}, {identity})"
        extreme = f"{op.monoid.value}_along" if element in FLOAT_TYPES else f"tl.{op.monoid.value}"
        for span in reversed(reduced):
            text = f"{_REDUCTIONS.get(op.monoid, extreme)}({text}, axis={axes.index(span)})"
        self._define(op.result, text, tuple(span for span in axes if span not in reduced))

    def _matrix(self, held: Tile, groups: Sequence[tile.Spans]) -> str:
        """A tile with one axis for each group of its own."""
        text = expanded(held.name, held.axes, [span for group in groups for span in group])
        if all(len(group) == 1 for group in groups):
            return text
        shape = [product(self.spans[span].block for span in group) for group in groups]
        return f"tl.reshape({text}, {as_tuple(shape)})"

    def dot(self, op: tile.DotOp) -> None:
        factors, element = list(op.inputs[:2]), tile.element(op.result)
        depth, (left, right) = self.spans.axes(op.reduced), map(tile.axes, factors)
        rows, columns = product_sides(op, self.spans.axes(op.spans))
        if not (depth and rows and columns):
            self._multiply_and_sum(op)
            return
        if rows[0] not in left:
            factors.reverse()
        batch = self.spans.axes([span for span in op.spans if span in left and span in right])
        groups = [batch] * bool(batch)
        operands: list[str] = []
        for factor, own in zip(factors, ([rows, depth], [depth, columns]), strict=True):
            held = self._padded(factor, depth)
            wide = ".to(tl.float32)" * (held.is_narrow and not narrow_factors(op))
            operands.append(self._matrix(held, groups + own) + wide)
        if self.tf32 and element == f32 and not narrow_factors(op):
            operands = [f"round_to_tf32({factor})" for factor in operands]
        axes = (*batch, *rows, *columns)
        if shares := _shares_of_depth(axes, depth):
            (m, n), k = (self.spans[span].block for span in axes), block_size(depth[0]) // shares
            operands[0] = f"tl.permute(tl.reshape({operands[0]}, ({m}, {shares}, {k})), (1, 0, 2))"
            operands[1] = f"tl.reshape({operands[1]}, ({shares}, {k}, {n}))"
        elif op.addend:
            addend = Tile(self.aligned(op.addend, axes), axes)
            operands.append(self._matrix(addend, [*groups, rows, columns]))
        if element == f32 and not narrow_factors(op):
            operands.append(f'input_precision="{"tf32" if self.tf32 else "ieee"}"')
        elif element == f64:
            operands.append("out_dtype=tl.float64")
        text = f"tl.dot({', '.join(operands)})"
        if shares:
            text = f"tl.sum({text}, axis=0)" + (
                f" + {self.aligned(op.addend, axes)}" if op.addend else ""
            )
        if len(axes) > len(groups) + 2:
            text = f"tl.reshape({text}, {self.spans.shape(axes)})"
        self._define(op.result, text, axes)

    def _multiply_and_sum(self, op: tile.DotOp) -> None:
        """A product in which one edge is 1."""
        kept, depth = self.spans.axes(op.spans), self.spans.axes(op.reduced)
        axes = self.spans.axes([*kept, *depth])
        text = " * ".join(self.aligned(factor, axes) for factor in op.inputs[:2])
        if mask := self.spans.mask(depth, axes):
            text = f"tl.where({mask}, {text}, 0)"
        for span in reversed(depth):
            text = f"tl.sum({text}, axis={axes.index(span)})"
        addend = f"{self.aligned(op.addend, kept)} + " if op.addend else ""
        self._define(op.result, f"{addend}{grouped(text) if addend else text}", kept)


_WARP_GROUP_ROWS, _WARP_EDGE = 64, 16


def _shares_of_depth(axes: tile.Spans, depth: tile.Spans) -> int:
    """Each warp would do all of a product with so few results, so they share its depth."""
    if list(map(block_size, axes)) != [_WARP_EDGE] * 2 or depth[1:]:
        return 0
    shares = min(CARD.warps, block_size(depth[0]) // _WARP_EDGE)
    return shares if shares > 2 else 0


def product_sides(op: tile.DotOp, axes: tile.Spans) -> tuple[tile.Spans, tile.Spans]:
    """The axes of the rows and of the columns. Hopper's tensor cores need 64 rows."""
    left, right = map(tile.axes, op.inputs[:2])
    sides = [tuple(span for span in axes if span not in other) for other in (right, left)]
    if all(sides):
        sides.sort(key=lambda side: axes.index(side[0]))
        rows, columns = (prod(map(block_size, side)) for side in sides)
        if rows < _WARP_GROUP_ROWS <= columns:
            sides.reverse()
    return sides[0], sides[1]

"""Lowering the values of one kernel: what each tile is, and the buffer that holds it, if any."""

from __future__ import annotations

from collections.abc import Collection

from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64, i1
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialects import graph, tile, tt
from ...dialects.graph import tensor_type
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS, constant_value
from ...dialects.graph.scalar import yielded
from ...dialects.tt import Format, Role
from ..base import users
from .base import refuse
from .builder import Builder
from .expressions import (
    COSTLY,
    Expression,
    Held,
    Number,
    Positions,
    Product,
    Reduction,
    call,
    unrounded,
)
from .formulas import formula
from .indexing import (
    Access,
    Indexing,
    Layout,
    element_of,
    is_integer,
    reads_argument,
    tensor_of,
    wide,
)
from .integers import Integers
from .layouts import Layouts, Roles, load_behind
from .sections import Sections, capacity

_LARGEST_EXACT = 2**24
_INEXACT = "a position is beyond 2^24, the most that the tenstorrent target computes with in tiles"
_TAKING_INTEGERS = (arith.CmpiOp, arith.SIToFPOp)


class Tiles:
    def __init__(self, kernel: tile.KernelOp, host: Builder, has_f32_dst: bool) -> None:
        self.host, self.builder, self.indexing = host, Builder(), Indexing()
        self.integers = Integers(kernel, host, self.builder, self.indexing)
        self.sections = Sections(self.builder, self.integers.runs)
        self.layouts = Layouts(kernel, self.indexing)
        self.buffers: list[tt.BufferOp] = []
        self.expressions: dict[SSAValue, Expression] = {}
        # bf16 counts exactly only to 256, which would move a mask.
        self.has_f32_dst = has_f32_dst or any(
            isinstance(op, _TAKING_INTEGERS) and not self.indexing.is_scalar(operand)
            for op in kernel.walk()
            for operand in op.operands
        )
        self.exact = Format.F32 if self.has_f32_dst else Format.BF16
        self.factor = Format.TF32 if self.has_f32_dst else Format.BF16

    def buffer(
        self,
        name: str | None,
        layout: Layout,
        format: Format,
        ends: tuple[Role, Role] = (Role.COMPUTE, Role.COMPUTE),
        depth: int = 1,
    ) -> SSAValue:
        self.buffers.append(op := tt.BufferOp(depth, capacity(*layout), format, *ends))
        op.location, op.result.name_hint = self.builder.location, name or "block"
        return op.result

    def awaited(self, buffer: SSAValue, layout: Layout, read: tt.ReadOp | None = None) -> Held:
        self.builder.add(tt.WaitOp(buffer))
        self.builder.scopes[-1].awaited.append(buffer)
        return Held(buffer, layout, read)

    def held(
        self,
        expression: Expression,
        layout: Layout,
        name: str | None,
        format: Format,
        zeroed: Collection[object] = (),
        depth: int = 1,
    ) -> Held:
        buffer = self.buffer(name, layout, format, depth=depth)
        self.sections.push(expression, layout, buffer, zeroed)
        return self.awaited(buffer, layout)

    def expression(self, value: SSAValue) -> Expression:
        """For a tile or a scalar. The ops of a body are lowered when its result is asked for."""
        if value not in self.expressions:
            if self.indexing.is_scalar(value):
                return self._number(value)
            self.expressions[value] = self._lower(value)
        return self.expressions[value]

    def _number(self, value: SSAValue) -> Number:
        scalar = self.integers.at_origin(value)
        if element_of(value) == i1:
            scalar = self.builder.select(scalar, 1, 0)
        return Number(float(scalar) if isinstance(scalar, int) else scalar)

    def _lower(self, value: SSAValue) -> Expression:
        op = value.owner
        if element_of(value) == f64:
            refuse(value, "it has no f64")
        if isinstance(value, BlockArgument):
            around = value.block.parent_op()
            assert isinstance(around, tile.BodyOp)
            return self.expression(around.inputs[value.index])
        if (number := constant_value(value)) is not None:
            return Number(float(number))
        match op:
            case tile.IotaOp():
                return Positions(op.span)
            case tile.LoadOp() | graph.ReadOp():
                return self._load(op)
            case tile.MapOp():
                return self.expression(yielded(op.body)[0])
            case tile.ReduceOp():
                terms = self.expression(yielded(op.body)[0])
                return self._reduction(op, op.monoid.value, terms)
            case tile.DotOp():
                return self._product(op)
        assert isinstance(op, Operation)
        if not isinstance(op, PURE_SCALAR_OPS):
            refuse(op, "it has no such op")
        result = formula(op, *map(self.expression, op.operands))
        for operand in op.operands if isinstance(op, _TAKING_INTEGERS) else ():
            if not self.indexing.is_scalar(operand):
                self.builder.limit(self.integers.bound(operand), _LARGEST_EXACT, _INEXACT)
        return result

    def define(self, value: SSAValue) -> None:
        """Lower a tile where it stands, and put it in a buffer unless it can wait for its user."""
        expression = self.expression(value)
        if expression.cost >= COSTLY and not self._is_used_in_passing(value):
            layout = self.layouts.of(tile.axes(value))
            self.expressions[value] = self.held(expression, layout, value.name_hint, self.exact)

    def _is_used_in_passing(self, value: SSAValue) -> bool:
        """Whether it has one user, which needs each of its hardware tiles once."""
        user, *others = users(value)
        if others or user.parent is not value.owner.parent:
            return False
        if not isinstance(user, tile.ComputeOp) or user in self.layouts.products:
            return True
        return wide((*user.spans, *user.reduced)) == wide(tile.axes(value))

    def _reduction(self, op: tile.ComputeOp, monoid: str, terms: Expression) -> Expression:
        if is_integer(op.result):
            refuse(op, "it cannot reduce integers")
        spans, reduced = tile.all_axes(op.inputs), wide(op.reduced)
        if len(wide(spans)) > 2:
            refuse(op, "its operands have more than two axes that are longer than 1")
        return Reduction(self.layouts.of(spans), monoid, terms, reduced) if reduced else terms

    def _product(self, op: tile.DotOp) -> Expression:
        addend = self.expression(op.addend) if op.addend else None
        if roles := self.layouts.products.get(op):
            return Product(roles.layout, *self.factors(roles), addend or Number(0.0))
        total = self._reduction(op, "add", call("mul", *map(self.expression, op.inputs[:2])))
        return call("add", total, addend) if addend else total

    def factors(self, roles: Roles) -> tuple[Held, Held]:
        """Both end in zeros along the depth, since zero times what padding holds may be NaN."""
        factors: list[Held] = []
        for value, layouts in zip((roles.left, roles.right), factor_layouts(roles), strict=True):
            factor = self.expression(value)
            if (
                isinstance(factor, Held)
                and factor.read
                and factor.layout in layouts
                and tt.buffer_of(factor.buffer).format is not Format.F32
            ):
                factor.read.zero_padding(factor.layout.index(roles.depth))
            else:
                format = Format.BF16 if unrounded(factor) else self.factor
                preferred = self.layouts.of(tile.axes(value))
                layout = preferred if preferred in layouts else layouts[0]
                factor = unrounded(factor) or factor
                factor = self.held(factor, layout, value.name_hint, format, [roles.depth])
            factors.append(factor)
        return factors[0], factors[1]

    def only_feeds_products(self, value: SSAValue) -> bool:
        """Whether nothing needs more of a loaded value than the matrix unit takes of it."""
        for use in value.uses:
            op = use.operation
            if isinstance(op, tile.MapOp):
                follower = op.body.block.args[use.index]
            elif isinstance(op, graph.YieldOp) and isinstance(around := op.parent_op(), tile.MapOp):
                follower = around.result
            elif isinstance(op, arith.ExtFOp):
                follower = op.result
            elif op in self.layouts.products and use.index < 2:
                continue
            else:
                return False
            if not self.only_feeds_products(follower):
                return False
        return True

    def is_streamed(self, value: SSAValue, layouts: Collection[Layout]) -> bool:
        """Whether a factor goes from the reader straight to the matrix unit."""
        op = load_behind(value)
        if op is None or self.indexing.layout(op) not in layouts:
            return False
        return self._format(op) is not Format.F32

    def _format(self, op: tile.LoadOp | graph.ReadOp) -> Format:
        format = _stored_format(op)
        if format is Format.F32 and (not self.has_f32_dst or self.only_feeds_products(op.result)):
            return Format.TF32
        return format

    def _window(self, op: Access) -> tuple[SSAValue, list[SSAValue], list[tt.Side], Layout]:
        tensor, origin = self.integers.window(op)
        layout, steps, value = self.indexing.layout(op), self.indexing.steps(op), self.builder.value
        sides = [
            tt.Side(value(self.integers.runs[span].length), steps[span])
            if span is not None
            else tt.Side(value(1), (0,) * len(origin))
            for span in layout
        ]
        return tensor, list(map(value, origin)), sides, layout

    def _load(self, op: tile.LoadOp | graph.ReadOp) -> Expression:
        format, add = self._format(op), self.builder.add
        if reads_argument(op) and element_of(op.result) == f32:
            return Number(self.host.hoisted(graph.ReadOp, op.operands[0]))
        tensor, origin, sides, layout = self._window(op)
        name = graph.root_of(tensor_of(op)).name_hint
        buffer = self.buffer(name and f"{name}_in", layout, format, (Role.READER, Role.COMPUTE))
        add(tt.ReserveOp(buffer))
        read = add(tt.ReadOp(tensor, origin, sides, buffer, capacity(layout.columns)))
        add(tt.PushOp(buffer))
        return self.awaited(buffer, layout, read)

    def store(self, op: tile.StoreOp | graph.WriteOp, value: SSAValue) -> None:
        format, add, expression = _stored_format(op), self.builder.add, self.expression(value)
        tensor, origin, sides, layout = self._window(op)
        name = graph.root_of(tensor_of(op)).name_hint
        buffer = self.buffer(name and f"{name}_out", layout, format, (Role.COMPUTE, Role.WRITER))
        if format is Format.BF16:
            expression = unrounded(expression) or expression
        # Whole tiles are written where they can be, and ttnn expects zeros in a tensor's padding.
        self.sections.push(expression, layout, buffer, zeroed=layout)
        add(tt.WaitOp(buffer))
        add(tt.WriteOp(tensor, origin, sides, buffer, capacity(layout.columns)))
        add(tt.PopOp(buffer))


def factor_layouts(roles: Roles) -> tuple[list[Layout], list[Layout]]:
    """The matrix unit can transpose only its right factor."""
    (rows, columns), depth = roles.layout, roles.depth
    return [Layout(rows, depth)], [Layout(depth, columns), Layout(columns, depth)]


def _stored_format(op: Access) -> Format:
    element = tensor_type(tensor_of(op)).element
    if element == f64:
        refuse(op, "it has no f64")
    if element not in tt.STORED_AS:
        refuse(op, f"tiles hold bf16, f16, f32 or bool, not {element}")
    return tt.STORED_AS[element]

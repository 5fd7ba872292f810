"""A scatter as loops over its rows. Workers share only what cannot meet, so the order is fixed."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, f32, f64, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph import Access, Cut, Extent, Monoid, TensorType, tensor_type
from ...dialects.graph.arithmetic import constant_value, is_math_function, predicate_of
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import default_indices
from ...dialects.graph.scalar import has_reads, yielded
from ..base import fresh_name, fusable_map
from ..builders import ceil_div
from ..machines import Machine
from ..sizes import Sizes
from .in_place import store_back
from .lowering import Replacement

_LONG = 4096
"""More rows than this, and than the table has, are added in f64: they may all meet in one."""
_DEEPEST = 6


def _cast(new: Replacement, tensor: SSAValue, element: Attribute) -> SSAValue:
    source = Access(tensor, default_indices(tensor))
    return new.add(graph.MapOp([source], source.indices, lambda x: converted(x, element)))


def _element(
    new: Replacement, tensor: SSAValue, at: Sequence[SSAValue], depth: int = _DEEPEST
) -> SSAValue:
    """Plain arithmetic is done on the one element, which saves storing all of them."""
    if isinstance(tensor.owner, graph.IotaOp):
        return at[0]
    op = fusable_map(tensor)
    if not depth or not op or has_reads(op.body) or any(map(is_math_function, op.body.ops)):
        return new.add(graph.ReadOp(tensor, at))
    body, places = op.body.clone().block, dict(zip(op.kept, at, strict=True))
    for argument, (value, indices) in zip(body.args, op.accesses, strict=True):
        if argument.uses:
            own = [places[index] for index in indices]
            argument.replace_all_uses_with(_element(new, value, own, depth - 1))
    assert body.last_op
    (result,) = body.last_op.operands
    Rewriter.erase_op(body.last_op)
    Rewriter.inline_block(body, InsertPoint.at_end(new.block))
    return result


def _same_number(scalar: SSAValue) -> SSAValue:
    """What a position that is not negative was before it was widened, or counted from the end."""
    op = scalar.owner
    if isinstance(op, arith.IndexCastOp) and {op.input.type, scalar.type} == {i64, IndexType()}:
        return _same_number(op.input)
    if isinstance(op, arith.SelectOp) and isinstance(test := op.cond.owner, arith.CmpiOp):
        is_sign = predicate_of(test) == "slt" and constant_value(test.rhs) == 0
        return _same_number(op.rhs) if is_sign and test.lhs is op.rhs else scalar
    return scalar


def _own_index(access: Access) -> str | None:
    """The index along which a tensor of positions just counts, if it does."""
    if isinstance(access.value.owner, graph.IotaOp):
        return access.indices[0]
    if not (op := fusable_map(access.value)):
        return None
    pairs = zip(op.body.block.args, op.accesses_under(access.indices), strict=True)
    operands = dict[SSAValue, Access](pairs)
    source = operands.get(_same_number(yielded(op.body)[0]))
    return source and _own_index(source)


@dataclass
class LowerScatter(RewritePattern):
    machine: Machine
    sizes: Sizes
    symbols: set[str]

    def _accumulator(self, op: graph.Scatter) -> Attribute:
        shape, element = op.result.type.data
        if element != f32 or isinstance(op, graph.ScatterOp) or not self.machine.has_doubles:
            return element
        rows = self.sizes.product(tensor_type(op.positions[0]).shape, op)
        most = self.sizes.product(shape[: len(op.positions)], op).apply("max", _LONG)
        return f64 if (rows > most).decide(unknown=True) else f32

    def _strip(self, new: Replacement, columns: Extent, loops: ExitStack) -> Cut:
        taken, width = self.symbols, self.machine.strip
        strips, own = fresh_name("strips", taken), fresh_name("width", taken)
        new.block.add_op(graph.BindOp(strips, new.add(ceil_div(index(columns), index(width)))))
        strip = loops.enter_context(new.parallel(strips, "strip"))
        start = new.add(arith.MuliOp(strip, index(width)), "start")
        new.block.add_op(graph.BindOp(own, new.add(arith.SubiOp(index(columns), start)), width))
        return Cut.of(start, own)

    def _rows(
        self, new: Replacement, op: graph.Scatter, trailing: Sequence[Extent], loops: ExitStack
    ) -> tuple[list[SSAValue], Cut | None]:
        """Open the loops, the parallel ones first. Gives a row's position, and a strip of it."""
        names = default_indices(op.positions[0])
        extents = dict(zip(names, tensor_type(op.positions[0]).shape, strict=True))
        own = {_own_index(Access(each, names)) for each in op.positions}
        last = names[-1] if names and names[-1] in own and not trailing else None
        row = {
            name: loops.enter_context(new.parallel(extents[name], "row"))
            for name in names
            if name in own and name != last
        }
        columns = extents[last] if last else trailing[-1] if trailing else None
        strip = None if columns is None else self._strip(new, columns, loops)
        if not row and not strip:  # On a device, all of a parallel loop is one launch.
            loops.enter_context(new.parallel(1, "once"))
        for name in (name for name in names if name not in row):
            extent = strip.runs[0].extent if strip and name == last else extents[name]
            row[name] = loops.enter_context(new.counting(index(extent), "row"))
        if strip and last:
            row[last] = new.add(arith.AddiOp(strip.start, row[last]), "row")
        return [row[name] for name in names], strip

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: graph.Scatter, rewriter: PatternRewriter, /) -> None:
        new, (shape, element) = Replacement(op, rewriter), op.result.type.data
        wide, trailing = self._accumulator(op), shape[len(op.positions) :]
        if store := store_back(op.base, op.result) if wide == element else None:
            op.detach()
            Rewriter.insert_op(op, InsertPoint.before(store))
            table = store.memory
            rewriter.erase(store)
        else:
            table = new.add(graph.AllocOp(TensorType.of(shape, wide)), op.result.name_hint)
            new.block.add_op(graph.StoreOp(_cast(new, op.base, wide), table))
        adds = isinstance(op, graph.ScatterAddOp)

        def plus(total: SSAValue, term: SSAValue) -> SSAValue:
            return Monoid.ADD.op(wide)(total, converted(term, wide)).result

        with ExitStack() as loops:
            row, strip = self._rows(new, op, trailing, loops)
            at = [new.add(_element(new, each, row), "at") for each in op.positions]
            if trailing:
                rest = [*[None] * (len(trailing) - 1), strip]
                place = new.add(graph.ViewOp(table, [*map(Cut, at), *rest]))
                terms = new.add(graph.ViewOp(op.updates, [*map(Cut, row), *rest]))
                if adds:
                    names = default_indices(place)
                    operands = [Access(new.add(graph.LoadOp(place)), names), Access(terms, names)]
                    terms = new.add(graph.MapOp(operands, names, plus))
                new.block.add_op(graph.StoreOp(terms, place))
            else:
                term = _element(new, op.updates, row)
                total = plus(graph.ReadOp(table, at).result, term) if adds else term
                new.block.add_op(graph.WriteOp(table, at, new.add(total)))
        new.finish(_cast(new, new.add(graph.LoadOp(table)), element))

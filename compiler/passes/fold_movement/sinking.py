"""gather(f(x)) -> f(gather(x)), where that is cheaper than to store f(x).

The sweep goes from the last op to the first, so all windows of an op are known when it is reached.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from xdsl.dialects import arith, cf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.effects import is_overwritten, memories_read
from ...dialects.footprints import slides_evenly
from ...dialects.function import SIZES_AGREE
from ...dialects.graph import Access, Affine, GatherOp, IndexedOp, tensor_type
from ...dialects.graph.formulas import is_within, selected, zero
from ...dialects.graph.scalar import has_reads, is_copy, uniform_value
from ...dialects.nesting import function_around
from ..base import FALLBACK, MAX_COPIES, finishes_reduction, note, users
from ..cleanup import erase_unused
from ..comparisons import compared_with_a_window
from ..machines import Machine
from ..ordering import sort_topologically
from ..sizes import ZERO, Sizes
from ..windows import Window, WindowBuilder, has_data
from .picking import Picking

_MOST_WINDOWS = 256
"""Of pairs, which are stored after all where a stencil of stencils has more."""


def _is_free(op: IndexedOp) -> bool:
    if isinstance(op, graph.MapOp):
        return is_copy(op.body) or uniform_value(op.body) is not None
    is_affine = isinstance(op, GatherOp) and not any(map(has_data, op.subscripts))
    return is_affine or isinstance(op, graph.IotaOp)


def _unchecked_axes(op: IndexedOp) -> list[int]:
    """Those of an op's result that no window of its operands would go along."""
    accesses = op.accesses
    if isinstance(op, graph.MapOp):  # An operand that only gives an extent is never read.
        accesses = [each for each, x in zip(accesses, op.body.block.args, strict=True) if x.uses]
    checked = {name for access in accesses for name in access.indices}
    if isinstance(op, GatherOp) and not op.padded and not op.guard:
        pairs = zip(op.subscripts, tensor_type(op.source).shape, strict=True)
        checked.update(x.plain for x, extent in pairs if op.extents.get(x.plain) == extent)
    return [axis for axis, name in enumerate(op.kept) if name not in checked]


def _lies_inside(window: Window, subscript: Affine, extent: graph.Extent) -> bool:
    """Whether that holds for all sizes."""
    low = high = subscript.factor(None)
    for name in subscript.variables:
        if not isinstance(name, str):
            return False
        step = subscript.factor(name)
        reach = step * (Affine.size(window.extents[name]) - Affine.size(1))
        signs = {number > 0 for number in step.terms.values()}
        if len(signs) > 1:
            return False
        low, high = (low, high + reach) if True in signs else (low + reach, high)
    room = Affine.size(extent) - Affine.size(1) - high
    return all(number > 0 for each in (low, room) for number in each.terms.values())


def _require_inside(builder: WindowBuilder, op: GatherOp, axes: list[int]) -> None:
    window, shape = Window.of(op), tensor_type(op.source).shape
    if SIZES_AGREE in function_around(op).attributes:  # The caller cannot have checked data.
        axes = [n for n in axes if Access in map(type, window.subscripts[n].variables)]
    for subscript, extent in ((window.subscripts[axis], shape[axis]) for axis in axes):
        if not _lies_inside(window, subscript, extent):
            is_inside = is_within(builder.ends(window, subscript), [extent] * 2)
            holds = builder.add(arith.OrIOp(builder.is_empty(window), is_inside))
            builder.block.add_op(
                check := cf.AssertOp(holds, "a window is out of range for its axis")
            )
            check.location = op.location


def _keep_checks(builder: WindowBuilder, op: IndexedOp, gather: GatherOp) -> None:
    """Assert what no gather will check once this one has sunk through an op."""
    if not gather.padded:
        _require_inside(builder, gather, _unchecked_axes(op))
    elif isinstance(op, GatherOp) and not op.padded and not any(map(has_data, op.subscripts)):
        _require_inside(builder, op, list(range(len(op.subscripts))))


class Sinker:
    def __init__(self, function: FuncOp, sizes: Sizes, machine: Machine) -> None:
        self.function, self.sizes, self.machine = function, sizes, machine
        self.position: dict[Operation, int] = {}
        self.open_outside: set[Operation] = set()
        """The padded gathers whose readers choose something else for what lies outside."""

    def run(self) -> None:
        while changed := self._sweep():
            for block in changed:
                sort_topologically(block)
            erase_unused(self.function)

    def _sweep(self) -> set[Block]:
        self.position = {op: number for number, op in enumerate(self.function.walk())}
        changed: set[Block] = set()
        for op in reversed(list(self.position)):
            if not isinstance(op, IndexedOp) or isinstance(op, graph.FoldOp) or not op.parent:
                continue
            if not (groups := self._windows(op)):
                continue
            picks = bool(compared_with_a_window(op.result.value))
            if self._can_pick(op, groups) if picks else self._is_worth_it(op, groups):
                changed.update(
                    gather.parent for group in groups for gather in group if gather.parent
                )
                for group in groups:
                    self._sink(op, sorted(group, key=self.position.__getitem__), picks)
                if not op.result.value.uses:
                    Rewriter.erase_op(op)
        return changed

    def _windows(self, op: IndexedOp) -> list[list[GatherOp]]:
        """The gathers that could be computed from an op's operands, with equal ones together."""
        value, groups = op.result.value, defaultdict[Hashable, list[GatherOp]](list)
        gathers = [x for x in users(value) if isinstance(x, GatherOp) and x.source is value]
        if not gathers or op.schedule != graph.Schedule():
            return []
        if isinstance(op, graph.LoadOp):
            if is_overwritten(op.inputs[0], op, value):
                return []
        elif (memories_read(op) and is_overwritten(op.operands[0], op, value)) or (
            isinstance(op, graph.MapOp) and has_reads(op.body)
        ):
            return []
        for gather in sorted(gathers, key=self.position.__getitem__):
            window = Window.of(gather)
            is_checked = gather.padded or not any(
                has_data(window.subscripts[axis]) for axis in _unchecked_axes(op)
            )
            is_plain = not gather.guard and not window.broadcasts and gather.schedule == op.schedule
            if is_checked and is_plain and not isinstance(gather.parent_op(), graph.FoldOp):
                groups[gather.parent, window.key, gather in self.open_outside].append(gather)
        return list(groups.values())

    def _can_pick(self, op: IndexedOp, groups: list[list[GatherOp]]) -> bool:
        """Whether windows that must have a sum's own bits can do without storing it."""
        if not self.sizes.outgrows(op.result.value, op):
            return False
        if len(groups) <= MAX_COPIES and all(Picking.of(x[0], self.sizes) for x in groups):
            return True
        note(op, "these pairs are stored, to be compared with a window of them", FALLBACK)
        return False

    def _is_worth_it(self, op: IndexedOp, groups: list[list[GatherOp]]) -> bool:
        value, gathers = op.result.value, [group[0] for group in groups]
        if isinstance(op, graph.LoadOp) or _is_free(op):
            return not self._is_dear_padding(op, gathers)
        if self.sizes.outgrows(value, op):
            return len(groups) <= _MOST_WINDOWS
        if any(gather.parent is not op.parent for gather in gathers):
            return False
        whole = self.sizes.product(tensor_type(value).shape, op)
        parts = sum((self.sizes.product(x.extents.values(), x) for x in gathers), ZERO)
        if finishes_reduction(value):
            return len(users(value)) == sum(map(len, groups)) and bool(parts * 2 <= whole)
        is_even = all(len(gather.kept) <= len(op.kept) and not gather.inputs for gather in gathers)
        if is_even and len(groups) <= MAX_COPIES:
            return True
        return len(groups) <= 4 * MAX_COPIES and bool(parts <= whole * 2)

    def _is_dear_padding(self, op: IndexedOp, gathers: list[GatherOp]) -> bool:
        """Whether sliding windows would clip each element of a pad many times."""
        slides = all(len(gather.kept) > len(op.kept) for gather in gathers)
        if not (self.machine.stores_padding and isinstance(op, GatherOp) and op.padded and slides):
            return False
        if op in self.open_outside or self.sizes.outgrows(op.result.value, op):
            return False
        is_plain = not op.inputs and all(len(each.variables) <= 1 for each in op.subscripts)
        if is_plain and all(slides_evenly(x) and self._is_read_once(x) for x in gathers):
            return False  # Each tile pads its own footprint.
        whole = self.sizes.product(tensor_type(op.result.value).shape, op)
        return bool(
            sum((self.sizes.product(x.extents.values(), x) for x in gathers), ZERO) >= whole
        )

    def _is_read_once(self, windows: GatherOp) -> bool:
        """Whether it is reduced, with no more of other axes than one tile has."""
        reader = windows.result.value.get_user_of_unique_use()
        if not isinstance(reader, graph.ReduceOp | graph.ContractOp):
            return False
        own = next(x.indices for x in reader.accesses if x.value is windows.result.value)
        others = (extent for index, extent in reader.extents.items() if index not in own)
        return bool(self.sizes.product(others, reader) <= self.machine.square)

    def _sink(self, op: IndexedOp, group: list[GatherOp], picks: bool) -> None:
        first, builder = group[0], WindowBuilder()
        window, shape = Window.of(first), tensor_type(first.source).shape

        def read(operand: SSAValue, part: Window) -> SSAValue:
            gather = part.gather(operand)
            self.open_outside.update([gather] if gather.padded else [])
            gather.location = first.location
            return builder.add(gather, operand.name_hint)

        if isinstance(op, graph.LoadOp):
            for gather in group:
                gather.operands[0] = op.inputs[0]
            return
        _keep_checks(builder, op, first)
        picking = Picking.of(first, self.sizes) if picks else None
        value = builder.through(op, picking.whole if picking else window, read)
        value = picking.picked(builder, value, first) if picking else value
        if isinstance(op, GatherOp) and (op in self.open_outside or not op.padded):
            self.open_outside.update([value.owner] if isinstance(value.owner, GatherOp) else [])
        if first.padded and first not in self.open_outside:
            operands = [builder.inside(window, shape), Access(value, window.indices)]
            filled = graph.MapOp(
                operands, window.indices, lambda c, x: selected(c, x, zero(x.type))
            )
            value = builder.add(filled, first.result.value.name_hint)
        self.position |= dict.fromkeys(builder.block.ops, self.position[first])
        Rewriter.inline_block(builder.block, InsertPoint.before(first))
        for gather in group:
            Rewriter.replace_op(gather, [], [value])

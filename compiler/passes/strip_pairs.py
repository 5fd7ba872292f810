"""Keep a strip of pairs at a time, where several wide products read them.

A tile of one nest cannot serve such products well, and each alone would compute the pairs again.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnknownLoc
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.effects import is_pure, memories_read
from ..dialects.function import is_ein, memories_written, memory_of
from ..dialects.graph import (
    Access,
    ContractOp,
    MapOp,
    Place,
    ReduceOp,
    Schedule,
    StoreOp,
    tensor_type,
)
from ..dialects.graph.arithmetic import constant
from ..dialects.graph.arithmetic import extent_value as index
from ..dialects.graph.indexed import default_extents
from ..dialects.graph.scalar import is_copy
from ..dialects.narrow import narrow_type
from ..dialects.scope import free_values
from .base import FunctionPass, fresh_name, note, symbols_around, tensor_ops
from .builders import BufferBuilder, ceil_div
from .cleanup import erase_unused
from .ordering import sort_topologically
from .sizes import ZERO, Sizes, parallel_extents
from .windows import Slices

Reduction = ReduceOp | ContractOp
_WIDE, _MANY = 256, 2**23
_STRIP, _LENGTHS = 2**23, (2048, 512, 256)
"""A strip has the first of these lengths with which it holds no more pairs, or else the last."""


def _multiplies(op: Operation) -> bool:
    return isinstance(op, ContractOp) and op.is_matrix_product


@dataclass
class _Pairs:
    """Tensors of one shape that maps make of each other, and the reductions that end them."""

    axes: dict[SSAValue, int]
    """Which axis of each is cut."""
    readers: dict[Reduction, str]

    @staticmethod
    def around(product: ContractOp, axis: int) -> _Pairs | None:
        found, rank = _Pairs({product.outputs[0]: axis}, {}), len(product.kept)
        for value in (pending := list(found.axes)):
            maker = [value.owner] if isinstance(value.owner, MapOp) else []
            for op in dict.fromkeys([*(use.operation for use in value.uses), *maker]):
                is_open = isinstance(op, MapOp | Reduction) and op.schedule == Schedule()
                if not is_open or op.parent is not product.parent or not is_pure(op):
                    return None
                assert isinstance(op, MapOp | Reduction)
                whole = [x for x in (*op.accesses, op.result) if len(x.indices) >= rank]
                (name, *others) = {x.indices[found.axes[value]] for x in whole if x.value is value}
                if others or (isinstance(op, MapOp) and len(op.kept) > rank):
                    return None
                if isinstance(op, Reduction):
                    found.readers[op] = name
                    continue
                for each, indices in whole:
                    if each not in found.axes and isinstance(each.owner, MapOp | ContractOp):
                        found.axes[each] = indices.index(name)
                        pending.append(each)
        return found

    def last_reader(self) -> Operation | None:
        """Unless an op before that needs another reader's result, or writes what the pairs read."""
        block = next(iter(self.readers)).parent
        assert block
        first, *_, last = sorted(self.readers, key=block.get_operation_index)
        late, op = set[SSAValue](), first
        while op:
            if not late.isdisjoint(free_values(op)):
                if op in self.readers or not is_pure(op):
                    return None
                late.update(op.results)
            late.update(op.results if op in self.readers else ())
            op = None if op is last else op.next_op
        return last


def _sole_store(op: Reduction, last: Operation) -> StoreOp | None:
    """The store that takes a result, if it is the first op to touch its memory."""
    user = op.outputs[0].get_user_of_unique_use()
    while (
        isinstance(user, MapOp) and is_copy(user.body) and user.keeps_positions_of(user.inputs[0])
    ):
        user = user.outputs[0].get_user_of_unique_use()
    if not isinstance(user, StoreOp) or user.parent is not last.parent or not user.parent:
        return None
    before = takewhile(lambda each: each is not user, user.parent.ops)
    touched = (memories_read(each) | memories_written(each) for each in before)
    is_first = not any(memory_of(user.memory) in each for each in touched)
    return user if is_first and isinstance(user.memory, BlockArgument) else None


def _filled(new: BufferBuilder, like: SSAValue, number: float) -> SSAValue:
    extents, element = default_extents(like), tensor_type(like).element
    axes = [Access(new.add(graph.IotaOp(extent)), (name,)) for name, extent in extents.items()]
    return new.add(MapOp(axes, tuple(extents), lambda *_: constant(number, element)))


def _in_strips(pairs: _Pairs, last: Operation, symbol: str, step: int) -> None:
    new, (value, axis) = BufferBuilder(), next(iter(pairs.axes.items()))
    shape, homes = tensor_type(value).shape, dict[Reduction, SSAValue]()
    stores = {op: store for op in pairs.readers if (store := _sole_store(op, last))}
    for op, name in pairs.readers.items():
        homes[op] = stores[op].memory if op in stores else new.allocate(op.outputs)[0]
        if name in op.reduced:
            nothing = op.monoid.identity(op.result.element)
            new.store([_filled(new, op.outputs[0], nothing)], [homes[op]])
    length = new.add(index(step))
    with new.counting(new.add(ceil_div(index(shape[axis]), length)), "strip") as strip:
        start = new.add(arith.MuliOp(strip, length), "start")
        rest = new.add(arith.SubiOp(index(shape[axis]), start), "rest")
        new.block.add_op(graph.BindOp(symbol, rest, step))
        # A factor is widened slice by slice, or its product would not know it for narrow.
        slices = Slices(
            new.block,
            start,
            symbol,
            lambda op: op.outputs[0] in pairs.axes or bool(narrow_type(op.outputs[0])),
        )
        for op, name in pairs.readers.items():
            part, home = slices.of_operands(op, name).result, homes[op]
            if name in op.reduced:
                both = [Access(new.load([home])[0], op.kept), part]
                new.store([new.add(MapOp(both, op.kept, op.monoid.op(part.element)))], [home])
            else:
                new.store([part.value], [slices.of(home, op.kept.index(name))])
        read = dict.fromkeys(x for op in pairs.readers for x in op.inputs if x in pairs.axes)
        for value in (slices.of(each, pairs.axes[each]) for each in read):
            maker = value.owner
            assert isinstance(maker, graph.IndexedOp)
            maker.set_schedule(Schedule(Place.KERNEL))
            note(maker, "several wide products read these pairs, so a strip of them is kept")
    for op, home in homes.items():
        if op in stores:
            Rewriter.erase_op(stores[op])
        else:
            op.outputs[0].replace_all_uses_with(new.load([home])[0])
    for op in new.block.walk():
        op.location = last.location if isinstance(op.location, UnknownLoc) else op.location
    assert last.parent
    Rewriter.inline_block(new.block, InsertPoint.after(last))
    sort_topologically(last.parent)


def _pays(pairs: _Pairs, sizes: Sizes) -> bool:
    products = [op for op in pairs.readers if _multiplies(op)]
    if len(products) < 2:
        return False
    own = [(op, each) for op in products for each in op.accesses if each.value in pairs.axes]
    others = (
        sizes.product((n for i, n in op.extents.items() if i not in access.indices), op) > _WIDE
        for op, access in own
    )
    return bool(sum(others, ZERO) > 0)


@dataclass(frozen=True)
class StripPairs(FunctionPass):
    """Go through many pairs in strips, and store each for the wide products that read it."""

    name = "strip-pairs"

    def run(self, function: FuncOp) -> None:
        if is_ein(function) or any(tile.kernels(function)):
            return
        sizes, symbols = Sizes(function), symbols_around(function)
        for op in tensor_ops(function):
            if not op.parent or not isinstance(op, ContractOp) or not op.is_matrix_product:
                continue
            shape = op.outputs[0].type.shape
            if parallel_extents(op) or not sizes.is_pairs(shape, op):
                continue
            pairs = _Pairs.around(op, 0)
            if not pairs or not _pays(pairs, sizes) or not sizes.product(shape, op) >= _MANY:
                continue
            axis, lengths = 0, [sizes.of(extent, op) for extent in shape]
            for other in range(1, len(shape)):
                axis = other if lengths[other] > lengths[axis] else axis
            if (pairs := _Pairs.around(op, axis)) and (last := pairs.last_reader()):
                across = sizes.product(shape[:axis] + shape[axis + 1 :], op)
                step = next((n for n in _LENGTHS if across * n <= _STRIP), _LENGTHS[-1])
                _in_strips(pairs, last, fresh_name("strip", symbols), step)
                erase_unused(function)

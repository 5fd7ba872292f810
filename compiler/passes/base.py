"""What passes share: running on each function, and the questions that they ask of its ops."""

from __future__ import annotations

from abc import abstractmethod
from itertools import count

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.exceptions import VerifyException

from ..dialects import tile
from ..dialects.function import functions
from ..dialects.graph import (
    Access,
    FoldOp,
    IndexedOp,
    MapOp,
    Place,
    Schedule,
    StoreOp,
    TensorType,
)
from ..dialects.graph.indexed import default_indices
from ..dialects.graph.scalar import identity, is_copy
from ..dialects.nesting import function_around
from ..dialects.text import locate
from ..errors import Error


class FunctionPass(ModulePass):
    """Every pass leaves alone what is already past it, so a pipeline can start at any stage."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op):
            try:
                self.run(function)
            except VerifyException as error:
                # Ops check themselves as they are built, so this is where a limit is met.
                raise Error(f"{self.name}: {error}", locate(function)) from None
            except RecursionError:
                problem = "a value here comes of too long a chain of ops"
                raise Error(f"{self.name}: {problem}", locate(function)) from None

    @abstractmethod
    def run(self, function: FuncOp) -> None: ...


def whole(value: SSAValue) -> Access:
    """A tensor under the index names that its producer gives it, if it has one."""
    if isinstance(op := value.owner, IndexedOp):
        return next(access for access in op.produced if access.value is value)
    return Access(value, default_indices(value))


def fusable_map(value: SSAValue) -> MapOp | None:
    """The map that makes `value`, unless a schedule puts a kernel boundary after it."""
    op = value.owner
    return op if isinstance(op, MapOp) and op.schedule.place is not Place.KERNEL else None


def fresh_name(stem: str, taken: set[str]) -> str:
    candidates = (f"{stem}{number or ''}" for number in count())
    name = next(name for name in candidates if name not in taken)
    taken.add(name)
    return name


def symbols_around(op: Operation) -> set[str]:
    types = [value.type for each in function_around(op).walk() for value in each.operands]
    return {str(n) for each in types if isinstance(each, TensorType) for n in each.shape}


def users(value: SSAValue) -> set[Operation]:
    return {use.operation for use in value.uses}


def tensor_ops(around: Operation) -> list[IndexedOp]:
    """In program order, apart from those that belong to a fold."""
    ops = (op for op in around.walk() if isinstance(op, IndexedOp))
    return [op for op in ops if not isinstance(op.parent_op(), FoldOp)]


def is_stored_whole(op: IndexedOp) -> bool:
    """Whether an op ends a kernel, by its schedule or since a user needs its result in memory."""
    sliced = (IndexedOp, StoreOp, tile.LoadOp)
    return op.schedule.place is Place.KERNEL or not all(
        isinstance(user, sliced) for output in op.outputs for user in users(output)
    )


def sole_store(op: Operation | None) -> StoreOp | None:
    """The store whose kernel this op is: it is a copy that goes straight to the store's memory."""
    if isinstance(op, MapOp) and op.schedule.place is Place.KERNEL and is_copy(op.body):
        store = op.next_op
        return store if isinstance(store, StoreOp) and users(op.outputs[0]) == {store} else None
    return None


def give_stores_kernels(function: FuncOp) -> None:
    for store in [op for op in function.walk() if isinstance(op, StoreOp)]:
        if sole_store(store.prev_op) is not store:
            source = whole(store.value)
            copy = MapOp([source], source.indices, identity)
            copy.set_schedule(Schedule(Place.KERNEL))
            Rewriter.insert_op(copy, InsertPoint.before(store))
            store.operands[0] = copy.outputs[0]

"""What passes share: running on each function, and building graph ops."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from itertools import count

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ..dialects.function import functions
from ..dialects.graph import Access, IndexedOp, Indices, MapOp, Place, Schedule, tensor_type
from ..dialects.graph.scalar import Formula


class FunctionPass(ModulePass):
    """Every pass leaves alone what is already past it, so a pipeline can start at any stage."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op):
            self.run(function)

    @abstractmethod
    def run(self, function: FuncOp) -> None: ...


class GraphBuilder:
    """Collects new graph ops in order."""

    def __init__(self) -> None:
        self.ops: list[Operation] = []

    def add(self, name: str, op: IndexedOp) -> Access:
        self.ops.append(op)
        op.result.value.name_hint = name
        return op.result

    def map(
        self, name: str, formula: Formula, *operands: Access, indices: Indices | None = None
    ) -> Access:
        """By default the result has the indices of all operands, the largest's first."""
        if indices is None:
            largest_first = sorted(operands, key=lambda operand: -len(operand.indices))
            indices = tuple(dict.fromkeys(i for operand in largest_first for i in operand.indices))
        return self.add(name, MapOp(operands, indices, formula))


def whole(value: SSAValue) -> Access:
    """A tensor under the index names that its producer gives it, if it has one."""
    if isinstance(op := value.owner, IndexedOp):
        return next(access for access in op.produced if access.value is value)
    return Access(value, tuple(f"i{axis}" for axis in range(len(tensor_type(value).shape))))


def fusable_map(value: SSAValue) -> MapOp | None:
    """The map that makes `value`, unless a schedule puts a kernel boundary after it."""
    op = value.owner
    return op if isinstance(op, MapOp) and op.schedule.place is not Place.KERNEL else None


def spread_schedule(ops: Sequence[Operation], schedule: Schedule) -> None:
    """Give one expression's schedule to the chain of ops that computes it."""
    for op in ops:
        assert isinstance(op, IndexedOp)
        own = op.kept + op.reduced
        loops = schedule.loops and tuple(loop for loop in schedule.loops if loop.index in own)
        place = schedule.place if op is ops[-1] else schedule.place and Place.FUSED
        op.set_schedule(Schedule(place, loops=loops))


def fresh_name(stem: str, taken: set[str]) -> str:
    candidates = (f"{stem}{number or ''}" for number in count())
    name = next(name for name in candidates if name not in taken)
    taken.add(name)
    return name


def erase_unused(function: FuncOp) -> None:
    for op in reversed(list(function.body.block.ops)):
        if isinstance(op, IndexedOp) and not any(result.uses for result in op.results):
            op.detach()
            op.erase()


def users(value: SSAValue) -> set[Operation]:
    return {use.operation for use in value.uses}

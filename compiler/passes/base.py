"""What passes share: running on each function, and the questions that they ask of its ops."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count, islice

from xdsl.context import Context
from xdsl.dialects import scf
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.exceptions import VerifyException

from ..dialects import tile
from ..dialects.effects import memories_read
from ..dialects.function import functions, memory_of
from ..dialects.graph import (
    Access,
    BindOp,
    ChunkedOp,
    ContractOp,
    FoldOp,
    GatherOp,
    IndexedOp,
    LoadOp,
    MapOp,
    Monoid,
    ParallelOp,
    Place,
    ReduceOp,
    Schedule,
    StoreOp,
    TensorType,
)
from ..dialects.graph.arithmetic import NumberAttr, number_attr
from ..dialects.graph.indexed import default_indices
from ..dialects.graph.scalar import identity, is_copy
from ..dialects.locations import locate
from ..dialects.nesting import function_around, inner_blocks, ops_around
from ..dialects.recursion import reachable
from ..errors import Error

REASON, FALLBACK = "kopt.reason", "kopt.fallback"
"""Attributes that are never printed: why an op is stored, and why it has a slower form."""
REDO = "kopt.redo"
"""On a branch that does work again where values are not finite. Its loops stay as they are."""

_MOST_SOURCES = 48
MAX_COPIES = 4
"""How often a map may be evaluated before it is cheaper to store it."""
NARROW = 128
"""One tile holds so much of an axis, so a loop over it repeats nothing."""


class FunctionPass(ModulePass):
    """Every pass leaves alone what is already past it, so a pipeline can start at any stage."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op):
            with self.refusing(function):
                self.run(function)

    @contextmanager
    def refusing(self, function: FuncOp) -> Iterator[None]:
        try:
            yield
        except VerifyException as error:
            # Ops check themselves as they are built, so this is where a limit is met.
            raise Error(f"{self.name}: {error}", locate(function)) from None
        except RecursionError:
            problem = "a value here comes of too long a chain of ops"
            raise Error(f"{self.name}: {problem}", locate(function)) from None

    @abstractmethod
    def run(self, function: FuncOp) -> None: ...


def rewrite(function: FuncOp, *patterns: RewritePattern) -> None:
    """Offer each op to the patterns once."""
    applier = GreedyRewritePatternApplier(list(patterns), dce_enabled=False)
    PatternRewriteWalker(applier, apply_recursively=False).rewrite_region(function.body)


def whole(value: SSAValue) -> Access:
    """A tensor under the index names that its producer gives it, if it has one."""
    if isinstance(op := value.owner, IndexedOp):
        return next(access for access in op.produced if access.value is value)
    return Access(value, default_indices(value))


def ends_kernel(op: IndexedOp) -> bool:
    """By its schedule."""
    return op.schedule.place in (Place.KERNEL, Place.JOINED)


def fusable_map(value: SSAValue) -> MapOp | None:
    """The map that makes `value`, unless a schedule puts a kernel boundary after it."""
    op = value.owner
    return op if isinstance(op, MapOp) and op.is_plain and not ends_kernel(op) else None


def sources_of(access: Access) -> list[Access]:
    """A tensor, and the nearest of those with all its indices that maps and loads make it of."""
    found = [access]
    for value, indices in islice(found, _MOST_SOURCES):
        op = fusable_map(value)
        operands = op.accesses_under(indices) if op else []
        if isinstance(load := value.owner, LoadOp):
            operands = [Access(load.inputs[0], indices)]
        found += [
            x for x in dict.fromkeys(operands) if len(x.indices) == len(indices) and x not in found
        ]
    return found


def is_sum(value: SSAValue) -> bool:
    op = value.owner
    return isinstance(op, ReduceOp | ContractOp) and op.monoid is Monoid.ADD


def multiplies_matrices(op: Operation) -> bool:
    return any(isinstance(each, ContractOp) and each.is_matrix_product for each in op.walk())


def products_behind(tensor: SSAValue) -> list[ContractOp]:
    """The matrix products that maps make a tensor of."""
    makers = (each.value.owner for each in sources_of(whole(tensor)))
    return [op for op in makers if isinstance(op, ContractOp) and op.is_matrix_product]


def finishes_reduction(value: SSAValue) -> bool:
    """Whether it comes of a reduction, by maps of which each is the only reader of the last."""

    def sole_sources(value: SSAValue) -> Iterator[SSAValue]:
        if isinstance(op := value.owner, MapOp):
            whole = (x for x, indices in op.accesses if len(indices) == len(op.kept))
            yield from (x for x in whole if users(x) == {op})

    makers = (each.owner for each in reachable([value], sole_sources))
    return any(isinstance(op, IndexedOp) and op.reduced for op in makers)


def goes_elementwise(value: SSAValue, counts: Callable[[Operation], bool]) -> bool:
    """Whether all the ops that count and that a tensor flows into keep each element in place."""

    def results(tensor: SSAValue) -> Iterator[SSAValue]:
        return (result for op in filter(counts, users(tensor)) for result in op.results)

    return all(
        isinstance(op, MapOp) and op.keeps_positions_of(tensor)
        for tensor in reachable([value], results)
        for op in filter(counts, users(tensor))
    )


def fresh_name(stem: str, taken: set[str]) -> str:
    candidates = (f"{stem}{number or ''}" for number in count())
    name = next(name for name in candidates if name not in taken)
    taken.add(name)
    return name


def symbols_around(op: Operation) -> set[str]:
    function = function_around(op)
    types = [value.type for block in inner_blocks(function) for value in block.args]
    symbols = {str(n) for each in types if isinstance(each, TensorType) for n in each.shape}
    for each in function.walk():
        if isinstance(each, BindOp):
            symbols.add(each.symbol.data)
        elif isinstance(each, FoldOp | ChunkedOp):
            symbols.add(each.chunk.data)
    return symbols


def is_over_chunks(op: Operation) -> bool:
    """Whether it is the loop that a scan has become."""
    ops = op.body.block.ops if isinstance(op, scf.ForOp) else ()
    return any(isinstance(each, BindOp) and each.limit for each in ops)


def chunk_loops_near(op: Operation) -> list[Operation]:
    """The innermost loop over chunks around an op, or else those beside it in another loop."""
    while (parent := op.parent_op()) and op.parent and not isinstance(parent, FuncOp):
        if (
            loops := [parent]
            if is_over_chunks(parent)
            else [*filter(is_over_chunks, op.parent.ops)]
        ):
            return loops
        op = parent
    return []


def is_redone(op: Operation) -> bool:
    return any(REDO in each.attributes for each in ops_around(op))


def users(value: SSAValue) -> set[Operation]:
    return {use.operation for use in value.uses}


def tensor_ops(around: Operation) -> list[IndexedOp]:
    """In program order, apart from those that belong to a fold."""
    ops = (op for op in around.walk() if isinstance(op, IndexedOp))
    return [op for op in ops if not isinstance(op.parent_op(), FoldOp)]


def is_stored_whole(op: IndexedOp) -> bool:
    """Whether an op ends a kernel, by its schedule or since a user needs its result in memory."""
    sliced = (IndexedOp, StoreOp, tile.LoadOp)
    return ends_kernel(op) or not all(
        isinstance(use.operation, sliced) and (use.index or not isinstance(use.operation, GatherOp))
        for output in op.outputs
        for use in output.uses
    )


def is_only_written(memory: SSAValue, around: Operation) -> bool:
    """Whether nothing in an op reads what may overlap a tensor."""
    return memory_of(memory) not in memories_read(around)


def direct_stores(op: IndexedOp) -> list[StoreOp]:
    """The stores that follow an op and take all its results, if it can fill their memory itself."""
    if not ends_kernel(op):
        return []
    stores: list[StoreOp] = []
    for output in op.outputs:
        store = (stores[-1] if stores else op).next_op
        if not isinstance(store, StoreOp) or users(output) != {store} or store.value is not output:
            return []
        stores.append(store)
    if isinstance(op, MapOp) and is_copy(op.body):
        return stores
    around = op.parent_op()
    is_part = isinstance(around, ParallelOp) and all(
        is_only_written(x.memory, around) for x in stores
    )
    return stores if is_part else []


def taken_whole(op: IndexedOp, indices: Iterable[str]) -> list[str]:
    """Those that a fold does not cut. It would go along all of each, for every tile of a root."""
    return [x for x in indices if x in op.extents and x not in (*op.kept, *op.reduced)]


def _require_cut_alike(op: IndexedOp, root: IndexedOp) -> None:
    for index in taken_whole(op, (*root.kept, *root.reduced)):
        cause = f"this fold takes all of '{index}', which the kernel that it joins cuts"
        raise Error(f"{cause} into tiles", locate(op))


def group_of(op: IndexedOp) -> list[IndexedOp]:
    """The ops that share a kernel's loops with this one, and store results. The root is last."""
    group: list[IndexedOp] = [op]

    def neighbour(step: str, start: Operation) -> Operation | None:
        other = getattr(start, step)
        return neighbour(step, other) if isinstance(other, StoreOp) else other

    while group[-1].schedule.place is Place.JOINED:
        root = neighbour("next_op", group[-1])
        if not isinstance(root, IndexedOp) or not ends_kernel(root):
            raise Error("a joined op must be followed by the op whose kernel it joins", locate(op))
        group.append(root)
    while isinstance(other := neighbour("prev_op", group[0]), IndexedOp):
        if other.schedule.place is not Place.JOINED:
            break
        group.insert(0, other)
    for each in group[:-1]:
        _require_cut_alike(each, group[-1])
    return group


def copy_before(user: Operation, position: int, place: Place = Place.KERNEL) -> MapOp:
    """Give an operand a kernel of its own."""
    source = whole(user.operands[position])
    Rewriter.insert_op(op := MapOp([source], source.indices, identity), InsertPoint.before(user))
    op.set_schedule(Schedule(place))
    user.operands[position] = op.outputs[0]
    return op


def give_stores_kernels(function: FuncOp) -> None:
    for store in [op for op in function.walk() if isinstance(op, StoreOp)]:
        if not isinstance(op := store.value.owner, IndexedOp) or store not in direct_stores(op):
            copy_before(store, 0)


def identities_of(op: IndexedOp) -> list[NumberAttr]:
    if isinstance(op, FoldOp):
        return list(op.identities.data)
    assert isinstance(op, ReduceOp | ContractOp)
    return [number_attr(op.monoid.identity(op.result.element), op.result.element)]


def note(op: Operation | Block, text: str, kind: str = REASON) -> None:
    """For `explain`."""
    assert isinstance(op, Operation)
    op.attributes[kind] = StringAttr(text)


def noted(op: Operation, kind: str = REASON) -> str:
    return text.data if isinstance(text := op.attributes.get(kind), StringAttr) else ""

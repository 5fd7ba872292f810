"""Checking a whole module: where ops may stand, that values are defined first, and each op."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects import builtin, cf, func, scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from ..errors import Error
from . import graph, lazy, linalg, sparse, tile, verify_linalg
from .assembly import require
from .effects import memories_read
from .ein.ops import ExprOp
from .function import (
    Mark,
    functions,
    has_mark,
    is_ein,
    is_writable,
    memories_written,
    memory_of,
    required_strides,
    return_op,
    unit_stride_axis,
    verify_derived_extents,
)
from .graph.arithmetic import SCALAR_OPS, constant_value, verify_scalar_types
from .graph.attributes import FLOAT_TYPES
from .graph.memory import Writes, with_views
from .limits import MAX_TENSORS
from .locations import locate
from .nesting import inner_blocks
from .scope import symbols_used
from .weights import weights_of

_STATEMENTS = (
    *SCALAR_OPS,
    *(graph.AllocOp, graph.ViewOp, graph.WriteOp, graph.AtomicOp, graph.BindOp, graph.WorkersOp),
    *(graph.IndexedOp, graph.StoreOp, graph.ChunkedOp, graph.ParallelOp, sparse.EinsumOp),
    graph.Movement,
    *(scf.ForOp, scf.IfOp, scf.WhileOp, cf.AssertOp, tile.KernelOp),
)
_TILES = (tile.TileOp, tile.StoreOp, tile.BoundOp, tile.SkipOp, graph.YieldOp)
_CHILDREN: dict[type[Operation], tuple[type[Operation], ...]] = {
    builtin.ModuleOp: (func.FuncOp,),
    func.FuncOp: (*_STATEMENTS, ExprOp, *lazy.Lazy.operations, func.ReturnOp),
    lazy.AssignOp: (*SCALAR_OPS, graph.IndexedOp, graph.Movement, graph.YieldOp),
    scf.ForOp: (*_STATEMENTS, scf.YieldOp),
    scf.IfOp: (*_STATEMENTS, scf.YieldOp),
    scf.WhileOp: (*_STATEMENTS, scf.YieldOp, scf.ConditionOp),
    graph.ParallelOp: _STATEMENTS,
    graph.ChunkedOp: (*_STATEMENTS, graph.YieldOp),
    tile.KernelOp: _STATEMENTS + _TILES,
    tile.SpanLoop: SCALAR_OPS + _TILES,
}


def verify_module(module: builtin.ModuleOp) -> None:
    """Raise an error that points at the first op that breaks a rule."""
    op: Operation = module
    try:
        imported = set(filter(linalg.is_linalg, functions(module)))
        foreign = {op for function in imported for op in function.body.walk()}
        for op in module.walk():
            (verify_linalg.verify_op if op in foreign else _verify_position)(op)
        for op, visible in _with_visible_values(module.body.block, set()):
            require(visible.issuperset(op.operands), "an operand is used before it is defined")
        for op in module.walk(region_first=True):
            op.verify(verify_nested_ops=False)
        for function in module.ops:
            assert isinstance(function, func.FuncOp)
            op = function
            signature = function.function_type
            require(
                max(len(signature.inputs), len(signature.outputs)) <= MAX_TENSORS,
                f"a function has at most {MAX_TENSORS} arguments, and as many results",
            )
            weights_of(function)
            if function in imported:
                verify_linalg.verify_function(function)
                continue
            bound = {extent for value in function.args for extent in _shape(value)}
            _verify_function(function, bound)
            for op, known in _with_symbols(function.body.block, bound):
                _verify_symbols(op, known)
                _verify_memory(op)
    except VerifyException as error:
        raise Error(f"{op.name}: {error}", locate(op)) from None
    except (AssertionError, AttributeError, LookupError, ValueError) as error:
        # The generic form can spell an op that breaks what its neighbours' verifiers assume.
        raise Error(f"{op.name} is malformed, or an op around it is: {error}", locate(op)) from None


def _verify_position(op: Operation) -> None:
    parent = op.parent_op()
    for kind, children in _CHILDREN.items():
        if isinstance(parent, kind):
            require(isinstance(op, children), f"not supported inside {parent.name}")
    # An scf.if may have no else.
    regions = [
        r for r in op.regions if r.blocks or not isinstance(op, scf.IfOp) or r is op.regions[0]
    ]
    require(all(len(region.blocks) == 1 for region in regions), "expected a body of one block")
    if isinstance(op, scf.ForOp | scf.IfOp | scf.WhileOp):
        carried = op.results or (isinstance(op, scf.WhileOp) and op.arguments)
        require(not carried, "a loop or a branch carries no values: keep them in a graph.alloc")
    if isinstance(op, scf.ForOp):
        is_counting = op.step.type == builtin.IndexType() and constant_value(op.step) == 1
        require(is_counting, "the step must be the constant 1 : index")
    verify_scalar_types(op)


def _with_visible_values(
    block: Block, visible: set[SSAValue]
) -> Iterator[tuple[Operation, set[SSAValue]]]:
    visible.update(block.args)
    for op in block.ops:
        yield op, visible
        for inner in inner_blocks(op):
            yield from _with_visible_values(inner, visible)
        visible.update(op.results)
    visible.difference_update(block.args, *(op.results for op in block.ops))


def _shape(value: SSAValue) -> tuple[graph.Extent, ...]:
    return value.type.shape if isinstance(value.type, graph.TensorType) else ()


def _with_symbols(
    block: Block, outer: set[graph.Extent]
) -> Iterator[tuple[Operation, set[graph.Extent]]]:
    known = set(outer)
    for op in block.ops:
        yield op, known
        for number, region in enumerate(op.regions):
            is_sliced = isinstance(op, graph.FoldOp | graph.ChunkedOp)
            chunk = {op.chunk.data} if is_sliced and number in (0, 3) else set()
            for inner in region.blocks:
                yield from _with_symbols(inner, known | chunk)
        if isinstance(op, graph.BindOp):
            known.add(op.symbol.data)


def _verify_symbols(op: Operation, known: set[graph.Extent]) -> None:
    for symbol in symbols_used(op):
        require(symbol in known, f"no argument has the extent {symbol}")
    if isinstance(op, graph.BindOp | graph.ChunkedOp):
        name = op.symbol.data if isinstance(op, graph.BindOp) else op.chunk.data
        require(name not in known, f"the extent {name} is already in use")


def _verify_memory(op: Operation) -> None:
    if isinstance(op, Writes):
        root = graph.root_of(op.destination)
        require(
            isinstance(root.owner, graph.AllocOp)
            or has_mark(root, Mark.OUT)
            or has_mark(root, Mark.INOUT),
            "only a graph.alloc, or an argument marked kopt.out or kopt.inout, can be written",
        )
    if isinstance(op, sparse.EinsumOp):
        is_constant = not any(map(is_writable, (*op.inputs, *op.tables)))
        require(is_constant, "the operands and the tables cannot be writable memory")
    values = [op.value] if isinstance(op, graph.StoreOp) else op.operands
    values = op.inputs if isinstance(op, graph.GatherOp) else values
    takes_values = isinstance(
        op, graph.IndexedOp | graph.Movement | graph.ChunkedOp | graph.YieldOp | graph.StoreOp
    )
    if isinstance(op, graph.FoldOp):
        require(not memories_read(op), "a fold cannot gather from writable memory")
    # Tiling leaves fused ops reading buffers that nothing writes again.
    if takes_values and not isinstance(op, graph.LoadOp):
        require(not any(map(_is_overwritten, values)), "writable memory is read by graph.load")


def _is_overwritten(value: SSAValue) -> bool:
    root = graph.root_of(value)
    if not isinstance(root.owner, graph.AllocOp):
        return is_writable(root)
    users = [use.operation for each in with_views(root) for use in each.uses]
    writers = [
        op for op in users if isinstance(op, Writes) and graph.root_of(op.destination) is root
    ]
    return not all(isinstance(op, tile.StoreOp) for op in writers)


def _verify_function(function: func.FuncOp, bound: set[graph.Extent]) -> None:
    block = function.body.block
    require(isinstance(block.last_op, func.ReturnOp), "a function must end in func.return")
    results = return_op(function).arguments
    require(
        bool(results) != any(map(is_writable, block.args)),
        "a function must return a tensor, or else write an argument",
    )
    if is_ein(function):
        for value in (*block.args, *(result for op in block.ops for result in op.results)):
            _verify_ein_type(value)
    for value in (*block.args, *results):
        unit_stride_axis(value)
    for argument in block.args:
        if not is_ein(function):
            graph.tensor_type(argument)
        required_strides(argument)
    verify_derived_extents(function)
    written = memories_written(function)
    for value in results:
        sized = all(isinstance(extent, int) or extent in bound for extent in _shape(value))
        require(sized, "a result's extents must be those of arguments")
        if isinstance(value.owner, graph.AllocOp):
            require(memory_of(value) in written, "a graph.alloc is returned, but never stored to")


def _verify_ein_type(value: SSAValue) -> None:
    if not isinstance(value.type, builtin.TensorType):
        raise VerifyException(f"a function cannot mix tensor<...> with {value.type}")
    require(linalg.element_of(value) in FLOAT_TYPES, "a tensor holds f16, bf16, f32 or f64")
    verify_linalg.verify_shape(value)

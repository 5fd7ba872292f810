"""Checking a whole module: where ops may stand, that values are defined first, and each op."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects import builtin, func
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from ..errors import Error
from . import graph, tile
from .assembly import require
from .ein.ops import ExprOp
from .function import unit_stride_axis
from .graph.attributes import MAX_EXTENT, MAX_RANK
from .text import locate

_IN_KERNEL = (tile.ForOp, tile.FoldOp, tile.LoadOp, tile.StoreOp, tile.ComputeOp, graph.YieldOp)
_CHILDREN: dict[type[Operation], tuple[type[Operation], ...]] = {
    builtin.ModuleOp: (func.FuncOp,),
    func.FuncOp: (ExprOp, graph.IndexedOp, tile.AllocOp, tile.KernelOp, func.ReturnOp),
    tile.KernelOp: _IN_KERNEL,
    tile.ForOp: _IN_KERNEL,
    tile.FoldOp: _IN_KERNEL,
}


def verify_module(module: builtin.ModuleOp) -> None:
    """Raise an error that points at the first op that breaks a rule."""
    op: Operation = module
    try:
        for op in module.walk():
            _verify_position(op)
        for op, visible in _with_visible_values(module.body.block, set()):
            require(visible.issuperset(op.operands), "an operand is used before it is defined")
        for op in module.walk(region_first=True):
            op.verify(verify_nested_ops=False)
        for function in module.ops:
            assert isinstance(function, func.FuncOp)
            op = function
            _verify_function(function)
            bound = {extent for value in function.args for extent in _shape(value)}
            for op in function.walk():
                for symbol in _symbols_used(op):
                    require(symbol in bound, f"no argument has the extent {symbol}")
    except VerifyException as error:
        raise Error(f"{op.name}: {error}", locate(op)) from None
    except (AssertionError, AttributeError, LookupError, ValueError) as error:
        # The generic form can spell an op that breaks what its neighbours' verifiers assume.
        raise Error(f"{op.name} is malformed, or an op around it is: {error}", locate(op)) from None


def _verify_position(op: Operation) -> None:
    parent = op.parent_op()
    if parent is not None and type(parent) in _CHILDREN:
        require(isinstance(op, _CHILDREN[type(parent)]), f"not supported inside {parent.name}")
    require(all(len(region.blocks) == 1 for region in op.regions), "expected a body of one block")


def _with_visible_values(
    block: Block, visible: set[SSAValue]
) -> Iterator[tuple[Operation, set[SSAValue]]]:
    visible.update(block.args)
    for op in block.ops:
        yield op, visible
        for region in op.regions:
            yield from _with_visible_values(region.block, visible)
        visible.update(op.results)
    visible.difference_update(block.args, *(op.results for op in block.ops))


def _shape(value: SSAValue) -> tuple[graph.Extent, ...]:
    return value.type.shape if isinstance(value.type, graph.TensorType) else ()


def _symbols_used(op: Operation) -> list[str]:
    if isinstance(op, graph.ExtentOp):
        extents = [op.symbol.data]
    elif isinstance(op, tile.AllocOp):
        extents = _shape(op.buffer)
    elif isinstance(op, tile.KernelOp):
        extents = [tile.span_of(span).extent for span in op.grid]
    elif isinstance(op, tile.SpanLoop):
        extents = [tile.span_of(op.span).extent]
    else:
        extents = []
    return [extent for extent in extents if isinstance(extent, str)]


def _verify_function(function: func.FuncOp) -> None:
    block = function.body.block
    require(isinstance(block.last_op, func.ReturnOp), "a function must end in func.return")
    require(function.function_type.outputs, "a function must return a tensor")
    values = [*block.args, *(result for op in block.ops for result in op.results)]
    is_ein = any(isinstance(value.type, builtin.TensorType) for value in values)
    for value in values:
        if is_ein:
            _verify_ein_type(value)
        unit_stride_axis(value)
        if isinstance(value.owner, tile.AllocOp) and value.uses:
            stores = [use for use in value.uses if isinstance(use.operation, tile.StoreOp)]
            require(stores, "a tile.alloc is used, but never stored to")


def _verify_ein_type(value: SSAValue) -> None:
    tensor = value.type
    if not isinstance(tensor, builtin.TensorType):
        raise VerifyException(f"a function cannot mix tensor<...> with {tensor}")
    require(tensor.element_type in graph.ELEMENT_BYTES, "a tensor holds f16, bf16, f32 or f64")
    require(tensor.get_num_dims() <= MAX_RANK, f"a tensor has at most {MAX_RANK} axes")
    require(max(tensor.get_shape(), default=0) <= MAX_EXTENT, f"a size is at most {MAX_EXTENT}")

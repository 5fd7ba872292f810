"""What an op takes from around it: values, and the symbols of extents."""

from __future__ import annotations

from collections.abc import Container
from weakref import WeakKeyDictionary

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from . import graph, tile
from .graph.attributes import ExtentsAttr
from .nesting import function_around

_argument_symbols = WeakKeyDictionary[FuncOp, tuple[object, Container[graph.Extent]]]()
"""For each function, as of some type. A whole model has thousands of arguments."""


def symbols_used(op: Operation) -> list[str]:
    """Those that the op itself names, apart from its operands' and its regions'."""
    if isinstance(op, graph.ExtentOp):
        extents = [op.symbol.data]
    elif isinstance(op, graph.ParallelOp):
        extents = [op.extent]
    elif isinstance(op, tile.KernelOp):
        extents = [tile.span_of(span).extent for span in op.grid]
    elif isinstance(op, tile.SpanLoop):
        extents = [tile.span_of(op.span).extent]
    else:
        tensors = [each for each in op.result_types if isinstance(each, graph.TensorType)]
        extents = [extent for tensor in tensors for extent in tensor.shape]
        if isinstance(op, graph.CutOp):
            extents += [step.data for step in op.steps]
        for attribute in op.properties.values():
            if isinstance(attribute, graph.IndicesAttr):
                terms = (x for each in attribute.data for x in each if isinstance(x, graph.Affine))
                extents += [symbol for term in terms for symbol in term.symbols]
            elif isinstance(attribute, ExtentsAttr):
                extents += [extent for _, extent in attribute.data]
    return [extent for extent in extents if isinstance(extent, str)]


def free_values(op: Operation) -> list[SSAValue]:
    """The values from outside that an op, or any op inside it, uses, in order of first use."""
    if not op.regions:
        return list(dict.fromkeys(op.operands))
    inside = dict.fromkeys(op.walk())
    used = dict.fromkeys(operand for each in inside for operand in each.operands)
    return [value for value in used if definer(value) not in inside]


def definer(value: SSAValue) -> Operation | None:
    """The op that has this value as a result, or as an argument of one of its regions."""
    owner = value.owner
    return owner if isinstance(owner, Operation) else owner.parent_op()


def free_symbols(op: Operation) -> list[str]:
    """The symbols from outside that an op, or any op inside it, names or has in a value's type."""
    used = [symbol for each in op.walk() for symbol in symbols_used(each)]
    tensors = [value.type for value in free_values(op) if isinstance(value.type, graph.TensorType)]
    used += [extent for tensor in tensors for extent in tensor.shape if isinstance(extent, str)]
    own = {each.symbol.data for each in op.walk() if isinstance(each, graph.BindOp)}
    own |= {
        each.chunk.data for each in op.walk() if isinstance(each, graph.FoldOp | graph.ChunkedOp)
    }
    return [symbol for symbol in dict.fromkeys(used) if symbol not in own]


def _is_an_arguments(symbol: str, op: Operation) -> bool:
    """Asked first, so that the search for a binding does not go through every earlier op."""
    function = function_around(op)
    if not isinstance(function, FuncOp):
        return False
    signature, symbols = _argument_symbols.get(function, (None, ()))
    if signature is not function.function_type:
        kinds = (signature := function.function_type).inputs.data
        symbols = {n for kind in kinds if isinstance(kind, graph.TensorType) for n in kind.shape}
        _argument_symbols[function] = signature, symbols
    return symbol in symbols


def binding_of(symbol: str, op: Operation) -> graph.BindOp | None:
    """The op that gives a symbol its value here, unless an argument does."""
    current: Operation | None = None if _is_an_arguments(symbol, op) else op
    while current is not None:
        if isinstance(current, graph.BindOp) and current.symbol.data == symbol:
            return current
        current = current.prev_op or current.parent_op()
    return None


def largest_extent(extent: graph.Extent, op: Operation) -> int | None:
    """The most that an extent can be here, if the IR says."""
    if isinstance(extent, int):
        return extent
    bind = binding_of(extent, op)
    return bind.limit.data if bind and bind.limit else None

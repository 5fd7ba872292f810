"""All the steps of a dense einsum as one function, for a call that must plan them together."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp

from ...dialects import graph
from ...dialects.graph import Access, Affine, Monoid, TensorType
from ...dialects.graph.attributes import ELEMENTS_BY_NAME
from ...dialects.graph.scalar import identity
from ...dialects.locations import set_location
from ...dialects.sparse_patterns import as_written
from ...errors import Location


def to_dense(
    text: str,
    operands: Sequence[Sequence[str | None]],
    steps: Sequence[tuple[Sequence[int], str]],
    element: str,
) -> ModuleOp:
    """An operand has a letter for each axis, or None for one that is stretched.

    A step has the numbers of its sources, and its result's letters. That result is the next tensor.
    """
    shapes = ([as_written(x) if x else 1 for x in each] for each in operands)
    types = [TensorType.of(shape, ELEMENTS_BY_NAME[element]) for shape in shapes]
    function, tensors = FuncOp("einsum", (types, [])), list[Access]()
    block = function.body.block
    for argument, letters in zip(function.args, operands, strict=True):
        subscripts = [as_written(x) if x else Affine.size(0) for x in letters]
        indices = tuple(dict.fromkeys(x for x in subscripts if isinstance(x, str)))
        argument.name_hint, value = f"operand{argument.index}", argument
        if len(indices) < len(subscripts):
            block.add_op(picked := graph.GatherOp(argument, subscripts, indices))
            value = picked.result.value
        tensors.append(Access(value, indices))
    for sources, letters in steps:
        (first, *second), kept = (tensors[n] for n in sources), tuple(map(as_written, letters))
        is_sum = any(x not in kept for each in (first, *second) for x in each.indices)
        if not is_sum:
            product = Monoid.MUL.op(first.element) if second else identity
            op = graph.MapOp([first, *second], kept, product)
        elif second:
            op = graph.ContractOp(first, second[0], kept)
        else:
            op = graph.ReduceOp(Monoid.ADD, first, kept)
        block.add_op(op)
        tensors.append(op.result)
    block.add_op(ReturnOp(tensors[-1].value))
    function.update_function_type()
    for each in function.walk():
        set_location(each, Location.in_text("<einsum>", text, 0))
    return ModuleOp([function])

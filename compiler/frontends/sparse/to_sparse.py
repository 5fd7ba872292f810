"""One step of an einsum as a function that holds one `sparse.einsum`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import IndexType, ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp

from ...dialects.function import Mark, set_mark
from ...dialects.graph import TensorType
from ...dialects.graph.attributes import ELEMENTS_BY_NAME
from ...dialects.sparse import EinsumOp
from ...dialects.sparse_patterns import LIVE, Expression, as_written, stored_axes

_NAMES = ("tasks", "groups", "terms")


def to_sparse(
    expression: Expression, blocks: Mapping[str, int], elements: Sequence[str]
) -> ModuleOp:
    """Its arguments are the operands, the tables if there are any, and the result."""
    *operands, result = (
        TensorType.of(
            (
                f"live{number}"
                if x == LIVE
                else blocks[x.lower()]
                if x.isupper()
                else as_written(x)
                for x in stored_axes(pattern)
            ),
            ELEMENTS_BY_NAME[element],
        )
        for number, (pattern, element) in enumerate(zip(expression.patterns, elements, strict=True))
    )
    widths = expression.table_widths
    tables = [TensorType.of(shape, IndexType()) for shape in zip(_NAMES, widths, strict=False)]
    function = FuncOp("einsum", ([*operands, *tables, result], []))
    names = [*("left", "right")[: len(operands)], *_NAMES[: len(tables)], "result"]
    for argument, name in zip(function.args, names, strict=True):
        argument.name_hint = name
    *inputs, output = function.args
    set_mark(output, Mark.OUT)
    op = EinsumOp(str(expression), inputs[: len(operands)], output, blocks, inputs[len(operands) :])
    function.body.block.add_ops([op, ReturnOp()])
    return ModuleOp([function])

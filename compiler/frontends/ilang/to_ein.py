"""A wired program as a function of `ein` ops."""

from collections.abc import Sequence

from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp, TensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Region, SSAValue

from ...dialects.ein.ops import ExprOp
from ...dialects.graph.attributes import ELEMENTS_BY_NAME
from ...dialects.locations import set_location
from ...errors import Location
from .wiring import Wiring


def to_ein(program: Wiring, inputs: Sequence[tuple[int, str]], result_element: str) -> ModuleOp:
    """`inputs` gives each input's rank and element type, such as `(2, "f32")`."""

    def tensor(rank: int, element: str) -> TensorType:
        return TensorType(ELEMENTS_BY_NAME[element], [DYNAMIC_INDEX] * rank)

    block = Block(arg_types=[tensor(*spec) for spec in inputs])
    for argument in block.args:
        argument.name_hint = f"in{argument.index}"
    values: list[SSAValue] = list(block.args)
    for expression, operands in program.nodes:
        op = ExprOp(
            " ".join(expression.text.split()),
            [values[number] for number in operands],
            tensor(len(expression.result.text), result_element),
        )
        block.add_op(op)
        values.append(op.result)
    outputs = [values[number] for number in program.outputs]
    block.add_op(ReturnOp(*outputs))
    signature = (block.arg_types, [value.type for value in outputs])
    function = FuncOp("main", signature, Region(block))
    for last, _ in program.nodes[-1:]:
        set_location(function, Location.in_text("<einsum>", last.text, 0))
    return ModuleOp([function])

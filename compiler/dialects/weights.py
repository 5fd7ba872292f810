"""A model's weights, which its file holds as constants, and which kopt passes as last arguments."""

from __future__ import annotations

from math import prod
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import Rewriter

from .assembly import require
from .function import VALUE, declared_type, functions, set_value, value_of
from .graph import ELEMENT_BYTES, tensor_type
from .linalg import shape_of
from .linalg.tensor import ReshapeOp


def is_uniform(value: DenseIntOrFPElementsAttr[Any]) -> bool:
    data, width = value.data.data, value.get_element_type().compile_time_size
    return data[width:] == data[:-width]


def lift_weights(module: ModuleOp) -> None:
    """A constant that holds one value, or only a shape, stays."""
    for function in (each for each in functions(module) if len(each.body.blocks) == 1):
        block = function.body.block
        for op in list(block.ops):
            value: Any = op.value if isinstance(op, arith.ConstantOp) else None
            if not isinstance(value, DenseIntOrFPElementsAttr) or is_uniform(value):
                continue
            uses = (result := op.results[0]).uses
            if not all(isinstance(x.operation, ReshapeOp) and x.index for x in uses):
                argument = block.insert_arg(result.type, len(block.args))
                argument.name_hint = result.name_hint
                Rewriter.replace_op(op, [], [argument])
                function.properties["function_type"] = function.function_type.from_lists(
                    block.arg_types, function.function_type.outputs.data
                )
                set_value(argument, value)


def weights_of(function: FuncOp) -> list[DenseIntOrFPElementsAttr[Any]]:
    """A function that writes its arguments, as a derivative does, is given them all."""
    weights: list[DenseIntOrFPElementsAttr[Any]] = []
    for argument in function.args if function.function_type.outputs.data else ():
        if (value := value_of(argument)) is None:
            require(not weights, f"the arguments with a {VALUE} must come last")
            continue
        rank, element = declared_type(argument)
        shape = shape_of(argument) or (tensor_type(argument).shape if rank else ())
        require(
            isinstance(value, DenseIntOrFPElementsAttr)
            and (value.get_shape(), value.get_element_type()) == (shape, element)
            and len(value.data.data) == prod(value.get_shape()) * ELEMENT_BYTES[element],
            f"a {VALUE} must list all elements of its argument",
        )
        weights.append(value)  # pyright: ignore[reportArgumentType]
    return weights

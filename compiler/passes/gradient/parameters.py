"""Changing the arguments of a function that writes them."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.function import (
    EXTENTS,
    NAME,
    Mark,
    derived_extents,
    has_mark,
    is_writable,
    return_op,
)
from ...dialects.graph import TensorType, tensor_type
from ..sizes import set_typical_call

_WHEN_READ = (EXTENTS, NAME, Mark.UNSIGNED.value)


def is_output(argument: SSAValue) -> bool:
    return has_mark(argument, Mark.OUT) or has_mark(argument, Mark.INOUT)


class Parameters:
    def __init__(self, function: FuncOp) -> None:
        self.function, self.block = function, function.body.block
        stated = [each.data for each in function.arg_attrs or ()]
        self.attributes: dict[SSAValue, dict[str, Attribute]] = {
            each: dict(stated[each.index]) if each.index < len(stated) else {}
            for each in self.block.args
        }
        self._derived = {
            extent: text
            for each in self.block.args
            for extent, text in zip(tensor_type(each).shape, derived_extents(each), strict=True)
            if text
        }

    def add(self, kind: TensorType, name: str, is_written: bool) -> BlockArgument:
        """Its attributes take effect at the next `commit`."""
        argument = self.block.insert_arg(kind, len(self.block.args))
        argument.name_hint = name if SSAValue.is_valid_name(name) else None
        own = self.attributes[argument] = {Mark.OUT.value: UnitAttr()} if is_written else {}
        if any(texts := [self._derived.get(extent) for extent in kind.shape]):
            own[EXTENTS] = ArrayAttr(StringAttr(text) if text else UnitAttr() for text in texts)
        return argument

    def make_inputs(self, arguments: Sequence[SSAValue]) -> None:
        """They are only read from now on, and any arrays of their shapes will do."""
        for each in arguments:
            own = self.attributes[each]
            self.attributes[each] = {key: own[key] for key in _WHEN_READ if key in own}
        self.commit()

    def arrange(self, arguments: Sequence[SSAValue]) -> None:
        """Keep only these, in this order."""
        old = self.block.args
        for each in arguments:
            new = self.block.insert_arg(each.type, len(self.block.args))
            new.name_hint, self.attributes[new] = each.name_hint, self.attributes[each]
            each.replace_all_uses_with(new)
        for each in reversed(old):
            self.block.erase_arg(each)
        self.commit()

    def commit(self) -> None:
        listed = [DictionaryAttr(self.attributes[each]) for each in self.block.args]
        self.function.arg_attrs = ArrayAttr(listed) if any(x.data for x in listed) else None
        set_typical_call(self.function, None)
        self.function.update_function_type()


def write_results(function: FuncOp) -> None:
    """Make an output argument of each result."""
    parameters, end = Parameters(function), return_op(function)
    for number, value in enumerate(end.arguments):
        ops = [graph.LoadOp(value)] if is_writable(value) else []
        memory = parameters.add(tensor_type(value), f"out{number or ''}", is_written=True)
        store = graph.StoreOp(ops[0].outputs[0] if ops else value, memory)
        Rewriter.insert_op([*ops, store], InsertPoint.before(end))
    end.operands = []
    parameters.commit()

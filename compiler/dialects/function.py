"""The function that holds a program, and how its arguments lie in memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from math import inf

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    TensorType,
    UnitAttr,
)
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from .derived_extents import symbols_in
from .graph import ELEMENT_BYTES, AllocOp, ViewOp, root_of, tensor_type
from .graph.memory import Writes

_UNIT_STRIDE, _STRIDES, NAME = "kopt.unit_stride", "kopt.strides", "kopt.name"
_BUFFER, EXTENTS = "kopt.buffer", "kopt.extents"
VALUE = "kopt.value"
_NO_AXIS = -1
SIZES_AGREE = "kopt.sizes_agree"
"""On a function whose caller has checked its reshapes, joins and windows. Memory still is."""


class Mark(Enum):
    """What an argument's attributes say. A function that writes arguments returns nothing."""

    OUT = "kopt.out"
    """Written, and allocated by the call if the caller does not pass it."""
    INOUT = "kopt.inout"
    MAY_ALIAS = "kopt.may_alias"
    """May overlap any other argument with this mark."""
    NO_ALIAS = "kopt.no_alias"
    """A call in which it overlaps another argument is refused."""
    UNSIGNED = "kopt.unsigned"


_WRITABLE = frozenset({Mark.OUT.value, Mark.INOUT.value, Mark.MAY_ALIAS.value, _BUFFER})


def functions(module: ModuleOp) -> Iterator[FuncOp]:
    return (op for op in module.ops if isinstance(op, FuncOp))


def return_op(function: FuncOp) -> ReturnOp:
    op = function.body.block.last_op
    assert isinstance(op, ReturnOp)
    return op


def is_ein(function: FuncOp) -> bool:
    """Whether its tensors have no symbolic extents yet."""
    block = function.body.block
    values = (*block.args, *(result for op in block.ops for result in op.results))
    return any(isinstance(value.type, TensorType) for value in values)


def declared_type(tensor: SSAValue) -> tuple[int, Attribute]:
    """The rank and element type of an argument, before or after it has symbolic extents."""
    if tensor.type in ELEMENT_BYTES and isinstance(tensor, BlockArgument):
        return 0, tensor.type
    if isinstance(tensor.type, TensorType):
        return tensor.type.get_num_dims(), tensor.type.element_type
    return len(tensor_type(tensor).shape), tensor_type(tensor).element


def _attributes(tensor: SSAValue) -> Mapping[str, Attribute]:
    function = tensor.block.parent_op() if isinstance(tensor, BlockArgument) else None
    if isinstance(tensor, BlockArgument) and isinstance(function, FuncOp) and function.arg_attrs:
        listed = function.arg_attrs.data[tensor.index : tensor.index + 1]
        return listed[0].data if listed else {}
    return {}


def _attribute(tensor: SSAValue, name: str) -> Attribute | None:
    return _attributes(tensor).get(name)


def _set_attributes(
    function: Operation | None, name: str, values: Mapping[int, Attribute | None]
) -> None:
    assert isinstance(function, FuncOp)
    # A list that is too short must grow, or the printer would leave out the later arguments.
    count, stated = len(function.args), function.arg_attrs or ArrayAttr([])
    listed = [*stated.data, *[DictionaryAttr({})] * count][:count]
    for number, value in values.items():
        if listed[number].data.get(name) != value:
            own = {key: each for key, each in listed[number].data.items() if key != name}
            listed[number] = DictionaryAttr(own if value is None else {**own, name: value})
    function.arg_attrs = ArrayAttr(listed) if any(each.data for each in listed) else None


def _set_attribute(argument: BlockArgument, name: str, value: Attribute | None) -> None:
    _set_attributes(argument.block.parent_op(), name, {argument.index: value})


def has_mark(tensor: SSAValue, mark: Mark) -> bool:
    return _attribute(tensor, mark.value) is not None


def set_mark(argument: BlockArgument, mark: Mark) -> None:
    _set_attribute(argument, mark.value, UnitAttr())


def set_marks(function: FuncOp, numbers: Iterable[int], mark: Mark) -> None:
    _set_attributes(function, mark.value, dict.fromkeys(numbers, UnitAttr()))


def encoding(argument: BlockArgument) -> str | None:
    """The type of floats whose codes its unsigned integers are, if they are any."""
    stated = _attribute(argument, Mark.UNSIGNED.value)
    return stated.data if isinstance(stated, StringAttr) else None


def set_encoding(argument: BlockArgument, name: str) -> None:
    _set_attribute(argument, Mark.UNSIGNED.value, StringAttr(name))


def value_of(argument: BlockArgument) -> Attribute | None:
    """What every call passes for it, if the program itself says."""
    return _attribute(argument, VALUE)


def set_value(argument: BlockArgument, value: Attribute) -> None:
    _set_attribute(argument, VALUE, value)


def set_buffers(function: FuncOp, buffers: Mapping[int, str]) -> None:
    """Arguments with the same name here are views of one writable buffer."""
    _set_attributes(
        function, _BUFFER, {number: StringAttr(name) for number, name in buffers.items()}
    )


def parameter_name(argument: BlockArgument) -> str:
    stated = _attribute(argument, NAME)
    return (
        stated.data
        if isinstance(stated, StringAttr)
        else argument.name_hint or f"argument {argument.index}"
    )


def set_parameter_name(argument: BlockArgument, name: str) -> None:
    argument.name_hint = name if SSAValue.is_valid_name(name) else None
    _set_attribute(argument, NAME, None if argument.name_hint == name else StringAttr(name))


def _by_axis(argument: BlockArgument, name: str) -> list[int | str | None] | None:
    if (stated := _attribute(argument, name)) is None:
        return None
    if not isinstance(stated, ArrayAttr) or len(stated) != declared_type(argument)[0]:
        raise VerifyException(f"{name} needs one item for each axis")
    return [
        item.value.data
        if isinstance(item, IntegerAttr)
        else item.data
        if isinstance(item, StringAttr)
        else None
        for item in stated
    ]


def _set_by_axis(argument: BlockArgument, name: str, values: Sequence[int | str | None]) -> None:
    items = [
        UnitAttr()
        if each is None
        else StringAttr(each)
        if isinstance(each, str)
        else IntegerAttr(each, 64)
        for each in values
    ]
    _set_attribute(argument, name, ArrayAttr(items) if items else None)


def required_strides(argument: BlockArgument) -> list[int | str | None] | None:
    """In elements: for each axis a number, a symbol, or None for any."""
    return _by_axis(argument, _STRIDES)


def set_strides(argument: BlockArgument, strides: Sequence[int | str | None] | None) -> None:
    _set_by_axis(argument, _STRIDES, strides or ())


def derived_extents(argument: BlockArgument) -> list[str | None]:
    """For each axis, how a call finds its size from those of other axes, if it does."""
    stated = _by_axis(argument, EXTENTS) or [None] * declared_type(argument)[0]
    return [None if item is None else str(item) for item in stated]


def set_derived_extents(argument: BlockArgument, texts: Sequence[str | None]) -> None:
    _set_by_axis(argument, EXTENTS, texts if any(texts) else ())


def verify_derived_extents(function: FuncOp) -> None:
    texts = [text for argument in function.args for text in derived_extents(argument)]
    if all(text is None for text in texts):
        return
    extents = [extent for argument in function.args for extent in tensor_type(argument).shape]
    given = {extent for extent, text in zip(extents, texts, strict=True) if text is None}
    try:
        used = [symbol for text in texts if text is not None for symbol in symbols_in(text)]
    except ValueError as error:
        raise VerifyException(f"{EXTENTS}: {error}") from None
    if unknown := next((symbol for symbol in used if symbol not in given), None):
        raise VerifyException(f"{EXTENTS}: no argument gives the extent {unknown}")


def is_writable(tensor: SSAValue) -> bool:
    root = root_of(tensor)
    return isinstance(root.owner, AllocOp) or not _WRITABLE.isdisjoint(_attributes(root))


def memory_of(tensor: SSAValue) -> object:
    """Something equal for any two tensors that may overlap."""
    stated = _attributes(root := root_of(tensor))
    return Mark.MAY_ALIAS if Mark.MAY_ALIAS.value in stated else stated.get(_BUFFER, root)


def memories_written(op: Operation) -> set[object]:
    return {memory_of(each.destination) for each in op.walk() if isinstance(each, Writes)}


def unit_stride_axis(tensor: SSAValue) -> int | None:
    """The axis whose elements are adjacent in memory: the last, unless an argument says not."""
    if isinstance(view := tensor.owner, ViewOp):
        adjacent = unit_stride_axis(view.source), 1
        axes = [axis for axis, kept in enumerate(view.kept_axes) if kept == adjacent]
        sizes = [inf if isinstance(n, str) else n for n in view.result.type.shape]
        return max(reversed(axes), key=sizes.__getitem__, default=None)  # A sliding window has two.
    rank, stated = declared_type(tensor)[0], _attribute(tensor, _UNIT_STRIDE)
    if stated is None:
        return rank - 1 if rank else None
    if not isinstance(stated, IntegerAttr) or not _NO_AXIS <= stated.value.data < rank:
        raise VerifyException(f"{_UNIT_STRIDE} must be an axis of its argument, or {_NO_AXIS}")
    return None if stated.value.data == _NO_AXIS else stated.value.data


def set_unit_stride_axes(function: FuncOp, axes: Sequence[int | None]) -> None:
    stated: dict[int, Attribute | None] = {}
    for argument, axis in zip(function.args, axes, strict=True):
        rank = declared_type(argument)[0]
        is_usual = axis == (rank - 1 if rank else None)
        stated[argument.index] = (
            None if is_usual else IntegerAttr(_NO_AXIS if axis is None else axis, 64)
        )
    _set_attributes(function, _UNIT_STRIDE, stated)

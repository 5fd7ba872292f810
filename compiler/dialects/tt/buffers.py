"""Circular buffers: queues of tiles in L1, from one kernel to another or to itself."""

from __future__ import annotations

from typing import ClassVar

from xdsl.dialects.builtin import IndexType, IntAttr, StringAttr
from xdsl.ir import ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
)
from xdsl.utils.exceptions import VerifyException

from ..assembly import require
from ..directives import Number, Size, Word
from .control import KernelPart
from .hardware import Format, Role
from .syntax import require_choice

_FORMATS = tuple(each.value for each in Format)
_ENDS = (Role.READER.value, Role.COMPUTE.value, Role.WRITER.value)


@irdl_attr_definition
class BufferType(ParametrizedAttribute, TypeAttribute):
    """`!tt.buffer`: a circular buffer in L1."""

    name = "tt.buffer"


@irdl_op_definition
class BufferOp(IRDLOperation):
    """`%k = tt.buffer 2 x 4 x bf16 from reader to compute at 1` holds 2 blocks of 4 tiles.

    It is filled and emptied a block at a time, so that no block wraps round its end. The number
    after `at` is the hardware's, once it has one.
    """

    name = "tt.buffer"

    depth = prop_def(IntAttr)
    block = prop_def(IntAttr)
    element = prop_def(StringAttr)
    source = prop_def(StringAttr)
    sink = prop_def(StringAttr)
    number = opt_prop_def(IntAttr)
    result = result_def(BufferType)

    assembly_format = (
        "custom<Size>($depth) `x` custom<Size>($block) `x` custom<Word>($element) "
        "`from` custom<Word>($source) `to` custom<Word>($sink) "
        "(`at` custom<Number>($number)^)? attr-dict"
    )
    custom_directives = (Number, Size, Word)

    def __init__(
        self, depth: int, block: int, format: Format, producer: Role, consumer: Role
    ) -> None:
        super().__init__(
            properties={
                "depth": IntAttr(depth),
                "block": IntAttr(block),
                "element": StringAttr(format.value),
                "source": StringAttr(producer.value),
                "sink": StringAttr(consumer.value),
            },
            result_types=[BufferType()],
        )

    @property
    def format(self) -> Format:
        return Format(self.element.data)

    @property
    def producer(self) -> Role:
        return Role(self.source.data)

    @property
    def consumer(self) -> Role:
        return Role(self.sink.data)

    @property
    def place(self) -> int | None:
        return None if self.number is None else self.number.data

    @property
    def pages(self) -> int:
        return self.depth.data * self.block.data

    @property
    def bytes(self) -> int:
        return self.pages * self.format.page_bytes

    @property
    def label(self) -> str:
        return f"%{self.result.name_hint}" if self.result.name_hint else "a buffer"

    def verify_(self) -> None:
        require_choice(self.element.data, _FORMATS)
        require_choice(self.source.data, _ENDS)
        require_choice(self.sink.data, _ENDS)
        require(min(self.depth.data, self.block.data) > 0, "a buffer holds at least one tile")


def buffer_of(value: SSAValue) -> BufferOp:
    if not isinstance(value.owner, BufferOp):
        raise VerifyException("expected the result of a tt.buffer")
    return value.owner


class BufferUser(KernelPart):
    """An op that touches the block at the back of some buffers, or at the front of some."""

    @property
    def backs(self) -> tuple[SSAValue, ...]:
        return ()

    @property
    def fronts(self) -> tuple[SSAValue, ...]:
        return ()


class QueueOp(KernelPart):
    """A step of a buffer's protocol, for one block."""

    IS_PRODUCING: ClassVar[bool]

    buffer = operand_def(BufferType)

    assembly_format = "$buffer attr-dict"

    def __init__(self, buffer: SSAValue) -> None:
        super().__init__(operands=[buffer])

    @property
    def roles(self) -> tuple[Role, ...]:
        buffer = buffer_of(self.buffer)
        return (buffer.producer if self.IS_PRODUCING else buffer.consumer,)


@irdl_op_definition
class ReserveOp(QueueOp):
    """Wait until there is room for a block at the back: `tt.reserve %k`."""

    name = "tt.reserve"
    IS_PRODUCING: ClassVar = True


@irdl_op_definition
class PushOp(QueueOp):
    """Hand the reserved block over: `tt.push %k`."""

    name = "tt.push"
    IS_PRODUCING: ClassVar = True


@irdl_op_definition
class WaitOp(QueueOp):
    """Wait until there is a block at the front: `tt.wait %k`."""

    name = "tt.wait"
    IS_PRODUCING: ClassVar = False


@irdl_op_definition
class PopOp(QueueOp):
    """Free the block at the front: `tt.pop %k`."""

    name = "tt.pop"
    IS_PRODUCING: ClassVar = False


@irdl_op_definition
class SendOp(BufferUser):
    """Put an integer in the reserved block: `tt.send %count, %words`."""

    name = "tt.send"
    ROLES: ClassVar = (Role.READER,)

    value = operand_def(IndexType)
    buffer = operand_def(BufferType)

    assembly_format = "$value `,` $buffer attr-dict"

    def __init__(self, value: SSAValue, buffer: SSAValue) -> None:
        super().__init__(operands=[value, buffer])

    @property
    def backs(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    def verify_(self) -> None:
        require(buffer_of(self.buffer).format is Format.WORD, "expected a buffer of words")


@irdl_op_definition
class ReceiveOp(BufferUser):
    """The integer at the front: `%count = tt.receive %words`. The compute kernel has no NoC."""

    name = "tt.receive"
    ROLES: ClassVar = (Role.COMPUTE,)

    buffer = operand_def(BufferType)
    result = result_def(IndexType)

    assembly_format = "$buffer attr-dict"

    def __init__(self, buffer: SSAValue) -> None:
        super().__init__(operands=[buffer], result_types=[IndexType()])

    @property
    def fronts(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    def verify_(self) -> None:
        require(buffer_of(self.buffer).format is Format.WORD, "expected a buffer of words")

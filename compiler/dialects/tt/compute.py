"""The compute kernel's ops: DST registers, the operations on them, and what sets the units up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IndexType, IntAttr, StringAttr, UnitAttr, f32
from xdsl.ir import ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import (
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    var_operand_def,
)

from ...errors import counted
from ..assembly import require
from ..directives import Known, Number, Word
from .buffers import BufferType, BufferUser, buffer_of
from .hardware import FUNCTIONS, Format, Function, Role
from .syntax import require_choice


@irdl_attr_definition
class RegisterType(ParametrizedAttribute, TypeAttribute):
    """`!tt.register`: a tile of DST."""

    name = "tt.register"


class ComputeOp(BufferUser):
    ROLES: ClassVar = (Role.COMPUTE,)

    @property
    def sources(self) -> Sequence[SSAValue]:
        """The registers that it reads."""
        return ()

    @property
    def target(self) -> SSAValue | None:
        """The register that it sets."""
        return None

    def verify_(self) -> None:
        formats = [buffer_of(buffer).format for buffer in (*self.fronts, *self.backs)]
        require(Format.WORD not in formats, "expected a buffer of tiles")


class PhaseOp(ComputeOp):
    assembly_format = "attr-dict"


@irdl_op_definition
class AcquireOp(PhaseOp):
    """Take DST, to compute in it."""

    name = "tt.acquire"


@irdl_op_definition
class CommitOp(PhaseOp):
    """Hand DST to the packer."""

    name = "tt.commit"


@irdl_op_definition
class ReleaseOp(PhaseOp):
    """Give DST up, and with it what the registers hold."""

    name = "tt.release"


@irdl_op_definition
class RegisterOp(ComputeOp):
    """A variable that holds a tile in DST: `%sum = tt.register at 0`, once it has a place."""

    name = "tt.register"

    number = opt_prop_def(IntAttr)
    result = result_def(RegisterType)

    assembly_format = "(`at` custom<Number>($number)^)? attr-dict"
    custom_directives = (Number,)

    def __init__(self, number: int | None = None) -> None:
        place = None if number is None else IntAttr(number)
        super().__init__(properties={"number": place}, result_types=[RegisterType()])

    @property
    def place(self) -> int | None:
        return None if self.number is None else self.number.data


@irdl_op_definition
class CopyOp(ComputeOp):
    """Unpack a tile of the block at the front: `tt.copy %x[%index] -> %register`."""

    name = "tt.copy"

    buffer = operand_def(BufferType)
    index = operand_def(IndexType)
    register = operand_def(RegisterType)

    assembly_format = "$buffer `[` $index `]` `->` $register attr-dict"

    def __init__(self, buffer: SSAValue, index: SSAValue, register: SSAValue) -> None:
        super().__init__(operands=[buffer, index, register])

    @property
    def fronts(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    @property
    def target(self) -> SSAValue:
        return self.register


@irdl_op_definition
class PackOp(ComputeOp):
    """Set a tile of the reserved block: `tt.pack %register -> %y[%index]`."""

    name = "tt.pack"

    register = operand_def(RegisterType)
    buffer = operand_def(BufferType)
    index = operand_def(IndexType)

    assembly_format = "$register `->` $buffer `[` $index `]` attr-dict"

    def __init__(self, register: SSAValue, buffer: SSAValue, index: SSAValue) -> None:
        super().__init__(operands=[register, buffer, index])

    @property
    def backs(self) -> tuple[SSAValue, ...]:
        return (self.buffer,)

    @property
    def sources(self) -> Sequence[SSAValue]:
        return (self.register,)


@irdl_op_definition
class MatmulOp(ComputeOp):
    """Add a product of two tiles to a register: `tt.matmul %a[%i], %b[%j] transposed -> %sum`."""

    name = "tt.matmul"

    left = operand_def(BufferType)
    left_index = operand_def(IndexType)
    right = operand_def(BufferType)
    right_index = operand_def(IndexType)
    register = operand_def(RegisterType)
    transposed = opt_prop_def(UnitAttr)
    """Whether the second tile is."""

    assembly_format = (
        "$left `[` $left_index `]` `,` $right `[` $right_index `]` (`transposed` $transposed^)? "
        "`->` $register attr-dict"
    )

    def __init__(self, tiles: Sequence[SSAValue], register: SSAValue, is_transposed: bool) -> None:
        super().__init__(
            operands=[*tiles, register],
            properties={"transposed": UnitAttr() if is_transposed else None},
        )

    @property
    def fronts(self) -> tuple[SSAValue, ...]:
        return self.left, self.right

    @property
    def sources(self) -> Sequence[SSAValue]:
        return (self.register,)

    @property
    def target(self) -> SSAValue:
        return self.register

    def verify_(self) -> None:
        formats = {buffer_of(buffer).format for buffer in self.fronts}
        require(formats <= {Format.BF16, Format.TF32}, "the matrix unit reads bf16 and tf32")


@irdl_op_definition
class ApplyOp(ComputeOp):
    """A function on DST: `tt.apply add %a, %b -> %c`, or in place `tt.apply mul_scalar %s -> %c`.

    `hardware.FUNCTIONS` lists them.
    """

    name = "tt.apply"

    kind = prop_def(StringAttr)
    register = operand_def(RegisterType)
    arguments = var_operand_def()

    assembly_format = (
        "custom<Word>($kind) $arguments `->` $register attr-dict custom<Known>(type(operands))"
    )
    custom_directives = (Known, Word)

    def __init__(self, name: str, arguments: Sequence[SSAValue], register: SSAValue) -> None:
        super().__init__(operands=[register, arguments], properties={"kind": StringAttr(name)})

    @property
    def function(self) -> Function:
        return FUNCTIONS[self.kind.data]

    @property
    def sources(self) -> Sequence[SSAValue]:
        function = self.function
        return (self.register,) if function.is_in_place else self.arguments[: function.sources]

    @property
    def scalars(self) -> Sequence[SSAValue]:
        return self.arguments[self.function.sources :]

    @property
    def target(self) -> SSAValue:
        return self.register

    def verify_(self) -> None:
        require_choice(self.kind.data, FUNCTIONS)
        sources, scalars = self.function.sources, self.function.scalars
        require(
            len(self.arguments) == sources + scalars
            and all(isinstance(each.type, RegisterType) for each in self.sources)
            and all(each.type in (IndexType(), f32) for each in self.scalars),
            f"{self.kind.data} takes {counted(sources, 'register')} "
            f"and {counted(scalars, 'scalar')} of index or f32",
        )


class SetupOp(ComputeOp):
    """Sets units up for an operation, or for the formats of some buffers."""

    KINDS: ClassVar[dict[str, int]]
    """How many buffers each takes."""

    kind = prop_def(StringAttr)
    buffers = var_operand_def(BufferType)

    assembly_format = "custom<Word>($kind) $buffers attr-dict"
    custom_directives = (Word,)

    def __init__(self, kind: str, buffers: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=[buffers], properties={"kind": StringAttr(kind)})

    def verify_(self) -> None:
        require_choice(self.kind.data, self.KINDS)
        count = self.KINDS[self.kind.data]
        require(len(self.buffers) == count, f"{self.kind.data} takes {counted(count, 'buffer')}")


@irdl_op_definition
class InitOp(SetupOp):
    """Prepare for one kind of operation, until the next init: `tt.init matmul %a, %b`."""

    name = "tt.init"
    KINDS: ClassVar = {
        "copy": 1,
        "matmul": 2,
        "matmul_transposed": 2,
        **{function.init: 0 for function in FUNCTIONS.values()},
    }


@irdl_op_definition
class ConfigureOp(SetupOp):
    """Take the formats of buffers: `tt.configure unpack %a, %b`, `tt.configure pack %y`.

    `tt.configure all %a, %b, %y` starts the hardware, and comes first.
    """

    name = "tt.configure"
    KINDS: ClassVar = {"all": 3, "unpack": 2, "pack": 1}

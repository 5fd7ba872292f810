"""A program: the buffers and kernels that each of some cores gets."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import IndexType, IntAttr, StringAttr, UnitAttr
from xdsl.ir import Operation, Region, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
)
from xdsl.traits import NoTerminator
from xdsl.utils.exceptions import VerifyException

from .. import graph, tile
from ..assembly import require
from ..directives import Size, Word
from .buffers import BufferOp, BufferUser, buffer_of
from .compute import RegisterOp
from .control import KernelOp, KernelPart
from .flow import verify_flow
from .hardware import CHIPS, FIDELITIES, FIRST_BUFFER, STAGING_BYTES, Role, dst_tiles
from .rules import fail, verify_inits, verify_registers
from .syntax import Body, require_choice

SCALAR_OPS = (
    *(arith.ConstantOp, graph.ExtentOp, arith.IndexCastOp, arith.CmpiOp, arith.SelectOp),
    *(arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.FloorDivSIOp, arith.MinSIOp, arith.MaxSIOp),
    *(arith.AndIOp, arith.OrIOp, arith.XOrIOp),
)
"""What any kernel can compute on its own processor."""

_DST_ELEMENTS = ("f32", "bf16")
_SPLIT = [Role.READER, Role.COMPUTE, Role.WRITER]


class Settings(NamedTuple):
    chip: str = "any"
    fidelity: str = "HiFi4"
    dst_element: str = "f32"


def roles_of(op: Operation) -> tuple[Role, ...]:
    """The kernels that can run an op, besides the one that is not yet split."""
    if isinstance(op, KernelPart):
        return op.roles
    if isinstance(op, cf.AssertOp):
        return (Role.CHECK,)
    if isinstance(op, graph.AllocOp):
        return (Role.WHOLE,)
    return tuple(Role) if isinstance(op, SCALAR_OPS) else ()


@irdl_op_definition
class ProgramOp(tile.TileOp):
    """All that a `tile.kernel` with no grid holds, once it is lowered for a Tensix.

    `tt.program on %cores chip any fidelity HiFi4 dst 4 x f32 ready { ... }`

    Its kernels take tensors, integers and f32 scalars from around it. A program that is `ready`
    can be launched: it is split, everything in it has a place, and every op has its init.
    """

    name = "tt.program"

    cores = opt_operand_def(IndexType)
    chip = prop_def(StringAttr)
    fidelity = prop_def(StringAttr)
    dst_element = prop_def(StringAttr)
    dst_tiles = prop_def(IntAttr)
    ready = opt_prop_def(UnitAttr)
    body = region_def("single_block")

    traits = traits_def(NoTerminator())
    assembly_format = (
        "(`on` $cores^)? `chip` custom<Word>($chip) `fidelity` custom<Word>($fidelity) "
        "`dst` custom<Size>($dst_tiles) `x` custom<Word>($dst_element) (`ready` $ready^)? "
        "custom<Body>($body) attr-dict"
    )
    custom_directives = (Body, Size, Word)

    def __init__(self, settings: Settings, body: Region, cores: SSAValue | None = None) -> None:
        properties = {name: StringAttr(value) for name, value in settings._asdict().items()}
        super().__init__(
            operands=[cores],
            properties={**properties, "dst_tiles": IntAttr(dst_tiles(settings.dst_element))},
            regions=[body],
        )

    def axes_of(self, tile: SSAValue) -> tile.Spans:
        raise VerifyException("a program defines no tiles")

    @property
    def buffers(self) -> list[BufferOp]:
        return [op for op in self.body.block.ops if isinstance(op, BufferOp)]

    @property
    def kernels(self) -> dict[Role, KernelOp]:
        return {op.role: op for op in self.body.block.ops if isinstance(op, KernelOp)}

    @property
    def l1_bytes(self) -> int:
        return STAGING_BYTES + sum(buffer.bytes for buffer in self.buffers if buffer.place)

    @property
    def takes_all_of_dst(self) -> bool:
        return self.dst_tiles.data > dst_tiles(self.dst_element.data)

    def verify_(self) -> None:
        require_choice(self.chip.data, CHIPS)
        require_choice(self.fidelity.data, FIDELITIES)
        require_choice(element := self.dst_element.data, _DST_ELEMENTS)
        half, whole = dst_tiles(element), dst_tiles(element, is_halved=False)
        require(self.dst_tiles.data in (half, whole), f"DST holds {half} or {whole} x {element}")
        launch = self.parent_op()
        require(
            isinstance(launch, tile.KernelOp)
            and not launch.grid
            and len(launch.body.block.ops) == 1,
            "a program is all that a tile.kernel with no grid holds",
        )
        self._verify_parts()
        self._verify_buffers()
        kernels = self.kernels
        verify_flow(self, self.buffers, list(kernels.values()))
        computing = kernels.get(Role.COMPUTE) or kernels[Role.WHOLE]
        verify_registers(computing, self.dst_tiles.data)
        if self.ready:
            require(self.cores and Role.WHOLE not in kernels, "it must be spread and split first")
            for op in self.walk():
                if isinstance(op, BufferOp | RegisterOp) and op.place is None:
                    fail(op, "it has no place, but the program is ready")
            verify_inits(computing)

    def _verify_parts(self) -> None:
        ops = list(self.body.block.ops)
        roles = [op.role for op in ops if isinstance(op, KernelOp)]
        require(
            len(roles) + len(self.buffers) == len(ops)
            and roles in ([Role.WHOLE], _SPLIT, [Role.CHECK, *_SPLIT]),
            "expected buffers, and one whole kernel or a check, reader, compute and writer kernel",
        )
        for role, kernel in self.kernels.items():
            for op in kernel.body.walk():
                allowed = roles_of(op)
                if not allowed or role not in (*allowed, Role.WHOLE):
                    fail(op, f"not supported in a {role.value} kernel")
                if isinstance(op, BufferUser):
                    ends = {buffer_of(buffer).producer for buffer in op.backs}
                    if not {*ends, *(buffer_of(b).consumer for b in op.fronts)} <= {*allowed}:
                        fail(op, "that end of the buffer belongs to another kernel")

    def _verify_buffers(self) -> None:
        chip, taken = CHIPS[self.chip.data], set[int]()
        for buffer in self.buffers:
            if (number := buffer.place) is not None:
                if number in taken:
                    fail(buffer, f"another buffer is at {number}")
                if not FIRST_BUFFER <= number < chip.buffers:
                    fail(buffer, f"buffers are at {FIRST_BUFFER} to {chip.buffers - 1}")
                taken.add(number)
        require(
            self.l1_bytes <= chip.l1_bytes,
            f"its buffers take {self.l1_bytes:,} bytes, but L1 has {chip.l1_bytes:,}",
        )


def programs(around: Operation) -> list[ProgramOp]:
    launched = (kernel.body.block.first_op for kernel in tile.kernels(around))
    return [op for op in launched if isinstance(op, ProgramOp)]

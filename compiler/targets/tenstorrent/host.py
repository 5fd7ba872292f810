"""Print what the host does as Python: sizes, allocations, checks and launches."""

from __future__ import annotations

import keyword
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from xdsl.dialects import arith, cf, scf
from xdsl.dialects.builtin import f32, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile, tt
from ...dialects.function import return_op
from ...dialects.graph import tensor_type
from ...dialects.locations import locate
from ...errors import Location
from ..describe import symbols_of
from ..writer import Names, Writer
from .printer import Parameters, Printer

_RESERVED = (
    *keyword.kwlist,
    *("call", "device", "check", "require", "over"),
    *("int", "float", "bool", "hasattr", "min", "max", "range"),
)


def _listed(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _stored_as(tensor: SSAValue) -> str:
    return "i32" if tt.is_table(tensor) else tt.STORED_AS[tensor_type(tensor).element].value


class HostPrinter(Printer):
    CALLS: ClassVar = {
        arith.FloorDivSIOp: "over({}, {})",
        arith.MinSIOp: "min({}, {})",
        arith.MaxSIOp: "max({}, {})",
        arith.SelectOp: "({1} if {0} else {2})",
        **dict.fromkeys(
            (arith.IndexCastOp, arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp), "int({})"
        ),
    }

    def __init__(self, function: FuncOp, suffixes: dict[tt.ProgramOp, str]) -> None:
        super().__init__(Writer("    "), Names(_RESERVED))
        self.function, self.suffixes = function, suffixes
        self.sites: list[Location | None] = []
        """Where the user wrote what each check is for."""

    def literal(self, number: float) -> str:
        return f'float("{number}")' if isinstance(number, float) else str(number)

    def define(self, value: SSAValue, text: str) -> None:
        self.out.line(f"{self.names[value]} = {text}")

    @contextmanager
    def suite(self, opening: str) -> Iterator[None]:
        with self.out.block(opening):
            count = len(self.out.lines)
            yield
            if len(self.out.lines) == count:
                self.out.line("pass")

    def source(self) -> str:
        for number, program in enumerate(self.suffixes):
            self._describe(program, number)
        self._run()
        return self.out.text()

    def _describe(self, program: tt.ProgramOp, number: int) -> None:
        line, suffix = self.out.line, self.suffixes[program]
        tensors, scalars = Parameters.of(program)
        if check := program.kernels.get(tt.Role.CHECK):
            names = ", ".join(self.names[each] for each in (*tensors, *scalars))
            with self.suite(f"def check_accesses{suffix}({names}):"):
                self.block(check.body.block)
            line("\n")
        written = {op.tensor for op in program.walk() if isinstance(op, tt.WriteOp)}
        with self.out.block(f"PROGRAM{suffix} = Program(", ")\n\n"):
            line(f"number={number},")
            line(f"files={[f'{role}{suffix}.cpp' for role in ('reader', 'compute', 'writer')]},")
            line(f"check={f'check_accesses{suffix}' if check else None},")
            line(f"tensors={[(_stored_as(each), each in written) for each in tensors]},")
            with self.out.block("buffers=[", "],"):
                for buffer in program.buffers:
                    kind = buffer.format
                    line(f"{buffer.place, kind.value, buffer.pages, kind.page_bytes},")
            line(f"chip={program.chip.data!r},")
            line(f"fidelity={program.fidelity.data!r},")
            line(f"has_f32_dst={program.dst_element.data == 'f32'},")
            line(f"takes_all_of_dst={program.takes_all_of_dst},")

    def _run(self) -> None:
        function, names = self.function, self.names
        results = [names[value] for value in return_op(function).arguments]
        parameters = [*(names[value] for value in function.args), *(f"{r}=None" for r in results)]
        with self.suite(f"def run({', '.join(['device', *parameters])}):"):
            for symbol in symbols_of(function):
                value = next(each for each in function.args if symbol in tensor_type(each).shape)
                axis = tensor_type(value).shape.index(symbol)
                self.out.line(f"{names[symbol]} = {names[value]}.shape[{axis}]")
            with self.suite("with Call(device) as call:"):
                self.block(function.body.block)
            if results:
                self.out.line(f"return {', '.join(results)}")

    def _site(self, op: Operation) -> int:
        self.sites.append(locate(op))
        return len(self.sites) - 1

    def _element(self, op: graph.ReadOp | tt.LookupOp) -> str:
        name = self.names[op.tensor]
        if not op.indices:
            kind = {f32: "float", i1: "bool"}.get(op.result.type, "int")
            return f"{kind}({name}.item() if hasattr({name}, 'item') else {name})"
        return f"int({name}[{', '.join(map(self.text, op.indices))}])"

    def statement(self, op: Operation) -> None:
        line, names, text = self.out.line, self.names, self.text
        match op:
            case tt.ForOp() | scf.ForOp():
                bounds = ", ".join(map(self.bare, op.operands))
                with self.suite(f"for {names[op.body.block.args[0]]} in range({bounds}):"):
                    self.block(op.body.block)
            case tt.IfOp() | scf.IfOp():
                openings = f"if {self.bare(op.operands[0])}:", "else:"
                for opening, region in zip(openings, op.regions, strict=False):
                    for block in region.blocks:
                        with self.suite(opening):
                            self.block(block)
            case tt.CheckOp():
                line(f"check({self.bare(op.index)}, {self.bare(op.extent)}, {self._site(op)})")
            case cf.AssertOp():
                line(f"require({self.bare(op.arg)}, {op.msg.data!r}, {self._site(op)})")
            case graph.ReadOp() | tt.LookupOp():
                if isinstance(op, graph.ReadOp):
                    for index, extent in zip(op.indices, tensor_type(op.tensor).shape, strict=True):
                        line(f"check({text(index)}, {text(extent)}, {self._site(op)})")
                self.define(op.result, self._element(op))
            case graph.BindOp():
                size = f"max({self.bare(op.size)}, 0)"
                line(
                    f"{names[op.symbol.data]} = "
                    + (f"min({size}, {op.limit.data})" if op.limit else size)
                )
            case graph.WorkersOp():
                self.define(op.result, "call.cores")
            case graph.AllocOp():
                shape = _listed(map(text, op.buffer.type.shape))
                empty = f"call.empty({shape}, {_stored_as(op.buffer)!r})"
                is_result = op.buffer in return_op(self.function).arguments
                name = names[op.buffer]
                self.define(
                    op.buffer, f"{empty} if {name} is None else {name}" if is_result else empty
                )
            case tile.KernelOp():
                program = op.body.block.first_op
                assert isinstance(program, tt.ProgramOp) and program.cores
                tensors, scalars = (_listed(map(text, each)) for each in Parameters.of(program))
                name = f"PROGRAM{self.suffixes[program]}"
                line(f"call.launch({name}, {text(program.cores)}, {tensors}, {scalars})")
            case _:
                assert op.name in ("func.return", "scf.yield"), op.name

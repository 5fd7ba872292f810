"""Print a lowered function: three kernels in C++ for each program, and one launcher in Python."""

from __future__ import annotations

from pathlib import Path

from xdsl.dialects.func import FuncOp

from ...dialects import tt
from ...dialects.text import print_module
from ..interface import Source
from ..writer import Names
from .host import HostPrinter
from .kernels import print_kernel

_HEADERS = ("kopt_integers.h", "kopt_dataflow.h", "kopt_compute.h")


def emit(function: FuncOp) -> Source:
    programs, title = tt.programs(function), Names(()).fresh(function.sym_name.data)
    suffixes = {op: str(n) if len(programs) > 1 else "" for n, op in enumerate(programs)}
    written: dict[str, str] = {}
    for program, suffix in suffixes.items():
        program.verify_()
        for role in (tt.Role.READER, tt.Role.COMPUTE, tt.Role.WRITER):
            written[f"{role.value}{suffix}.cpp"] = print_kernel(program, role, title)
    host, package = HostPrinter(function, suffixes), Path(__file__).parent
    calls = host.source()
    written["launcher.py"] = f"{(package / 'standalone.py').read_text('utf-8')}\n\n{calls}"
    written |= {name: (package / "runtime" / name).read_text("utf-8") for name in _HEADERS}
    return Source(
        "\n".join(f"// ===== {name} =====\n{text}" for name, text in written.items()),
        max((program.l1_bytes for program in programs), default=0),
        written,
        checks=tuple(host.sites),
        for_launcher={"calls": calls, "ir": print_module(function)},  # pyright: ignore[reportArgumentType]
    )

"""`kopt.compile`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from .component import Component
from .errors import BadTypeError, Error
from .runtime.settings import find_target

if TYPE_CHECKING:
    from .runtime.kernel import Kernel
    from .runtime.programs import Program

ProgramLike = Component | str | os.PathLike[str]


def as_program(program: ProgramLike) -> Program:
    from .runtime.programs import EinsumProgram, TextProgram, read_text

    if isinstance(program, Component):
        return EinsumProgram(program._wiring)
    if isinstance(program, os.PathLike):
        return TextProgram(read_text(Path(program)), os.fspath(program))
    if not isinstance(program, str):
        kind = type(program).__name__
        raise BadTypeError(f"expected a Component, IR as text, or the Path of IR, not {kind}")
    if "func" not in program and "~" in program:
        raise Error("a string is read as IR: wrap an einsum expression in kopt.Component")
    if program.endswith(".mlir") and "\n" not in program:
        raise Error("a string is read as IR: pass a file as a pathlib.Path")
    return TextProgram(program, "<mlir>")


def compile(
    program: ProgramLike, target: str | None = None, constexprs: Mapping[str, object] | None = None
) -> Kernel:
    """Compile a `Component`, IR as text, or the `Path` of an `.mlir` file.

    `target` is "c" or "numpy". The default is KOPT_TARGET, or else "c".
    `constexprs` binds a program's compile-time parameters; einsum strings and IR have none.
    """
    from .runtime.kernel import Kernel

    if constexprs:
        raise Error(f"this program has no constexprs, but got {', '.join(map(str, constexprs))}")
    return Kernel(as_program(program), find_target(target))

"""`kopt.compile` and `kopt.einsum`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .calling.einsum import run_einsum
from .calling.functions import Function
from .calling.kernel import Kernel
from .calling.procedures import Procedure
from .calling.weights import FunctionWithWeights
from .compiling.options import Options
from .compiling.programs import (
    EinsumProgram,
    IntentProgram,
    ModuleProgram,
    Program,
    read_text,
)
from .component import Component
from .errors import BadTypeError, Error, is_positive_integer
from .frontends.intent.definitions import KernelDefinition
from .runtime import arrays
from .runtime.settings import find_target
from .runtime.torch_tensors import untraced
from .targets.c.constants import frozen_copy
from .tuning.trials import Tuning

ProgramLike = Component | KernelDefinition | str | os.PathLike[str]


def as_program(program: ProgramLike, constexprs: Mapping[str, object] | None = None) -> Program:
    if not isinstance(constexprs, Mapping | None):
        raise BadTypeError(
            f"constexprs maps names to values, and is no {type(constexprs).__name__}"
        )
    if isinstance(program, KernelDefinition):
        return IntentProgram(program, constexprs or {})
    if constexprs:
        raise Error(f"this program has no constexprs, but got {', '.join(map(str, constexprs))}")
    if isinstance(program, Component):
        return EinsumProgram(program._wiring)
    if isinstance(program, os.PathLike):
        return ModuleProgram.of_text(read_text(Path(program)), os.fspath(program))
    if not isinstance(program, str):
        kind = type(program).__name__
        hint = ": for plain code, use kopt.jit or torch.compile's backend" * callable(program)
        raise BadTypeError(
            f"expected a Component, an @intent.kernel, IR as text or its Path, not {kind}{hint}"
        )
    if "func" not in program and "~" in program:
        raise Error("a string is read as IR: wrap an einsum expression in kopt.Component")
    if re.fullmatch(r"[A-Za-z., ]+->[A-Za-z. ]*", program):
        raise Error("a string is read as IR: pass NumPy's notation to kopt.einsum")
    if program.endswith(".mlir") and "\n" not in program:
        raise Error("a string is read as IR: pass a file as a pathlib.Path")
    return ModuleProgram.of_text(program, "<mlir>")


def as_kernel(program: Program, options: Options, tuning: Tuning | None = None) -> Kernel:
    if isinstance(program, ModuleProgram) and not program.output_count:
        return Procedure(program, options, tuning)
    return (FunctionWithWeights if program.weights else Function)(program, options, tuning)


def compile(
    program: ProgramLike,
    target: str | None = None,
    constexprs: Mapping[str, object] | None = None,
    *,
    chunk: int | None = None,
    form: Literal["sequential", "parallel"] | None = None,
    tune: bool | float = False,
) -> Kernel:
    """Compile a `Component`, an Intent kernel, IR as text, or the `Path` of an `.mlir` file.

    `target` is "c", "numpy", "triton" or "tenstorrent", with any options in braces. The default is
    KOPT_TARGET, or else follows the device of each call's inputs.
    `constexprs` binds an Intent kernel's compile-time parameters.
    `chunk` is the length of the slices of folds and scans, and `form` says whether one worker goes
    through them or all share them. The compiler picks both by default.
    With `tune`, the first call with each class of sizes searches for a faster schedule, for 30
    seconds or for that many, unless this processor has a record of one.
    """
    if chunk is not None and not is_positive_integer(chunk):
        raise Error(f"chunk must be a positive integer, not {chunk!r}")
    if form not in (None, "sequential", "parallel"):
        raise Error(f"form must be 'sequential' or 'parallel', not {form!r}")
    options, tuning = Options(find_target(target), chunk and int(chunk), form), Tuning.of(tune)
    return as_kernel(as_program(program, constexprs), options, tuning)


def einsum(
    expr: str,
    *operands: Any,
    layouts: Mapping[str, Any] | None = None,
    blocks: Mapping[str, int] | None = None,
    optimize: bool | str | Sequence[Any] | None = True,
    target: str | None = None,
) -> Any:
    """NumPy's einsum, in which an upper-case letter marks a tensor as block-sparse along it.

    `layouts` has a 0/1 array for each such pattern, and `blocks` an extent for each such letter.
    The two may also follow the operands. `kopt.sparse` packs and unpacks these tensors.
    With neither, upper-case letters are plain indices. `optimize` orders the products, as NumPy's.
    """
    positional: list[Any] = []
    while operands and isinstance(operands[-1], Mapping | None):
        positional.insert(0, operands[-1])
        operands = operands[:-1]
    if positional and (layouts is not None or len(positional) + (blocks is not None) > 2):
        raise BadTypeError("after the operands come layouts and blocks, each at most once")
    if positional:
        layouts, blocks = (*positional, blocks)[:2]
    layouts, blocks = ({} if each is None else each for each in (layouts, blocks))
    return untraced(run_einsum)(expr, operands, layouts, blocks, optimize, target)


def constant(array: Any) -> np.ndarray:
    """A read-only copy, which a product packs once and not in every call."""
    return frozen_copy(arrays.view(array, "a constant"))

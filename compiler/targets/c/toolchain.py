"""Finding and running the system's C compiler."""

from __future__ import annotations

import ctypes
import os
import platform
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ...errors import Error
from ..base import Cache
from ..host import processor

_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
FLAGS = (
    "-O2",  # As fast as -O3, since every vector loop is marked, and built in half the time.
    *(("-march=native", "-mprefer-vector-width=512") if _IS_X86 else ("-mcpu=native",)),
    "-ffp-contract=off",  # Or two copies of one expression could round differently.
    # Neither changes a value. Without them, loops with comparisons or roots stay scalar.
    "-fno-trapping-math",
    "-fno-math-errno",
    "-fwrapv",
    "-fopenmp",
    "-fPIC",
    "-shared",
)


class BuildError(Error):
    """The C compiler ran, and gave no library."""


def find_compiler() -> list[str] | None:
    """The command in `CC`, or else the first of the usual names on the path."""
    return _search(os.environ.get("CC"), os.environ.get("PATH"))


@cache
def _search(chosen: str | None, folders: str | None) -> list[str] | None:
    for command in [chosen] if chosen else ["cc", "gcc", "clang"]:
        try:
            program, *options = shlex.split(command) or [""]
        except ValueError:  # A lone quote can only be part of a file's name.
            program, options = command, []
        if path := shutil.which(program, path=folders):
            return [path, *options]
    return None


def require_compiler() -> list[str]:
    if command := find_compiler():
        return command
    wanted = f"CC is '{os.environ['CC']}'" if os.environ.get("CC") else "no cc, gcc or clang"
    raise Error(f"the c target found no C compiler ({wanted}): install one, or use target 'numpy'")


def fingerprint(compiler: list[str]) -> str:
    """Everything besides the source that decides what a build gives."""
    try:
        binary = Path(compiler[0]).stat()
    except OSError as error:
        _search.cache_clear()
        raise Error(f"cannot run the C compiler: {error}") from None
    return f"{compiler} {binary.st_size} {binary.st_mtime_ns} {FLAGS} {processor()}"


def load_library(
    source: str, files: Cache, kind: type[ctypes.CDLL] = ctypes.CDLL, options: Sequence[str] = ()
) -> ctypes.CDLL:
    compiler = [*require_compiler(), *options]
    path = files(f"{fingerprint(compiler)}\n{source}", lambda path: build(compiler, source, path))
    try:
        return kind(str(path))
    except OSError as error:
        raise Error(f"cannot load the compiled kernel: {error}") from None


def build(compiler: list[str], source: str, library: Path) -> None:
    command = [*compiler, *FLAGS, "-x", "c", "-", "-o", str(library), "-lm"]
    try:
        done = subprocess.run(
            command, input=source, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise Error(f"cannot run the C compiler: {error}") from None
    if done.returncode or not library.is_file():
        outcome = "was killed" if done.returncode < 0 else "failed"
        raise BuildError(
            f"the C compiler {outcome} (the c target needs gcc or clang, with OpenMP):\n"
            f"{shlex.join(command)}\n{done.stderr[-2000:]}"
        )

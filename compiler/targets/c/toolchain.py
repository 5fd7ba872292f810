"""Finding and running the system's C compiler."""

from __future__ import annotations

import ctypes
import os
import platform
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from ...errors import Error
from ..base import Cache
from ..cores import usable_cores
from ..host import processor
from ..interface import Unit
from .systems import System, system_for

_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
FLAGS = (
    "-O2",  # As fast as -O3, since every vector loop is marked, and built in half the time.
    *(("-march=native", "-mprefer-vector-width=512") if _IS_X86 else ("-mcpu=native",)),
    "-ffp-contract=off",  # Or two copies of one expression could round differently.
    # Neither changes a value. Without them, loops with comparisons or roots stay scalar.
    "-fno-trapping-math",
    "-fno-math-errno",
    "-fwrapv",
)
_POLL_SECONDS = 0.001


class BuildError(Error):
    """The C compiler ran, and gave no library."""


def find_compiler() -> list[str] | None:
    """The command in `CC`, or else the first of the usual names on the path."""
    return _search(os.environ.get("CC"), os.environ.get("PATH"))


def _words(command: str) -> list[str]:
    """A backslash in a path of Windows escapes nothing."""
    return shlex.split(command.replace("\\", "/") if os.name == "nt" else command)


@cache
def _search(chosen: str | None, folders: str | None) -> list[str] | None:
    for command in [chosen] if chosen else ["cc", "gcc", "clang"]:
        try:
            program, *options = _words(command) or [""]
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
    units: Sequence[Unit],
    files: Cache,
    kind: type[ctypes.CDLL] = ctypes.CDLL,
    options: Sequence[str] = (),
) -> ctypes.CDLL:
    system = system_for(tuple(require_compiler()), sys.platform)
    if kind is ctypes.PyDLL:
        system = system._replace(linking=(*system.linking, *system.python))
    compiler = [*require_compiler(), *options, *system.openmp, *system.compiling]
    tools = f"{fingerprint(compiler)} {system.linking}"
    keyed = {f"{tools} {x.is_optimised}\n{x.key or x.text}": x for x in units}
    path = files.cached_file(
        f"library {''.join(keyed)}", partial(_build, compiler, system, keyed, files)
    )
    try:
        return kind(str(path))
    except OSError as error:
        raise Error(f"cannot load the compiled kernel: {error}") from None


class _Run:
    """One run of the compiler."""

    def __init__(self, command: list[str], output: Path) -> None:
        self._command, self._output = [*command, "-o", str(output)], output
        self._log = output.with_suffix(".log")
        with self._log.open("wb") as log:
            try:
                self.process = subprocess.Popen(
                    self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )
            except OSError as error:
                raise Error(f"cannot run the C compiler: {error}") from None

    def has_ended(self) -> bool:
        if (status := self.process.poll()) is not None and (status or not self._output.is_file()):
            outcome = "was killed" if status < 0 else "failed"
            raise BuildError(
                f"the C compiler {outcome} (the c target needs gcc or clang, with OpenMP):\n"
                f"{shlex.join(self._command)}\n{self._log.read_text('utf-8', 'replace')[-2000:]}"
            )
        return status is not None


def _run_all(commands: Sequence[tuple[list[str], Path]]) -> None:
    """As many at once as there are cores. Threads would be refused while Python exits."""
    waiting, running, most = list(commands), list[_Run](), usable_cores()
    try:
        while waiting or running:
            while waiting and len(running) < most:
                running.append(_Run(*waiting.pop(0)))
            time.sleep(_POLL_SECONDS)
            running = [run for run in running if not run.has_ended()]
    finally:
        for run in running:
            run.process.terminate()
            run.process.wait()


def _build(
    compiler: list[str], system: System, units: Mapping[str, Unit], files: Cache, library: Path
) -> None:
    """`library` is in a folder of its own."""
    objects = {key: library.with_name(f"unit{number}.o") for number, key in enumerate(units)}
    commands: dict[str, tuple[list[str], Path]] = {}
    for key, path in objects.items():
        if found := files.find(key):
            path.write_bytes(found[1])
        else:
            path.with_suffix(".c").write_text(units[key].text, "utf-8")
            flags = [*FLAGS, *["-O0"] * (not units[key].is_optimised)]
            commands[key] = [*compiler, *flags, "-c", str(path.with_suffix(".c"))], path
    _run_all(list(commands.values()))
    _run_all([([*compiler, *FLAGS, *map(str, objects.values()), *system.linking], library)])
    for key in commands:
        with suppress(OSError):
            files.add(key, partial(shutil.copyfile, objects[key]), ".o")

"""How building and loading a library differs on macOS and on Windows."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ...errors import Error, user_frame

_PREFIXES = (sys.prefix, "/opt/homebrew/opt/libomp", "/usr/local/opt/libomp")
"""Where conda and Homebrew put LLVM's OpenMP."""


class System(NamedTuple):
    openmp: Sequence[str] = ("-fopenmp",)
    compiling: Sequence[str] = ("-fPIC",)
    linking: Sequence[str] = ("-shared", "-lm")
    python: Sequence[str] = ()
    """What a library that calls Python's own functions is linked to."""


WINDOWS = System(compiling=("-Wa,-muse-unaligned-vector-move",))
"""For MinGW-w64's gcc, which spills vectors to a stack that it aligns to only 16 bytes."""


def _is_clang(compiler: Sequence[str]) -> bool:
    """On macOS, `gcc` is one too."""
    try:
        done = subprocess.run(
            [*compiler, "--version"], stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise Error(f"cannot run the C compiler: {error}") from None
    return b"clang" in done.stdout


def _load_libomp() -> bool:
    """Two copies end a process, so torch's comes first, whether or not it is imported yet."""
    torch = find_spec("torch")
    for prefix in (*((torch and torch.submodule_search_locations) or ()), *_PREFIXES):
        try:
            ctypes.CDLL(str(Path(prefix, "lib", "libomp.dylib")), ctypes.RTLD_GLOBAL)
        except OSError:
            continue
        return True
    return False


def _macos(compiler: Sequence[str]) -> System:
    """Apple's clang compiles OpenMP, but has no library for it, and its driver refuses the flag."""
    system = System(linking=("-shared", "-Wl,-undefined,dynamic_lookup", "-lm"))
    if not _is_clang(compiler):
        return system
    if _load_libomp():
        return system._replace(openmp=("-Xpreprocessor", "-fopenmp"))
    message = "there is no OpenMP library, so the c target uses one thread: brew install libomp"
    warnings.warn(message, stacklevel=user_frame()[1])
    return system._replace(openmp=("-Xpreprocessor", "-fopenmp-simd"))


def _windows(compiler: Sequence[str]) -> System:
    assert sys.platform == "win32"
    import _winapi

    os.add_dll_directory(os.path.dirname(os.path.abspath(compiler[0])))  # libgomp lies there.
    return WINDOWS._replace(python=(_winapi.GetModuleFileName(sys.dllhandle),))


@cache
def system_for(compiler: tuple[str, ...], platform: str) -> System:
    """It also lets this process find the OpenMP library."""
    if platform == "linux":
        # A library's calls stay within it, even in a process that loads libraries globally.
        return System(linking=("-shared", "-Wl,-Bsymbolic", "-lm"))
    return {"darwin": _macos, "win32": _windows}.get(platform, lambda _: System())(compiler)

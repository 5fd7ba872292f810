"""Run generated C under the address and undefined-behaviour sanitizers, inside Python.

NumPy's arrays then have red zones too. The first finding ends the process.
"""

import os
import platform
import subprocess
from pathlib import Path

from kopt.targets.c import toolchain

_FLAGS = ("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all", "-O0")
"""Unoptimised, no access is removed before it is checked, and a build is far quicker."""


def runtime(compiler):
    """The sanitizer's shared library, or None."""
    is_clang = "clang" in subprocess.check_output([*compiler, "--version"], text=True)
    name = f"libclang_rt.asan-{platform.machine()}.so" if is_clang else "libasan.so"
    path = subprocess.check_output([*compiler, f"-print-file-name={name}"], text=True).strip()
    return path if Path(path).is_absolute() else None


def environment():
    """For a new process, since the runtime must be the first library that is loaded."""
    if not (library := runtime(toolchain.require_compiler())):
        raise SystemExit("the C compiler has no address sanitizer")
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1"}


def enable():
    """In that process."""
    del os.environ["LD_PRELOAD"]  # Or the compiler would run under it.
    toolchain.FLAGS = (*toolchain.FLAGS, *_FLAGS)

"""Building C for processors that may not be there."""

import platform
import shutil
import subprocess

import pytest

from kopt.targets.c.toolchain import FLAGS

_ZEN_4 = "f", "vl", "bw", "dq", "cd", "bf16"
PROCESSORS = {
    "haswell": ["-march=haswell"],
    "zen3": ["-march=znver3"],
    "zen4": ["-march=znver3", *(f"-mavx512{feature}" for feature in _ZEN_4)],
    "skylake-x": ["-march=skylake-avx512"],
    "sapphire-rapids": ["-march=sapphirerapids"],
    "neoverse": ["-mcpu=neoverse-n1"],
}
"""gcc 12 and clang 14 have no name for Zen 4."""
PORTABLE_FLAGS = [flag for flag in FLAGS if not flag.startswith("-m")]


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"needs {' and '.join(missing)}")


def builds(quick):
    """Each compiler with each processor. Those that are not in `quick` are slow tests."""
    cases = [(compiler, processor) for compiler in ("gcc", "clang") for processor in PROCESSORS]
    marked = [pytest.param(*x, marks=[] if x in quick else [pytest.mark.slow]) for x in cases]
    return pytest.mark.parametrize(("compiler", "processor"), marked)


def assembly(compiler, processor, source):
    """With the flags that kopt would use on that processor."""
    require(compiler)
    if platform.machine() != "x86_64":
        pytest.skip("needs a compiler for x86")
    if processor == "neoverse":
        require("aarch64-linux-gnu-gcc")  # clang uses its headers.
        command = ["clang", "--target=aarch64-linux-gnu"]
        command = ["aarch64-linux-gnu-gcc"] if compiler == "gcc" else command
    else:
        command = [compiler, "-mprefer-vector-width=512"]
    # These loops need no threads, and a cross compiler may have no omp.h.
    flags = ["-fopenmp-simd", "-fPIC", *PORTABLE_FLAGS]
    command += [*flags, *PROCESSORS[processor], "-S", "-x", "c", "-", "-o", "-"]
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def function_in(text, name):
    return text.partition(f"\n{name}:")[2].partition(".cfi_endproc")[0]

"""Generated C has no undefined behaviour, draws no warning, and indexes with 64 bits."""

import mmap
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fuzz import sanitizers
from fuzz.checks import STRICT
from ml_dtypes import bfloat16
from support import MATMUL, SCORES, SOFTMAX, assert_close, in_float64, normal, softmax
from support.kernels import define
from support.processes import script

import kopt
from kopt import Component as i
from kopt.passes.c.microkernels import MICROKERNELS
from kopt.targets.c import interrupts, support

pytestmark = pytest.mark.slow

UNIT = Path(__file__).parents[2]
BEYOND = 2**31


@pytest.fixture(params=["gcc", "clang"])
def compiler(request, tmp_path):
    probe = [request.param, "-fopenmp", "-x", "c", "-", "-o", tmp_path / "probe"]
    text = b"#include <omp.h>\nint main(void) {}"
    if not shutil.which(request.param) or subprocess.run(probe, input=text).returncode:
        pytest.skip(f"needs {request.param} with OpenMP")
    return request.param


@pytest.fixture
def sanitizing(compiler, monkeypatch):
    if not sanitizers.runtime([compiler]):
        pytest.skip(f"needs the sanitizers of {compiler}")
    monkeypatch.setenv("CC", compiler)


def fuzz(*arguments):
    """The fuzzer builds with -Werror."""
    command = [sys.executable, "-m", "fuzz", "--jobs=1", "--shrink=0", *arguments]
    subprocess.run(command, cwd=UNIT, check=True)


def run_sanitized(folder, text):
    command = script(folder, f"from fuzz.sanitizers import enable\nenable()\n{text}")
    settings = {**os.environ, **sanitizers.environment(), "PYTHONPATH": str(UNIT)}
    return subprocess.run(command, env=settings, capture_output=True, text=True)


def test_random_programs_run_clean(sanitizing, compiler):
    fuzz("c=9", "--sanitize", f"--seed={8 * (compiler == 'clang')}")


def test_extreme_values_run_clean_and_an_overrun_is_caught(sanitizing, tmp_path):
    done = run_sanitized(
        tmp_path,
        """
from targets import test_scalars as scalars
run = scalars.Runner("c")
np.seterr(all="ignore")
for name in ("i8", "u32", "i64"):
    scalars.test_integer_operations_wrap_and_never_trap(run, name)
    scalars.test_casts_from_every_dtype(run, name)
scalars.test_functions_at_the_extremes(run, "f16")
print("clean", flush=True)
run(i("+i~."), np.lib.stride_tricks.as_strided(x, (x.size + 1,), (4,)))
""",
    )
    assert done.stdout == "clean\n", done.stderr
    assert done.returncode and "heap-buffer-overflow" in done.stderr


@pytest.mark.parametrize("compiler", ["clang"], indirect=True)
def test_optimised_builds_draw_no_warning(compiler, monkeypatch):
    """test_fuzz.py has the default compiler."""
    monkeypatch.setenv("CC", compiler)
    fuzz("c=7", "--seed=17")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 compiler")
@pytest.mark.parametrize("chip", ["x86-64", "haswell", "sapphirerapids"])
@pytest.mark.parametrize("threading", ["-fopenmp", "-fno-openmp"])
def test_no_prewritten_c_draws_a_warning(compiler, chip, threading):
    routines = (each.routine for each in MICROKERNELS.values())
    text = "#define KOPT_WATCHED\n" * (threading == "-fopenmp") + support.support_for(
        "KOPT_CHECK kopt_buffer KOPT_REDUCE kopt_tanh kopt_log kopt_i0 kopt_pairs_bf16 "
        "KOPT_FUEL kopt_launch kopt_clip kopt_team kopt_levels_due KOPT_BITCAST "
        "KOPT_LARGE_PAGES kopt_even_steps KOPT_LANES "
        + "".join(
            f"kopt_{name} kopt_{name}_f64 " for name in ("sin", "pow", "log1p", "asin", "erfc")
        )
        + " ".join(
            f"kopt_{part}_{element}"
            for part in ("select", "within", "transpose", "regroup", "kept", "box", *routines)
            for element in (*map(str, support.C_TYPES), 16, 32, 64)
        )
    )
    text += interrupts.native_half()
    for header in (Path(support.__file__).parent / "runtime").glob("*.h"):
        assert header.read_text().partition("$")[0] in text, f"{header.name} is left out"
    flags = [*STRICT, f"-march={chip}", threading, "-fsyntax-only", "-x", "c", "-"]
    subprocess.run([compiler, *flags], input=text.encode(), check=True)


def test_a_comparison_that_always_holds_draws_no_warning(compiler):
    kernel = define("""
        @intent.kernel
        def kernel(x: I.In[I.u32, ("N",)], out: I.Out[I.bool, ("N",)]):
            at = I.indices(I.domain(0, x.shape[0]))
            out[:] = (at <= at) & (x[:] >= 0)
    """)
    flags = [*STRICT, "-fopenmp", "-fsyntax-only", "-x", "c", "-"]
    subprocess.run([compiler, *flags], input=kopt.compile(kernel, "c").source.encode(), check=True)


def untouched(count, dtype):
    """Zeros that take memory only where they are written."""
    flags = mmap.MAP_PRIVATE | getattr(mmap, "MAP_NORESERVE", 0)
    return np.frombuffer(mmap.mmap(-1, count * np.dtype(dtype).itemsize, flags), dtype)


def test_an_axis_of_more_than_two_billion_elements():
    kernel = define("""
        @intent.kernel
        def kernel(
            x: I.InOut[I.u8, ("N",)], at: I.In[I.index, ("M",)], out: I.Out[I.u8, ("M",)]
        ):
            N = x.shape[0]
            x[N - 3 : N] = x[N - 3 : N] + I.reduce.max(x[:], axis=0)
            out[:] = x[at[:]]
    """)
    x = untouched(BEYOND + 1000, np.uint8)
    x[5], x[BEYOND + 5], x[-1] = 3, 40, 1
    at = np.array([5, BEYOND + 5, len(x) - 2, len(x) - 1])
    assert kopt.compile(kernel, "c")(x, at).tolist() == [3, 40, 40, 41]


def test_rows_that_lie_more_than_two_billion_elements_apart():
    """Through each micro-kernel, a transposition and a reduction."""
    a, near = normal((40, 40), (40, 40), dtype=bfloat16)
    far = untouched(40 * BEYOND // 32, bfloat16).reshape(40, -1)[:, :40]
    far[:] = near
    for program, formula, inputs in [
        (MATMUL, np.matmul, (far, far)),
        (MATMUL, np.matmul, (a[:3], far)),
        (SCORES, lambda a, b: a @ b.T, (a[:3], far)),
        (i("+ij~ji") >> SOFTMAX, lambda x: softmax(x.T), (far,)),
    ]:
        assert_close(kopt.compile(program, "c")(*inputs), in_float64(formula, *inputs), 2**-7)

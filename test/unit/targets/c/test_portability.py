"""One C source serves every compiler and vector width. Each build is a standalone program."""

import platform
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import (
    ATTENTION,
    LOG_SUM_EXP,
    SCORES,
    SOFTMAX,
    assert_close,
    assert_computes,
    attention,
    in_float64,
    log_sum_exp,
    normal,
    softmax,
)
from support.assembly import require

import kopt
from kopt.targets.c.support import support_for

pytestmark = pytest.mark.slow

PROGRAM = ATTENTION & (SCORES >> (SOFTMAX & LOG_SUM_EXP))
MAIN = """
#include <stdio.h>
enum { I = 101, J = 149, D = 19, E = 85 };
static float q[I * D], k[J * D], v[J * E], out[I * E], weights[I * J], totals[I];
#define READ(x) (fread(x, sizeof x, 1, stdin) == 1)
#define WRITE(x) (fwrite(x, sizeof x, 1, stdout) == 1)
int main(void) {
  return !(READ(q) && READ(k) && READ(v) &&
           !kopt_run(2, I, D, J, E, q, D, k, D, v, E, out, weights, totals) &&
           WRITE(out) && WRITE(weights) && WRITE(totals));
}
"""
INPUTS = normal((101, 19), (149, 19), (149, 85))
INPUTS[0][3, 0] = np.nan
INPUTS[0][4] *= 30


def formula(q, k, v):
    return attention(q, k, v), softmax(q @ k.T), log_sum_exp(q @ k.T)


def assert_standalone_build_works(folder, compiler, emulator=()):
    source, binary = folder / "main.c", folder / "main"
    source.write_text(kopt.compile(PROGRAM, "c").source + MAIN)
    subprocess.run(
        [*compiler, "-O2", "-fno-trapping-math", source, "-o", binary, "-lm"], check=True
    )
    data = b"".join(x.tobytes() for x in INPUTS)
    done = subprocess.run([*emulator, binary], input=data, stdout=subprocess.PIPE, check=True)
    expected = np.concatenate([x.ravel() for x in in_float64(formula, *INPUTS)])
    assert_close(np.frombuffer(done.stdout, np.float32), expected)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("feature", ["sse2", "avx2", "avx512f"])
@pytest.mark.sampled
def test_x86_widths(tmp_path, compiler, feature):
    require(compiler)
    info = Path("/proc/cpuinfo")
    if platform.machine() != "x86_64" or not info.exists() or feature not in info.read_text():
        pytest.skip(f"needs a processor with {feature}")
    flags = [f"-m{feature}", *["-mfma"] * (feature == "avx2")]
    assert_standalone_build_works(tmp_path, [compiler, "-march=x86-64", *flags])


def test_neon(tmp_path):
    require("aarch64-linux-gnu-gcc", "qemu-aarch64")
    compiler = ["aarch64-linux-gnu-gcc", "-static", "-fopenmp"]
    assert_standalone_build_works(tmp_path, compiler, ["qemu-aarch64"])


WIDENING = """
int main(void) {
  for (int h = 0; h < 65536; h += 4) {
    const uint16_t narrow[4] = {h, h + 1, h + 2, h + 3};
    const kopt_vector_f32 half = kopt_load_f16(narrow), brain = kopt_load_bf16(narrow);
    for (int l = 0; l < 4; l++) {
      const float wanted = kopt_from_f16(narrow[l]);
      if (wanted == wanted ? kopt_bits(half[l]) != kopt_bits(wanted) : half[l] == half[l]) return 1;
      if (kopt_bits(brain[l]) != kopt_bits(kopt_from_bf16(narrow[l]))) return 2;
    }
  }
}
"""


def test_neon_widens_every_16_bit_float(tmp_path):
    require("aarch64-linux-gnu-gcc", "qemu-aarch64")
    command = ["aarch64-linux-gnu-gcc", "-O2", "-static", "-x", "c", "-", "-o", tmp_path / "main"]
    subprocess.run(command, input=support_for(WIDENING) + WIDENING, text=True, check=True)
    subprocess.run(["qemu-aarch64", tmp_path / "main"], check=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.sampled
def test_clang_as_the_compiler(tmp_path, monkeypatch, dtype):
    require("clang")
    probe = ["clang", "-fopenmp", "-x", "c", "-", "-o", tmp_path / "probe"]
    if subprocess.run(probe, input=b"#include <omp.h>\nint main(void) {}").returncode:
        pytest.skip("needs clang's OpenMP library")
    monkeypatch.setenv("CC", "clang")
    assert_computes(kopt.compile(PROGRAM, "c"), formula, *(x.astype(dtype) for x in INPUTS))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_build_line_contracts_a_formula(compiler):
    require(compiler)
    if platform.machine() != "x86_64":
        pytest.skip("needs a compiler for x86")
    source = kopt.compile(kopt.Component("i*i~i") >> "i+i~i", "c").source
    command = [compiler, "-O2", "-march=haswell", "-S", "-x", "c", "-", "-o", "-"]
    code = subprocess.check_output(command, input=source, text=True)
    assert "vmul" in code and not re.search(r"vfmadd\d+[ps]s", code)

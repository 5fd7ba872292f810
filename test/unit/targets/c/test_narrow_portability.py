"""Decoded factors and products of bytes, built for each vector width and instruction set."""

import platform
import subprocess
from functools import cache

import numpy as np
import pytest
from support import assert_close, normal
from support.assembly import require

import kopt
from kopt import intent
from kopt.intent import language as I

pytestmark = [
    pytest.mark.skipif(platform.machine() != "x86_64", reason="it builds for x86"),
    pytest.mark.slow,
]


@intent.kernel
def products(
    x: I.In[I.f32, (5, 128)],
    q: I.In[I.u8, (64, 128)],
    s: I.In[I.f16, (64, 4)],
    table: I.In[I.f32, (16,)],
    floats: I.Out[I.f32, (3, 5, 64)],
    integers: I.Out[I.i32, (3, 64, 64)],
):
    k, signed = I.indices(I.domain(0, 128)), I.cast(I.cast(q, I.i8), I.i32)
    codes, scales = q[:, k // 2] >> I.cast(k % 2 * 4, I.u8) & 15, I.cast(s[:, k // 32], I.f32)
    offset, listed = I.cast(codes, I.f32) - 8.0, table[I.cast(codes, I.index)]
    floats[0] = I.matmul(x, offset * scales, transpose_rhs=True, acc_dtype=I.f32)
    floats[1] = I.matmul(x, listed * scales, transpose_rhs=True, acc_dtype=I.f32)
    floats[2] = I.matmul(x, I.cast(q[k // 2, :64] >> 1, I.f32), acc_dtype=I.f32)
    integers[0] = I.matmul(signed, signed, transpose_rhs=True, acc_dtype=I.i32)
    integers[1] = I.matmul(signed, I.cast(q, I.i32), transpose_rhs=True, acc_dtype=I.i32)
    integers[2] = I.matmul(I.cast(q[:, :63], I.i32), I.cast(q[:63, :64], I.i32), acc_dtype=I.i32)


MAIN = """
#include <stdio.h>
static float x[5 * 128], table[16], floats[3 * 5 * 64];
static int8_t q[64 * 128];
static uint16_t s[64 * 4];
static int32_t integers[3 * 64 * 64];
#define READ(x) (fread(x, sizeof x, 1, stdin) == 1)
#define WRITE(x) (fwrite(x, sizeof x, 1, stdout) == 1)
int main(void) {
  return !(READ(x) && READ(q) && READ(s) && READ(table) &&
           !kopt_run(1, x, 128, q, 128, s, 4, table, floats, 5 * 64, 64,
                     integers, 64 * 64, 64, (int64_t[3]){0}) &&
           WRITE(floats) && WRITE(integers));
}
"""
WIDEST = {"VECTOR_BYTES 16\n#define KOPT_BLOCK 2": "VECTOR_BYTES 64\n#define KOPT_BLOCK 4"}
VNNI_MODEL = {
    "defined(__AVX512VNNI__)": "1",
    """__asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));""": (
        "for (int l = 0; l < KOPT_VECTOR_BYTES; l++)"
        " sum[l / 4] += (uint8_t)(word >> l % 4 * 8) * (int8_t)(b[l / 4] >> l % 4 * 8);"
    ),
}
ARM = "aarch64-linux-gnu-gcc -static"
BUILDS = {
    "sse2": ("gcc -march=x86-64", {}),
    "clang": ("clang -march=native", {}),
    "clang, sse2": ("clang -march=x86-64", {}),
    "a model of 16 lanes and VNNI": ("gcc -march=x86-64 -Wno-psabi", WIDEST | VNNI_MODEL),
    "neon": (ARM, {}),
    "neon's dot product": (f"{ARM} -march=armv8.2-a+dotprod", {}),
}


@cache
def source():
    return kopt.compile(products, "c").source


@pytest.mark.sampled
@pytest.mark.parametrize("name", BUILDS)
def test_each_build_computes_the_same(name, tmp_path):
    (command, edits), text, binary = BUILDS[name], source() + MAIN, tmp_path / "main"
    emulator = ["qemu-aarch64"] * command.startswith(ARM)
    require(command.split()[0], *emulator)
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    options = ["-O2", "-fwrapv", "-Wall", "-Werror", "-x", "c", "-", "-o", binary, "-lm"]
    subprocess.run([*command.split(), *options], input=text, text=True, check=True)
    (x, s, table), q = normal((5, 128), (64, 4), (16,)), np.random.default_rng(0).bytes(64 * 128)
    data = b"".join([x.tobytes(), q, (s := s.astype("f2")).tobytes(), table.tobytes()])
    out = subprocess.check_output([*emulator, binary], input=data)
    q, signed = (np.frombuffer(q, kind).reshape(64, 128).astype(int) for kind in ("u1", "i1"))
    codes = np.stack([q[:, :64] & 15, q[:, :64] >> 4], -1).reshape(64, 128)
    matrices = [(each * np.repeat(s, 32, 1)).T for each in (codes - 8.0, table[codes])]
    floats = x @ np.stack([*matrices, np.repeat(q[:, :64] >> 1, 2, 0)])
    assert_close(np.frombuffer(out, "f4", floats.size), floats.ravel(), atol=2e-3)
    integers = np.stack([signed @ signed.T, signed @ q.T, q[:, :63] @ q[:63, :64]])
    assert (np.frombuffer(out, "i4", offset=4 * floats.size) == integers.ravel()).all()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("processor", ["skylake-avx512", "icelake-server", "alderlake"])
def test_it_builds_for_avx_512_and_vnni(compiler, processor, tmp_path):
    require(compiler)
    command = [compiler, "-O2", f"-march={processor}", "-c", "-x", "c", "-", "-o", tmp_path / "a.o"]
    subprocess.run(command, input=source(), text=True, check=True)
    code = subprocess.check_output(["objdump", "-d", tmp_path / "a.o"], text=True)
    assert ("vpmaddwd" if "skylake" in processor else "vpdpbusd") in code

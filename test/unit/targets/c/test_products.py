"""The micro-kernels of the c target, at sizes on both sides of their blocks and vectors."""

import platform
import shutil
import subprocess

import ml_dtypes
import numpy as np
import pytest
from support import MATMUL, SCORES, assert_close, in_float64, normal

import kopt
from kopt import Component as i
from kopt.targets.c.support import support_for
from kopt.targets.host import processor

BF16 = ml_dtypes.bfloat16
TOLERANCES = {np.float32: (), np.float64: (1e-12, 1e-12), np.float16: (2**-10,), BF16: (2**-7,)}
is_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 compiler")


def source_for(kernel, *inputs):
    return kernel._choose(inputs)[0].source.text


def assert_multiplies(kernel, a, b, right=lambda b: b):
    expected = in_float64(np.matmul, a, right(b))
    assert_close(kernel(a, b), expected, *TOLERANCES[a.dtype.type])


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.sampled
def test_few_rows_read_the_other_factor_in_place(dtype):
    across, along = kopt.compile(MATMUL, "c"), kopt.compile(SCORES, "c")
    for rows, depth, columns in [
        (1, 32, 16),
        (2, 133, 1091),
        (3, 4111, 37),
        (7, 64, 83),
        (8, 45, 9),
    ]:
        a, b = normal((rows, depth), (depth, columns), dtype=dtype)
        assert_multiplies(across, a, b)
        assert_multiplies(along, a, np.ascontiguousarray(b.T), np.transpose)
    assert "kopt_across_" in source_for(across, a, b)
    assert "kopt_along_" in source_for(along, a, np.ascontiguousarray(b.T))
    assert "packed" not in source_for(across, a, b).partition("static void kernel_0")[2]


def test_few_columns_and_strided_rows():
    a, b = normal((70, 50), (50, 3))
    assert_multiplies(kopt.compile(MATMUL, "c"), a, b)
    assert_multiplies(kopt.compile(MATMUL, "c"), b.T[::-1], a.T)


def layouts(a, b):
    """Each factor by rows, by columns, and with no contiguous axis."""
    spread = np.repeat(a, 2, 1)[:, ::2], np.repeat(b, 2, 1)[:, ::2]
    return [(a, b), (np.asfortranarray(a), np.asfortranarray(b)), spread]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_wide_factor_is_copied_in_panels(dtype):
    kernel = kopt.compile(MATMUL, "c")
    for rows, depth, columns in [(263, 131, 321), (13, 257, 129), (50, 97, 20)]:
        for a, b in layouts(*normal((rows, depth), (depth, columns), dtype=dtype))[:2]:
            assert_multiplies(kernel, a, b)
            assert "kopt_panels_" in source_for(kernel, a, b)


@pytest.mark.parametrize("target", ["c{bf16=true}", "c{bf16=false}"])
@pytest.mark.sampled
def test_bf16_products(target):
    kernel = kopt.compile(MATMUL, target)
    for rows, depth, columns in [(200, 258, 70), (17, 33, 259), (9, 1, 9)]:
        for a, b in layouts(*normal((rows, depth), (depth, columns), dtype=BF16)):
            assert_multiplies(kernel, a, b)
    assert ("kopt_pairs_bf16" in source_for(kernel, a, b)) == ("true" in target)


def test_a_new_size_of_the_same_class_compiles_nothing():
    kernel = kopt.compile(SCORES >> "^ij~ij" >> "ij*je~ije" >> "+ije~ie", "c")

    def variant(queries, keys, depth):
        return kernel._choose(normal((queries, depth), (keys, depth), (keys, depth)))[0]

    assert variant(100, 200, 64) is variant(333, 17, 64) is not variant(100, 200, 128)
    assert variant(1, 200, 64) is variant(8, 5, 64) is not variant(9, 200, 64)
    assert variant(100, 200, 65) is variant(20, 30, 300)


def test_workers_share_a_reduction_to_a_scalar(monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "3")
    kernel, (x,) = kopt.compile(i(">i~."), "c"), normal((300_001,))
    assert (kernel.plan(x).kernels, kernel.plan(x[:1000]).kernels) == (2, 1)
    assert kernel(x) == x.max()
    x[-1] = np.nan
    assert np.isnan(kernel(x))


# What Intel's manual says that the tile instructions do, for tiles of 16 rows of 64 bytes.
TILES_IN_SOFTWARE = """
#include <stdint.h>
#include <string.h>
static union { float sums[16][16]; uint16_t halves[16][32]; } tiles[8];
static float widened(uint32_t half) { float x; half <<= 16; memcpy(&x, &half, 4); return x; }
#define kopt_may_use_tiles() 1
#define EACH(n) for (int n = 0; n < 16; n++)
#define KOPT_TILES_START(shapes) (void)(shapes)
#define KOPT_TILES_STOP()
#define KOPT_TILE_ZERO(n) memset(&tiles[n], 0, 1024)
#define KOPT_TILE_LOAD(n, at, row) ({ EACH(r) memcpy(tiles[n].sums[r], (at) + r * (row), 64); })
#define KOPT_TILE_STORE(n, at, row) ({ EACH(r) memcpy((at) + r * (row), tiles[n].sums[r], 64); })
#define KOPT_TILE_ADD_PRODUCT(c, a, b) ({ EACH(m) EACH(n) EACH(p) for (int h = 0; h < 2; h++) \\
  tiles[c].sums[m][n] += \\
      widened(tiles[a].halves[m][2 * p + h]) * widened(tiles[b].halves[p][2 * n + h]); })
"""


def test_the_amx_route_with_its_instructions_in_software(tmp_path, monkeypatch):
    (tmp_path / "tiles.h").write_text(TILES_IN_SOFTWARE)
    monkeypatch.setenv("CC", f"cc -U__AMX_BF16__ -U__AMXBF16__ -include {tmp_path / 'tiles.h'}")
    monkeypatch.setenv("KOPT_THREADS", "1")
    kernel = kopt.compile(MATMUL, "c{bf16=true}")
    for rows, depth, columns in [(200, 258, 70), (17, 33, 259)]:
        for a, b in layouts(*normal((rows, depth), (depth, columns), dtype=BF16))[:2]:
            assert_multiplies(kernel, a, b)


@is_x86
@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("chip", "instruction"), [("sapphirerapids", "tdpbf16ps"), ("cooperlake", "vdpbf16ps")]
)
def test_bf16_instructions_compile(compiler, chip, instruction, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    use = "void *kopt_run(void) { return kopt_pairs_bf16; }"
    flags = [
        "-O2",
        f"-march={chip}",
        "-Wall",
        "-Werror",
        "-x",
        "c",
        "-",
        "-c",
        "-o",
        tmp_path / "o",
    ]
    subprocess.run([compiler, *flags], input=(support_for(use) + use).encode(), check=True)
    assert instruction in subprocess.check_output(["objdump", "-d", tmp_path / "o"], text=True)


@is_x86
@pytest.mark.parametrize("flags", ["-mno-avx512f", "-mno-avx"])
@pytest.mark.sampled
def test_narrower_vectors(flags, monkeypatch):
    if "avx2" not in processor():
        pytest.skip("needs a processor with AVX2")
    monkeypatch.setenv("CC", f"cc {flags}")
    a, b = normal((19, 75), (75, 41), dtype=BF16)
    assert_multiplies(kopt.compile(MATMUL, "c{bf16=true}"), a, b)
    assert_multiplies(kopt.compile(MATMUL, "c"), a[:5], b)
    for dtype in (np.float16, np.float64):
        right = np.asfortranarray(b, dtype)
        assert_multiplies(kopt.compile(MATMUL, "c"), a[:5].astype(dtype), right)

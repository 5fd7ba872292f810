"""The products' routines at ragged sizes and each vector width, on numbers that sum exactly."""

import platform
import subprocess

import pytest
from support.assembly import require

from kopt.targets.c.support import support_for

pytestmark = pytest.mark.slow

MAIN = """
static float *numbers(int64_t count) {
  float *all = aligned_alloc(64, kopt_aligned(4 * count + 1));
  for (int64_t n = 0; n < count; n++) all[n] = rand() % 7 - 3;
  return all;
}

/* `way` has bits for a turned `a`, a turned `b` and for adding, and above them the routine. */
static int is_wrong(int64_t m, int64_t n, int64_t k, int way) {
  const int routine = way / 8, add = way / 4 % 2, is_turned = way / 2 % 2 && !routine;
  const int64_t wide = routine == 1 ? kopt_tiles(n, 16) * 16 : n;
  const int64_t a_row = way % 2 ? 1 : k, a_step = way % 2 ? m : 1;
  const int64_t b_row = is_turned ? 1 : wide, b_column = is_turned ? k : 1;
  float *a = numbers(m * k), *b = numbers(k * wide);
  float *c = numbers(m * wide), *old = numbers(m * wide);
  float *room = numbers(96 * 400 + k * (2 * n + 64) + 2 * (m + k));
  memcpy(old, c, 4 * m * wide);
  if (routine == 0)
    kopt_panels_f32(m, n, k, a, a_row, a_step, b, b_row, b_column, c, wide, add, room, 1,
                    (kopt_packed_f32){0});
  if (routine == 1)
    kopt_listed_f32(m, n, k, a, 1, &(kopt_axis){m, 1, a_row}, 1, &(kopt_axis){k, 1, a_step},
                    b, wide, c, wide, add, room);
  int wrong = 0;
  for (int64_t i = 0; i < m; i++)
    for (int64_t j = 0; j < n; j++) {
      float sum = add ? old[i * wide + j] : 0;
      for (int64_t l = 0; l < k; l++)
        sum += a[i * a_row + l * a_step] * b[l * b_row + j * b_column];
      wrong |= sum != c[i * wide + j];
    }
  free(a), free(b), free(c), free(old), free(room);
  return wrong;
}

int main(void) {
  const int64_t rows[] = {1, 8, 14, 32, 97, 203}, columns[] = {3, 32, 81, 149};
  const int64_t depths[] = {1, 37, 193, 400};
  for (int way = 0; way < 96; way++)
    if (is_wrong(rows[rand() % 6], columns[rand() % 4], depths[rand() % 4], way % 16))
      return 1 + way;
}
"""
WIDEST = "#if defined(__AVX512F__)\n#define KOPT_VECTOR_BYTES"
SANITIZED = "-fsanitize=address", "-O0"
"""Unoptimised, no access is removed before it is checked, and a build is far quicker."""


def run(folder, compiler, source, emulator=()):
    command = [*compiler, "-x", "c", "-", "-o", folder / "main"]
    subprocess.run(command, input=source, text=True, check=True)
    subprocess.run([*emulator, folder / "main"], check=True)


def test_this_processor_within_bounds(tmp_path):
    require("gcc")
    native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    run(tmp_path, ["gcc", native, *SANITIZED], support_for(MAIN) + MAIN)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 compiler")
def test_the_blocks_of_avx_512_in_plain_code(tmp_path):
    require("gcc")
    source = support_for(MAIN) + MAIN
    assert WIDEST in source
    source = source.replace(WIDEST, "#if 1\n#define KOPT_VECTOR_BYTES")
    run(tmp_path, ["gcc", "-Wno-psabi", *SANITIZED], source)


def test_neon(tmp_path):
    require("aarch64-linux-gnu-gcc", "qemu-aarch64")
    compiler = ["aarch64-linux-gnu-gcc", "-O1", "-static"]
    run(tmp_path, compiler, support_for(MAIN) + MAIN, ["qemu-aarch64"])

"""`kopt -t c -o DIR`: several kernels in one plain program, with no Python."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, attention

from kopt.tools.driver import main

EXAMPLES = Path(__file__).parents[4] / "examples"

AWKWARD = """
func.func @"int */ main"(%new: !graph.tensor<[class, 2], f64> {kopt.unit_stride = 0 : i64},
    %this: !graph.tensor<[], i8> {kopt.unsigned}) -> !graph.tensor<[class, 2], f64> {
  %byte = graph.read %this[]
  %zero = arith.constant 0 : i8
  %is_some = arith.cmpi ne, %byte, %zero : i8
  cf.assert %is_some, "*/ #error ??/\\n\\\\"
  %y = graph.map %new[i, j] -> [i, j] (%a) {
    %b = arith.uitofp %byte : i8 to f64
    %sum = arith.addf %a, %b : f64
    graph.yield %sum
  }
  func.return %y : !graph.tensor<[class, 2], f64>
}
"""

PROGRAM = r"""
#include <stdio.h>
#include "attention_kernel.h"
#include "csr_times_dense_kernel.h"
#include "int_main_kernel.h"
#include "product_kernel.h"

#define SHOW(x, count) for (int n = 0; n < count; n++) printf("%.9g ", (double)x[n]); puts("")

int main(void) {
  static float x[2000], y[2000];
  for (int n = 0; n < 2000; n++) x[n] = (float)(n * 7 % 13 - 6) / 8;
  if (attention_kernel(0, 70, 5, 150, 3, x, x + 350, x + 1100, y)) return 1;
  SHOW(y, 210);
  if (product_kernel_strided(2, 3, 4, 5, x, 10, x + 30, 7, y)) return 2;
  SHOW(y, 15);
  if (product_kernel(1, 3, -4, 5, x, x, y) != -2) return 3;

  int32_t starts[] = {0, 1, 3}, columns[] = {2, 0, 1};
  if (csr_times_dense_kernel(1, 3, 3, 3, 4, 2, starts, columns, x, x + 3, y)) return 4;
  SHOW(y, 8);
  int64_t fault[3];
  columns[1] = 9;
  int status =
      csr_times_dense_kernel_strided(1, 3, 3, 3, 4, 2, starts, columns, x, x, 4, y, 4, fault);
  if (status < 1 || fault[0] != status || fault[1] != 9 || fault[2] != 3) return 5;

  double by_columns[] = {1, 2, 3, 4, 5, 6}, z[6];
  if (int_main_kernel(1, 3, by_columns, 200, z)) return 6;
  SHOW(z, 6);
  return int_main_kernel(1, 3, by_columns, 0, z) == 1 ? 0 : 7;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("standalone")
    (path / "awkward.mlir").write_text(AWKWARD)
    (path / "main.c").write_text(PROGRAM)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", sys.path.copy())
        for program in (
            [str(EXAMPLES / "attention.mlir")],
            [f"{EXAMPLES / 'kernels.py'}:csr_times_dense"],
            [str(path / "awkward.mlir")],
            ["-e", "ik*kj~ijk >> +ijk~ij", "--name", "product"],
        ):
            assert main([*program, "-t", "c", "-o", f"{path}/generated/"]) == 0
    return path


@pytest.mark.parametrize(("linker", "flags"), [("cc", ["-O2", "-fopenmp"]), ("c++", [])])
def test_several_kernels_link_into_one_program(folder, linker, flags):
    if not shutil.which(linker):
        pytest.skip(f"needs {linker}")
    sources = sorted((folder / "generated").glob("*.c"))
    subprocess.run(["cc", *flags, "-fwrapv", "-c", *sources], cwd=folder, check=True)
    objects = [f"{source.stem}.o" for source in sources]
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Igenerated"]
    subprocess.run([linker, *flags, *strict, "main.c", *objects, "-lm"], cwd=folder, check=True)
    printed = subprocess.run([folder / "a.out"], check=True, capture_output=True, text=True).stdout
    x = (np.arange(2000) * 7 % 13 - 6) / 8
    expected = (
        attention(
            x[:350].reshape(70, 5), x[350:1100].reshape(150, 5), x[1100:1550].reshape(150, 3)
        ),
        x[:30].reshape(3, 10)[:, :4] @ x[30:58].reshape(4, 7)[:, :5],
        np.array([[0, 0, x[0]], [x[1], x[2], 0]]) @ x[3:15].reshape(3, 4),
        np.arange(1, 7).reshape(2, 3).T + 200,
    )
    actual = tuple(np.array(line.split(), float) for line in printed.splitlines())
    assert_close(actual, tuple(each.ravel() for each in expected))

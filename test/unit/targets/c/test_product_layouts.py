"""Factors that reach a product in an awkward layout."""

import ml_dtypes
import numpy as np
import pytest
from support import assert_close, in_float64, normal
from support.kernels import define

import kopt


def product(a, b):
    return in_float64(np.matmul, a, b.T)


@pytest.mark.parametrize(
    "lay", [np.asfortranarray, lambda x: np.repeat(x, 2, 1)[:, ::2], lambda x: x[:, ::-1]]
)
def test_a_gathered_window_of_few_rows(lay):
    kernel = define("""
        @intent.kernel
        def kernel(x: I.In[I.f32, (8, "C")], w: I.In[I.f32, ("N", 64)], y: I.Out[I.f32, (4, "N")]):
            rows, columns = I.indices(I.domain(0, 4)), I.indices(I.domain(0, 64))
            window = x[rows[:, None], columns[None, :]]
            y[:, :] = I.matmul(window, w, transpose_rhs=True, acc_dtype=I.f32)
    """)
    x, w = normal((8, 80), (40, 64))
    assert_close(kopt.compile(kernel, "c")(lay(x), w), product(lay(x)[:4, :64], w))


def test_an_overwritten_factor_of_few_rows():
    text = """
    func.func @f(%a: !graph.tensor<[32, m], f32> {kopt.inout}, %b: !graph.tensor<[n, 32], f32>,
        %y: !graph.tensor<[m, n], f32> {kopt.out}) {
      tile.kernel %i in m by 4 { tile.for %k in 32 by 32 {
        %left = tile.load %a[%k, %i]
        %exp = tile.map math.exp %left -> [%k, %i]
        tile.store %exp, %a[%k, %i]
        tile.for %j in n by 32 {
          %right = tile.load %b[%j, %k]
          %product = tile.dot %left, %right -> [%i, %j]
          tile.store %product, %y[%i, %j]
        }
      } }
      func.return
    }"""
    a, b, y = normal((32, 4), (33, 32), (4, 33))
    kopt.compile(text, "c")(a.copy("F"), b, y)
    assert_close(y, product(a.T, b))


def test_a_widened_factor_that_hoisting_makes_shared():
    widen = "(%narrow) { %wide = arith.extf %narrow : bf16 to f32 graph.yield %wide }"
    loops = (
        f"""tile.for %j in n by 32 {{
          %left = tile.load %a[%i, %k]
          %wide_left = tile.map %left -> [%i, %k] {widen}
          %right = tile.load %b[%j, %k]
          %wide_right = tile.map %right -> [%j, %k] {widen}
          %product = tile.dot %wide_left, %wide_right -> [%i, %j]
          tile.store %product, %{result}[%i, %j]
        }}"""
        for result in "yz"
    )
    text = f"""
    func.func @f(%a: !graph.tensor<[m, 32], bf16>, %b: !graph.tensor<[n, 32], bf16>,
        %y: !graph.tensor<[m, n], f32> {{kopt.out}}, %z: !graph.tensor<[m, n], f32> {{kopt.out}}) {{
      tile.kernel %i in m by 16 {{ tile.for %k in 32 by 32 {{ {" ".join(loops)} }} }}
      func.return
    }}"""
    a, b = normal((19, 32), (35, 32), dtype=ml_dtypes.bfloat16)
    for result in kopt.compile(text, "c{bf16=true}")(a, b):
        assert_close(result, product(a, b))


def test_a_wide_factor_that_hoisting_puts_in_a_loop_with_its_store():
    text = """
    func.func @f(%a: !graph.tensor<[m, 32], f32>, %b: !graph.tensor<[n, 32], f32> {kopt.inout},
        %z: !graph.tensor<[n, q, 8], f32> {kopt.inout}, %y: !graph.tensor<[m, n], f32> {kopt.out}) {
      tile.kernel %j in n by 128 { tile.for %k in 32 by 32 {
        %right = tile.load %b[%j, %k]
        tile.for %u in q by 4 { tile.for %v in 8 by 8 {
          %old = tile.load %z[%j, %u, %v]
          %new = tile.map math.exp %old -> [%j, %u, %v]
          tile.store %new, %z[%j, %u, %v]
        } }
        tile.for %i in m by 16 {
          %left = tile.load %a[%i, %k]
          %product = tile.dot %left, %right -> [%i, %j]
          tile.store %product, %y[%i, %j]
        }
        %zeros = tile.map -> [%j, %k] () {
          %zero = arith.constant 0.0 : f32
          graph.yield %zero
        }
        tile.store %zeros, %b[%j, %k]
      } }
      func.return
    }"""
    a, b, z, y = normal((17, 32), (130, 32), (130, 4, 8), (17, 130))
    kopt.compile(text, "c")(a, b.copy(), z, y)
    assert_close(y, product(a, b))


def test_a_factor_behind_many_shared_maps():
    """Each path back to the loads would take 2^40 steps."""
    steps = "".join(
        f"%u{n + 1} = tile.map arith.addf %u{n}, %v{n} -> [%i, %k]\n"
        f"%v{n + 1} = tile.map arith.subf %u{n}, %v{n} -> [%i, %k]\n"
        for n in range(40)
    )
    text = f"""
    !square = !graph.tensor<[16, 16], f32>
    func.func @f(%a: !square, %b: !square, %y: !square {{kopt.out}}, %z: !square {{kopt.out}}) {{
      tile.kernel %i in 16 by 16, %j in 16 by 16 {{ tile.for %k in 16 by 16 {{
        %u0 = tile.load %a[%i, %k]
        %v0 = tile.load %b[%i, %k]
        %right = tile.load %b[%j, %k]
        {steps}
        %of_u = tile.dot %u40, %right -> [%i, %j]
        %of_v = tile.dot %v40, %right -> [%i, %j]
        tile.store %of_u, %y[%i, %j]
        tile.store %of_v, %z[%i, %j]
      }} }}
      func.return
    }}"""
    a, b = np.arange(512, dtype=np.float32).reshape(2, 16, 16) % 7
    y, z = kopt.compile(text, "c")(a, b)
    assert np.array_equal([y / 2**20, z / 2**20], [a @ b.T, b @ b.T])

"""Products whose factor is a formula of narrow memory, and products of bytes."""

from functools import reduce
from operator import rshift

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from support import assert_close, normal

import kopt
from kopt import Tensor, intent
from kopt.intent import language as I

X, Q, S = I.In[I.f32, ("K",)], I.In[I.u8, ("N", "H")], I.In[I.f32, ("N", "G")]
Y = I.Out[I.f32, ("N",)]


@intent.fn
def by_positions(q, s, n, length):
    k = I.indices(I.domain(0, length))
    code = q[n, k // 2] >> I.cast(k % 2 * 4, I.u8) & 15
    return (I.cast(code, I.f32) - 8.0) * s[n, k // 32]


@intent.fn
def by_joining(q, s):
    codes = I.reshape(I.join(q[...] % 16, q[...] // 16), (s.shape[0], s.shape[1], 32))
    return I.cast(codes, I.f32) - 8.0


@intent.kernel
def matvec(x: X, q: Q, s: S, y: Y):
    y[...] = I.matvec(by_positions(q, s, I.domain(0, q.shape[0]), x.shape[0]), x, acc_dtype=I.f32)


@intent.kernel
def matmul(x: X, q: Q, s: S, y: Y):
    weights = I.reshape(by_joining(q, s) * s[:, :, None], (q.shape[0], x.shape[0]))
    y[...] = I.matmul(weights, x[:, None], acc_dtype=I.f32)[:, 0]


@intent.kernel
def row_by_row(x: X, q: Q, s: S, y: Y):
    for n in I.parallel(I.domain(0, q.shape[0])):
        y[n] = I.reduce.sum(by_positions(q, s, n, x.shape[0]) * x, axis=0)


@intent.kernel
def group_by_group(x: X, q: Q, s: S, y: Y):
    sums = I.reduce.sum(by_joining(q, s) * I.reshape(x, (s.shape[1], 32)), axis=2)
    y[...] = I.reduce.sum(sums * s, axis=1)


def packed(rows, depth):
    (x, s), random = normal((depth,), (rows, depth // 32)), np.random.default_rng(0)
    q = random.integers(0, 256, (rows, depth // 2), np.uint8)
    codes = np.stack([q & 15, q >> 4], -1).reshape(rows, depth)
    return (x, q, s), (codes - 8.0) * np.repeat(s, 32, 1) @ x


@pytest.mark.sampled
@pytest.mark.parametrize("kernel", [matvec, matmul, row_by_row, group_by_group])
def test_each_spelling_is_decoded_in_registers(kernel):
    inputs, expected = packed(45, 352)
    compiled = kopt.compile(kernel, "c")
    assert_close(compiled(*inputs), expected, atol=1e-3)
    source = compiled._choose(inputs)[0].source.text
    assert "kopt_lanes_total(all_" in source and "KOPT_SHUFFLE((kopt_lanes" not in source


@pytest.mark.slow
@pytest.mark.parametrize("rows", [1, 3, 40])
def test_fields_that_are_stacked_in_any_order_are_not_stored(rows):
    def fields(words, stack):
        codes = stack([(words >> 4 * n) & 15 for n in (0, 4, 1, 5, 2, 6, 3, 7)])
        return codes.reshape(words.shape[0], -1).reshape(-1, 32, 256)

    def weights(codes, zeros, stack):
        return (fields(codes, stack) - fields(zeros, stack)[:, :1]).reshape(-1, 256)

    (x,), given = normal((rows, 352)), np.random.default_rng(0).integers(2**31, size=(2, 352, 32))
    given = given.astype(np.int32)
    lazy = weights(*map(Tensor, given), lambda parts: Tensor.stack(*parts, dim=-1))
    result = Tensor(x) @ lazy.float()
    assert result.plan().kernels == 1
    expected = np.float64(x) @ weights(*given, lambda parts: np.stack(parts, -1))
    assert_close(result.numpy(), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
@pytest.mark.parametrize(
    ("text", "shapes"),
    [
        ("j*kj~kj >> +kj~k", lambda n: [(n,), (300, n)]),
        ("ij*jik~ijk >> +ijk~k", lambda n: [(n, n), (n, n, 20)]),
    ],
    ids=["one sum", "two"],
)
def test_a_dense_product_with_a_vector_serves_other_lengths(text, shapes, dtype):
    kernel = kopt.compile(reduce(rshift, map(kopt.Component, text.split(" >> "))), "c")
    calls = ([np.empty(each, dtype) for each in shapes(n)] for n in (640, 704))
    assert len({kernel._choose(each)[0] for each in calls}) == 1


@pytest.mark.slow
def test_workers_share_a_long_sum():
    inputs, expected = packed(2, 2**18)
    assert_close(kopt.compile(matvec, "c", form="parallel")(*inputs), expected, atol=0.1)


def test_a_read_out_of_range_names_its_line():
    (x, q, s), _ = packed(45, 352)
    with pytest.raises(kopt.Error, match=r"(?s)10 is out of range.*s\[n, k // 32\]"):
        kopt.compile(matvec, "c")(x, q, s[:, :10])


@pytest.mark.sampled
@pytest.mark.parametrize("entries", [9, 40])
def test_a_code_beyond_its_table_is_an_error(entries):
    (x, table), codes = normal((1, 64), (entries,)), np.arange(99 * 64).reshape(99, 64) % entries

    def product(codes):
        return (Tensor(x) @ Tensor(table)[Tensor(codes, np.int8)].T).numpy()

    assert_close(product(codes - 3), x @ table[codes - 3].T)
    codes[77, 5] = entries
    with pytest.raises(kopt.Error, match=f"{entries} is out of range"):
        product(codes)


@pytest.mark.sampled
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16, float8_e4m3fn, float8_e5m2])
def test_a_matrix_of_any_floats_times_a_vector(dtype, order):
    x, weights = normal((301,), (275, 301))
    weights = weights.astype(dtype)
    matrix = Tensor(weights) if order == "C" else Tensor(weights.T).T
    assert_close((matrix.float() @ Tensor(x)).numpy(), np.float64(weights) @ x, atol=1e-4)


@pytest.mark.sampled
@pytest.mark.parametrize("orders", ["CC", "CF", "FC"])
@pytest.mark.parametrize("kinds", ["ii", "iu", "ui", "uu"])
def test_bytes_are_multiplied_exactly(kinds, orders):
    A, B = (I.dtype(f"{kind}8") for kind in kinds)

    @intent.kernel
    def product(a: I.In[A, ("M", "K")], b: I.In[B, ("K", "N")], c: I.Out[I.i32, ("M", "N")]):
        c[...] = I.matmul(I.cast(a, I.i32), I.cast(b, I.i32), acc_dtype=I.i32)

    random, kernel = np.random.default_rng(0), kopt.compile(product, "c")
    a, b = (
        np.array(random.choice([0, 1, 127, 128, 129, 255], shape), order=order).astype(f"{kind}1")
        for shape, order, kind in zip([(37, 1031), (1031, 75)], orders, kinds, strict=True)
    )
    a[0], b[:, 0] = (np.array(128 if kind == "i" else 255).astype(f"{kind}1") for kind in kinds)
    assert (kernel(a, b) == np.int64(a) @ np.int64(b)).all()
    assert "kopt_bytes_i8(" in kernel._choose((a, b))[0].source.text


@pytest.mark.slow
def test_bytes_that_serve_two_products_and_wrap():
    a = np.full((20, 2**17 + 5), -128, np.int8)
    wide = Tensor(a).cast(np.int32)
    assert ((wide @ wide.T).numpy() == np.int32(a) @ np.int32(a).T).all()

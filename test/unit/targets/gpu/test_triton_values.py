"""Every frontend on the triton target: on a GPU if there is one, or else in the interpreter."""

import runpy
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from support import (
    ATTENTION,
    FLASH,
    LOG_SUM_EXP,
    MATMUL,
    NAIVE,
    SOFTMAX,
    assert_close,
    attention,
    in_float64,
    normal,
    softmax,
)
from support.kernels import define

import kopt
from kopt import Component as i
from kopt import Tensor, ops, sparse
from kopt.reference import evaluate
from kopt.targets.triton import interpreter

pytestmark = pytest.mark.filterwarnings("ignore:there is no GPU")

EXAMPLES = runpy.run_path(str(Path(__file__).parents[4] / "examples" / "kernels.py"))
BF16 = ml_dtypes.bfloat16


def assert_matches(program, *inputs, **options):
    assert_close(kopt.compile(program, **options)(*inputs), evaluate(program, *inputs))


@pytest.mark.parametrize(
    ("program", "shapes"),
    [
        (MATMUL, [(129, 48), (48, 65)]),
        (MATMUL, [(1, 1), (1, 1)]),
        (MATMUL, [(3, 40), (40, 70)]),
        (MATMUL, [(5, 0), (0, 3)]),
        (MATMUL, [(0, 4), (4, 3)]),
        (i("bik*bkj~bijk") >> "+bijk~bij", [(3, 17, 19), (3, 19, 5)]),
        (i("ik*kj~ijk | i:5,j:7,k:3 | ijki'j'k'") >> "+ijk~ij", [(11, 8), (8, 15)]),
        (
            i("bikl*bklj~bijkl | b:2,k:3,l:5 | bijklb'k'l'") >> "+bijkl~bij",
            [(3, 4, 4, 7), (3, 4, 7, 6)],
        ),
        (SOFTMAX, [(5, 1025)]),
        (LOG_SUM_EXP, [(7, 33)]),
        (i("*ij~j"), [(9, 130)]),
        (i("ij~ji"), [(33, 31)]),
        (ATTENTION, [(67, 24), (35, 24), (35, 40)]),
        (ATTENTION, [(8, 32), (7, 32), (7, 16)]),
        (FLASH, [(11, 20), (27, 20), (27, 9)]),
        (NAIVE, [(11, 20), (27, 20), (27, 9)]),
    ],
)
def test_einsum_strings(program, shapes):
    assert_matches(program, *normal(*shapes))


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.float16, 2**-10), (BF16, 2**-7), (np.float64, 1e-12)]
)
def test_products_of_other_types(dtype, tolerance):
    a, b = normal((130, 80), (80, 33), dtype=dtype)
    result = kopt.compile(MATMUL)(a, b)
    assert result.dtype == dtype
    assert_close(result, in_float64(np.matmul, a, b), tolerance, tolerance / 64)


def test_bf16_rounds_to_nearest():
    x, y = normal((500,), (500,), dtype=BF16)
    exact = x.astype(np.float32) * y.astype(np.float32)
    np.testing.assert_array_equal(kopt.compile(i("i*i~i"))(x, y), exact.astype(BF16))


def test_strided_and_reversed_views():
    a, b = normal((40, 70), (66, 40))
    assert_matches(MATMUL, a.T[::-2], b[::3].T[:, ::-1])
    assert_matches(i("ij+ij~ij"), a[::-1, ::-1], np.broadcast_to(a[0], a.shape))


def test_nan_and_hidden_rows():
    (x,) = normal((4, 40))
    x[0, 7], x[1], x[2, :33] = np.nan, -np.inf, -np.inf
    assert_close(kopt.compile(SOFTMAX)(x), in_float64(softmax, x))
    assert_close(kopt.compile(i(">ij~i"))(x), x.max(1))


def masked_attention(q, k, v, causal=False, window=None, layout=None, block=None):
    q, k, v = (x.astype(np.float64) for x in (q, k, v))
    k, v = (x.repeat(q.shape[1] // k.shape[1], 1) for x in (k, v))
    age = np.arange(-q.shape[2], 0)[:, None] - np.arange(-k.shape[2], 0)
    seen = ((age >= 0) | (not causal)) & (age < (window or np.inf))
    if block:
        seen = seen & layout.repeat(block, 1).repeat(block, 2)[:, : len(age), : len(age.T)]
    weights = np.exp(q @ k.swapaxes(2, 3) * q.shape[3] ** -0.5) * seen
    return weights @ v / np.maximum(weights.sum(3, keepdims=True), 1e-300)


@pytest.mark.parametrize(
    ("queries", "keys", "depth", "options"),
    [
        (130, 150, 64, {}),
        (256, 256, 16, {"causal": True}),
        (200, 70, 80, {"causal": True}),
        (150, 330, 24, {"causal": True, "window": 70}),
        (300, 470, 16, {"causal": True, "window": 290}),
        (1, 1500, 64, {}),
        (40, 70, 16, {"layout": np.arange(30).reshape(2, 3, 5) % 7 > 4, "block": 16}),
    ],
)
def test_attention_in_f16(queries, keys, depth, options):
    q, k, v = normal((1, 2, queries, depth), *[(1, 1, keys, depth)] * 2, dtype=np.float16)
    expected = masked_attention(q, k, v, **options)
    assert_close(ops.attention(q, k, v, **options), expected, 2e-3, 2e-3)


def test_a_narrow_grid_splits_its_fold():
    kernel, inputs = kopt.compile(ATTENTION), normal((3, 16), (4100, 16), (4100, 16))
    assert kernel.plan(*inputs).kernels == 2
    assert kernel.plan(*normal((20000, 16), (4100, 16), (4100, 16))).kernels == 1
    assert_close(kernel(*inputs), in_float64(attention, *inputs))
    assert_matches(i("+ij~."), *normal((1030, 130)))


@pytest.mark.parametrize("form", ["sequential", "parallel"])
def test_scans(form):
    kernel = define(
        """
        @intent.kernel
        def kernel(x: I.In[I.f32, ("B", "T", "C")], y: I.Out[I.f32, ("B", "T", "C")]):
            for b in I.parallel(I.domain(0, x.shape[0])):
                y[b] = I.cumsum(x[b], axis=0)
        """
    )
    (x,) = normal((2, 29, 5))
    compiled = kopt.compile(kernel, form=form, chunk=4)
    assert_close(compiled(x), x.astype(np.float64).cumsum(1))
    assert "for b in" not in compiled.source.partition("def run")[2]


def test_linear_attention():
    q, k, v = normal(*[(1, 2, 70, 16)] * 3)
    scores = np.tril(
        in_float64(lambda a, b: (a.clip(0) + 1) @ (b.clip(0) + 1).swapaxes(2, 3), q, k)
    )
    assert_close(ops.linear_attention(q, k, v)[0], scores @ v / scores.sum(3, keepdims=True))


@pytest.mark.parametrize("expression", ["MK,kn->mn", "mk,KN->mn", "mk,kn->MN"])
def test_block_sparse_products(expression):
    patterns = expression.replace("->", ",").split(",")
    (pattern,) = filter(str.isupper, patterns)
    extents = {"m": 141, "k": 21, "n": 141} | dict.fromkeys(pattern.lower(), 48)
    form = np.array([[1, 0, 1], [0, 0, 0], [0, 1, 0]]), dict.fromkeys(pattern, 16)
    a, b = normal(*([extents[x] for x in each.lower()] for each in patterns[:2]))
    mask = form[0].repeat(16, 0).repeat(16, 1)
    dense = [x * mask if p == pattern else x for p, x in zip(patterns, (a, b), strict=False)]
    packed = [
        sparse.pack(p, x, *form) if p == pattern else x
        for p, x in zip(patterns, (a, b), strict=False)
    ]
    expected = in_float64(np.matmul, *dense)
    expected = sparse.pack(pattern, expected, *form) if patterns[2] == pattern else expected
    assert_close(kopt.einsum(expression, *packed, {pattern: form[0]}, form[1]), expected)


def test_lazy_assigns():
    (start,) = normal((6, 37))
    cache = Tensor(start.copy()).realize()
    cache[2:4] += cache[4:6] * 2
    cache.assign(cache - cache.max(axis=1, keepdim=True).contiguous())
    start[2:4] += start[4:6] * 2
    assert_close(cache.numpy(), start - start.max(1, keepdims=True))


def test_loops_that_read_what_they_wrote():
    (root,) = normal((2, 9, 9))
    matrices = root @ root.swapaxes(1, 2) + 9 * np.eye(9, dtype=np.float32)
    expected = np.linalg.cholesky(matrices.astype(np.float64))
    kopt.compile(EXAMPLES["cholesky"])(matrices)
    assert_close(np.tril(matrices), expected)


def test_the_host_follows_values_on_the_device():
    kernel = define(
        """
        @intent.kernel
        def kernel(count: I.In[I.i32, (1,)], x: I.InOut[I.f32, ("N",)], steps: I.Out[I.i32, (1,)]):
            taken = 0
            while x[0] < 100.0:
                x[: count[0]] = x[: count[0]] * 2.0
                taken += 1
            steps[0] = I.cast(taken, I.i32)
        """
    )
    x = np.arange(1, 6, dtype=np.float32)
    assert kopt.compile(kernel)(np.array([3], np.int32), x).tolist() == [7]
    assert x.tolist() == [128, 256, 384, 4, 5]


GATHER = """
    @intent.kernel
    def kernel(x: I.In[I.f32, ("N",)], at: I.In[I.i32, ("M",)], y: I.InOut[I.f32, ("M",)]):
        y[:] = y[:] + x[at[:]]
    """


@pytest.mark.parametrize("index", [5, -6, 2**31 - 1])
def test_a_failed_check_names_its_line_and_stores_nothing(index):
    y = np.ones(3, np.float32)
    with pytest.raises(kopt.Error, match=rf"(?s)index {index} is out of range.*x\[at\[:\]\]"):
        kopt.compile(define(GATHER))(*normal((5,)), np.array([0, index, 1], np.int32), y)
    assert y.tolist() == [1, 1, 1]


def test_names_stay_names():
    kernel = define(
        """
        @intent.kernel
        def kernel(tl: I.In[I.f32, ("grid",)], num_warps: I.f32, é: I.Out[I.f32, ("grid",)]):
            running_total = tl[:] * num_warps
            é[:] = running_total * running_total
        """
    )
    compiled, (x,) = kopt.compile(kernel), normal((5,))
    assert_close(compiled(x, 2.0), 4 * x * x)
    assert "running_total = " in compiled.source


def test_tf32_factors_are_rounded_to_nearest_even():
    step = 2.0**-10
    given = [1 + 0.75 * step, 1 + 0.5 * step, -1 - 1.5 * step, 2 - 0.25 * step, np.inf, np.nan]
    rounded = [1 + step, 1, -1 - 2 * step, 2, np.inf, np.nan]
    a, b = np.zeros((2, 32, 32), np.float32)
    a[:6, 0], b[0] = given, 1 + 0.75 * step
    product = kopt.compile(MATMUL, "triton{tf32=true}")(a, b)
    assert_close(product[:6, 0], np.multiply(rounded, 1 + step), 0, 0)


def test_floor_sees_the_subnormals_that_a_card_flushes(monkeypatch):
    def flushing(x):
        return np.floor(np.where(abs(x) < 2.0**-126, x * 0, x))

    builder = interpreter._builder
    monkeypatch.setattr(builder, "create_floor", lambda x: builder.unary_op(x, flushing))
    kernel = define(
        """
        @intent.kernel
        def kernel(x: I.In[I.f32, ("N",)], y: I.Out[I.f32, ("N",)]):
            y[:] = I.floor(x[:])
        """
    )
    x = np.float32([-1e-40, 1e-40, -0.0, -1.5, 2, -np.inf, np.nan])
    assert str(kopt.compile(kernel)(x)) == str(np.floor(x))


def test_a_product_has_the_same_bits_in_tiles_of_any_shape():
    p, q = map(kopt.Tensor, normal((9, 100), (64, 100)))
    np.testing.assert_array_equal((p @ q.T).max(0).numpy(), (p @ q.T).numpy().max(0))

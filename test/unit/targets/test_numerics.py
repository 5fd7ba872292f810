"""What docs/reference/numerics.md promises of whole kernels. See also test_scalars.py."""

import os

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import (
    ATTENTION,
    LOG_SUM_EXP,
    MATMUL,
    SCORES,
    SOFTMAX,
    WEIGHTED,
    assert_close,
    assert_computes,
    attention,
    in_float64,
    log_sum_exp,
    normal,
    softmax,
)
from support.kernels import define
from support.processes import run, script

import kopt
from kopt import Component as i

pytestmark = pytest.mark.filterwarnings("ignore:there is no GPU", "ignore::RuntimeWarning")


@pytest.fixture(params=["c", "numpy", "triton", "tenstorrent{interpret}"])
def each_target(request, monkeypatch):
    if request.param == "triton":
        pytest.importorskip("triton")
    monkeypatch.setenv("KOPT_TARGET", request.param)


def unusual_rows():
    (x,) = normal((8, 1100))
    x[0, 0] = x[1, -1] = np.nan
    x[2, 500] = x[3, 3] = np.inf
    x[3, -2] = x[4] = x[5, :-3] = x[6, 3:] = -np.inf
    return x


REDUCTIONS = {"+": (np.add, 0), ">": (np.maximum, -np.inf), "<": (np.minimum, np.inf)}


@pytest.mark.parametrize("operator", REDUCTIONS)
def test_reductions_keep_nan_and_infinities_and_start_from_their_identity(each_target, operator):
    kernel, (merge, identity) = kopt.compile(i(f"{operator}ij~i")), REDUCTIONS[operator]
    for x in (unusual_rows(), np.asfortranarray(unusual_rows()), np.zeros((3, 0), np.float32)):
        assert_computes(kernel, lambda x: merge.reduce(x, 1, initial=identity), x)


@pytest.mark.parametrize(
    ("dtype", "rows", "order"), [(np.float32, 8, "C"), (np.float32, 8, "F"), (bfloat16, 17, "C")]
)
def test_products_keep_nan_and_infinities(each_target, dtype, rows, order):
    """Each has a micro-kernel of its own on `c`. The odd depth must not be padded with 0 * inf."""
    left = np.resize(unusual_rows()[:, 1:], (rows, 1099)).astype(dtype)
    right = normal((1099, 19))[0].astype(dtype, order=order)
    right[499, 4], right[-1, 7] = 0, np.inf
    expected = in_float64(lambda a, b: (a[..., None] * b).sum(1), left, right)
    kernel = kopt.compile(MATMUL)
    assert_close(kernel(left, right), expected, 2**-7 if dtype == bfloat16 else 3e-4)
    assert not kernel(left[:, :0], right[:0]).any()


@pytest.mark.parametrize("on", ["c{bf16=false}", "numpy"])
def test_bf16_products_can_keep_subnormals(on):
    tiny, large = np.full((17, 16), 2.0**-130, bfloat16), np.full((16, 17), 2.0**100, bfloat16)
    assert (kopt.compile(MATMUL, on)(tiny, large) == 2.0**-26).all()


@pytest.mark.parametrize(("program", "formula"), [(SOFTMAX, softmax), (LOG_SUM_EXP, log_sum_exp)])
def test_a_bare_formula_gives_nan_for_a_wholly_masked_row(each_target, program, formula):
    result = kopt.compile(program)(unusual_rows())
    assert np.isnan(result[4]).all() and not np.isnan(result[5:]).any()
    assert_close(result, in_float64(formula, unusual_rows()))


def test_on_c_a_streamed_subnormal_weight_is_zero_but_a_plain_exp_keeps_it():
    x = np.float32([[0, -95]])
    assert kopt.compile(SOFTMAX >> WEIGHTED, "c")(x, np.float32([[0], [1e30]])) == 0
    assert 0 < kopt.compile(i("^ij~ij"), "c")(x)[0, 1] < np.finfo(np.float32).tiny


def test_attention_gives_zeros_for_a_query_that_sees_no_key(each_target):
    q, k, v = normal((1, 1, 9, 8), (1, 1, 4, 8), (1, 1, 4, 8))
    result = kopt.ops.attention(q, k, v, causal=True)
    assert not result[:, :, :5].any() and result[:, :, 5:].all()
    assert_computes(kopt.compile(ATTENTION), attention, q[0, 0], k[0, 0, :0], v[0, 0, :0])


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
@pytest.mark.sampled
def test_sums_of_16_bit_floats_round_once(each_target, dtype):
    """A 16-bit sum would stop growing at 2048 or at 256."""
    ones = np.ones((17, 4096), dtype)
    assert (kopt.compile(i("+ij~i"))(ones) == 4096).all()
    assert (kopt.compile(MATMUL)(ones, ones.T) == 4096).all()


@pytest.mark.parametrize("each_target", ["c", "numpy", "triton"], indirect=True)
def test_integer_reductions_wrap_and_start_from_their_identity(each_target):
    kernel = kopt.compile(
        define("""
        @intent.kernel
        def kernel(x: I.In[I.i32, ("N",)], out: I.Out[I.i32, (3,)]):
            out[0], out[1] = I.reduce.sum(x[:], axis=0), I.reduce.max(x[:], axis=0)
            out[2] = I.dot(x[:], x[:], acc_dtype=I.i32)
        """)
    )
    x = np.arange(2**31 - 40, 2**31 - 3, dtype=np.int32)
    assert kernel(x).tolist() == [x.sum(dtype=np.int32), x[-1], (x * x).sum(dtype=np.int32)]
    assert kernel(x[:0]).tolist() == [0, -(2**31), 0]


CUMULATIVE = """
    @intent.kernel
    def kernel(x: I.In[I.f32, ("T", "C")], y: I.Out[I.f32, ("T", "C")]):
        y[:] = I.cumsum(x[:], axis=0)
"""


@pytest.mark.parametrize(
    ("program", "options", "shapes"),
    [
        (ATTENTION, {}, [(100, 24), (130, 24), (130, 24)]),
        (SCORES, {}, [(3, 1100), (130, 1100)]),
        (i("+ij~."), {}, [(1030, 130)]),
        (define(CUMULATIVE), {"form": "parallel", "chunk": 4}, [(37, 3)]),
    ],
    ids=["attention", "few rows", "split sum", "parallel scan"],
)
@pytest.mark.sampled
def test_the_same_inputs_and_threads_give_the_same_bits(
    each_target, monkeypatch, program, options, shapes
):
    """Wherever the arrays lie, and whichever worker is first."""
    monkeypatch.setenv("KOPT_THREADS", "3")
    results = set()
    for shift in range(3):
        inputs = [
            np.append(np.zeros(shift, "f"), x)[shift:].reshape(x.shape) for x in normal(*shapes)
        ]
        results.add(kopt.compile(program, **options)(*inputs).tobytes())
    assert len(results) == 1


@pytest.mark.slow
def test_a_kernel_leaves_the_floating_point_mode_alone(tmp_path):
    """A library that is built with -ffast-math may flush subnormals in the whole process."""
    text = """
        from ml_dtypes import bfloat16

        def mode():
            tiny, one, half_place = np.float32([2.0**-149, 1, 2.0**-24])
            return [tiny * 2, tiny / 2, one + half_place, -one - half_place, one - half_place / 4]

        before = np.array(mode()).tobytes()
        for dtype in (np.float32, bfloat16):
            kopt.ops.attention(*[x[None, None, :200, :32].astype(dtype)] * 3)
        print(np.array(mode()).tobytes() == before)
        # The workers too.
        print(kopt.compile(i("ij+ij~ij"))(*[np.full_like(x, 2.0**-140)] * 2).view(np.int32).min())
    """
    settings = {**os.environ, "KOPT_TARGET": "c", "KOPT_THREADS": "2"}
    assert run(script(tmp_path, text), env=settings).split() == ["True", "1024"]


@pytest.mark.parametrize("slope", [1, -1])
def test_a_mask_hides_an_infinite_peak(target, slope):
    x, keep = unusual_rows() * slope, np.arange(1100) % 3 != 2
    scores = kopt.Tensor(x)
    peak = (scores.max if slope > 0 else scores.min)(1, keepdim=True)
    total = kopt.Tensor(keep).where(((scores - peak) * slope).exp(), 0).sum(1)
    weights = np.exp(x * slope - (x * slope).max(1, keepdims=True))
    expected = np.where(keep, weights, 0).sum(1)
    assert expected[2] == 0
    assert_close(total.numpy(), expected)


def test_the_evaluator_s_sums_do_not_drift_across_memory():
    x = np.full((2**17, 2), 0.1)
    total = kopt.reference.evaluate(i("+ij~j"), x)
    np.testing.assert_allclose(total, 0.1 * 2**17, rtol=1e-14)

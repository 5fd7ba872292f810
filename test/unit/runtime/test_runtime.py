"""Types, outputs, threads, the cache and the compiler."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from ml_dtypes import bfloat16, finfo
from support import (
    ATTENTION,
    MATMUL,
    SOFTMAX,
    assert_close,
    assert_computes,
    attention,
    in_float64,
    normal,
)

import kopt
from kopt import Component as i
from kopt import I
from kopt.runtime import recycling

NEGATE = i("-i~i")
SHAPES = (37, 9), (300, 9), (300, 11)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_half_types_are_rounded_only_once(target, dtype):
    inputs = normal(*SHAPES, dtype=dtype)
    result = kopt.compile(ATTENTION)(*inputs)
    assert result.dtype == dtype
    assert_close(
        result, in_float64(attention, *inputs), rtol=float(finfo(dtype).eps) / 2, atol=5e-6
    )


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
@pytest.mark.parametrize("scale", [1, 1.5, 0.3])
def test_every_half_value_converts_as_in_numpy(target, dtype, scale):
    x = np.arange(2**16).astype(np.uint16).view(dtype)
    with np.errstate(all="ignore"):
        expected = (x.astype(np.float32) * np.float32(scale)).astype(dtype).astype(np.float32)
        assert_close(kopt.compile(i("i*.~i"))(x, scale), expected, 0, 0)


def test_float64_keeps_its_precision(target):
    inputs = normal(*SHAPES, dtype=np.float64)
    assert_close(kopt.compile(ATTENTION)(*inputs), attention(*inputs), 1e-12, 1e-13)


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        (np.float16, np.float32, np.float32),
        (np.float16, bfloat16, np.float32),
        (np.float32, np.float64, np.float64),
    ],
)
def test_mixed_types_widen(target, left, right, result):
    total = kopt.compile(i("i+i~i"))(np.array([1, 2], left), np.array([4, 8], right))
    assert (total.dtype, total.tolist()) == (result, [5, 10])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_torch_in_gives_torch_out(target, dtype):
    x = torch.arange(12, dtype=dtype).reshape(3, 4).T
    torch.testing.assert_close(kopt.compile(i("+ij~i"))(x), x.sum(1), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (torch.ones(2, device="meta"), "meta"),
        (np.ones(2, complex), "real numbers"),
        (np.ma.ones(2), "masked"),
        (None, "real numbers"),
    ],
)
def test_inputs_that_are_not_plain_numbers_are_refused(value, cause):
    with pytest.raises(kopt.Error, match=f"input 0 .*{cause}"):
        kopt.compile(NEGATE)(value)


@pytest.mark.parametrize("order", "CF")
def test_an_output_may_follow_the_inputs_of_ir_but_not_of_a_component(target, order):
    a, b = normal((5, 7), (7, 3))
    out = np.full((5, 3), np.nan, np.float32, order)
    with pytest.raises(kopt.Error, match=r"takes 2 inputs, got 3 .*out="):
        (kernel := kopt.compile(MATMUL))(a, b, out)
    assert np.isnan(out).all()
    assert kopt.compile(kernel.mlir)(a, b, out) is out
    assert_close(out, a @ b)


def test_an_output_may_be_an_input(target):
    a, b = normal((300, 300), (300, 300))
    expected = in_float64(np.matmul, a, b)
    kopt.compile(MATMUL).run(a, b, out=a)
    assert_close(a, expected)


@pytest.mark.parametrize("window", [np.s_[1:], np.s_[:0:-1]])
def test_an_output_may_overlap_an_input(target, window):
    x = np.arange(9000, dtype=np.float32)
    expected = -x[:-1]
    kopt.compile(NEGATE)(x[:-1], out=x[window])
    assert_close(x[window], expected, 0, 0)


def test_outputs_may_exchange_the_inputs(target):
    a, b = np.float32([1, 2]), np.float32([3, 4])
    kopt.compile(I | I)(a, b, out=(b, a))
    assert (a.tolist(), b.tolist()) == ([3, 4], [1, 2])


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        (np.zeros(4, np.float32), "has shape"),
        (np.zeros(3), "is float64"),
        (np.frombuffer(bytes(12), np.float32), "read-only"),
        (torch.zeros(1).expand(3), "broadcast"),
        (0.0, "not float"),
    ],
)
def test_bad_outputs_are_refused(out, cause):
    with pytest.raises(kopt.Error, match=f"output 0 .*{cause}"):
        kopt.compile(NEGATE)(np.ones(3, np.float32), out=out)


def test_autograd_sees_that_an_output_was_written():
    weight, saved = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weight * saved).sum()
    kopt.compile(NEGATE)(torch.ones(2), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_result_too_large_for_any_memory_is_refused():
    huge = np.broadcast_to(np.float32(1), (2**40,))
    with pytest.raises(kopt.Error, match="out of memory"):
        kopt.compile(i("i*j~ij"))(huge, huge)


def test_the_thread_count_does_not_change_a_result(monkeypatch):
    kernel, inputs = kopt.compile(ATTENTION, "c"), normal((700, 9), *SHAPES[1:])
    monkeypatch.setenv("KOPT_THREADS", "1")
    alone = kernel(*inputs)
    monkeypatch.setenv("KOPT_THREADS", "5")
    assert_close(kernel(*inputs), alone, 0, 0)


def test_python_threads_may_share_a_kernel(target):
    kernel = kopt.compile(ATTENTION)

    def check(queries):
        assert_computes(kernel, attention, *normal((queries, 9), *SHAPES[1:]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(200, 216)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_call_a_kernel_that_has_run(monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "3")
    kernel, (x,) = kopt.compile(SOFTMAX, "c"), normal((500, 100))
    expected = kernel(x)
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: assert_close(kernel(x), expected, 0, 0))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [("KOPT_THREADS", "0"), ("KOPT_THREADS", "many"), ("KOPT_TARGET", "abacus")],
)
def test_bad_settings_are_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(kopt.Error, match=f"'{value}'"):
        kopt.compile(NEGATE)([1])


@pytest.mark.parametrize("is_hooked", [False, True])
@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_a_large_output_serves_again_only_once_no_view_of_it_is_left(kind, is_hooked):
    kernel, x = kopt.compile(kopt.Component("^i~i")), kind(np.zeros(2**19, np.float32))
    tail = kernel(x)[-3:]

    def others():
        for _ in range(9):
            kernel(x - 99)
        return {id(block) for block, _ in recycling._blocks}

    others = torch._dynamo.run(others) if is_hooked else others
    kept = others(), list(recycling._blocks)
    assert others() == kept[0]
    assert tail.tolist() == [1, 1, 1]

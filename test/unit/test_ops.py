"""The ready-made kernels, against their definitions in float64."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest
from support import as_tuple, assert_close, in_float64, normal, softmax

import kopt
from kopt import ops
from kopt.runtime.settings import find_target

FLOATS = pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])


def attention(q, k, v, scale=None, causal=False, window=None, mask=None):
    k, v = (np.repeat(x, q.shape[1] // x.shape[1], axis=1) for x in (k, v))
    queries, keys = q.shape[2], k.shape[2]
    age = np.arange(keys - queries, keys)[:, None] - np.arange(keys)
    seen = ((age >= 0) | (not causal)) & (age < (window or np.inf))
    scores = q @ k.swapaxes(2, 3) * (q.shape[3] ** -0.5 if scale is None else scale)
    if mask is not None:
        scores = scores + (np.where(mask, 0, -np.inf) if mask.dtype == bool else mask)
    return np.nan_to_num(softmax(np.where(seen, scores, -np.inf))) @ v


def linear_attention(q, k, v):
    q, k = np.maximum(q, 0) + 1, np.maximum(k, 0) + 1
    weights = np.tril(q @ k.swapaxes(2, 3))
    return weights @ v / weights.sum(3, keepdims=True), k.swapaxes(2, 3) @ v, k.sum(2)


def rms_norm(x, weight, eps=1e-6):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weight


def assert_agrees(op, formula, *inputs, **options):
    """A half is off by its one rounding, and the others by what sums in their own type lose."""
    actual = op(*inputs, **options)
    dtype = inputs[0].dtype
    tolerances = {2: (float(ml_dtypes.finfo(dtype).eps), 5e-5), 4: (), 8: (1e-12, 1e-12)}
    expected = in_float64(lambda *wide: formula(*wide, **options), *inputs)
    assert as_tuple(actual)[0].dtype == dtype
    assert_close(actual, expected, *tolerances[dtype.itemsize])


def heads(queries, keys, dtype=np.float32):
    return normal((2, 4, queries, 9), (2, 2, keys, 9), (2, 2, keys, 5), dtype=dtype)


@pytest.mark.parametrize(
    "options",
    [{}, {"causal": True}, {"window": 40}, {"causal": True, "window": 3, "scale": -0.5}],
    ids=str,
)
@pytest.mark.sampled
def test_attention(target, options):
    for queries, keys in [(70, 300), (150, 70), (1, 300), (5, 0), (1, 0), (0, 5)]:
        assert_agrees(ops.attention, attention, *heads(queries, keys), **options)


@FLOATS
@pytest.mark.sampled
def test_attention_in_each_dtype(target, dtype):
    q, k, v = heads(70, 150, dtype)
    name = {np.float16: "f16", ml_dtypes.bfloat16: "bf16"}.get(dtype)
    if not (name and find_target(target).multiplies(name)):
        assert_agrees(ops.attention, attention, q, k, v, causal=True)
        return
    # The weights are rounded to the inputs' type too.
    actual = ops.attention(q, k, v, causal=True)
    exact, spread = (in_float64(partial(attention, causal=True), q, k, x) for x in (v, abs(v)))
    roundings = float(ml_dtypes.finfo(dtype).eps) / 2 * (spread + abs(exact))
    assert actual.dtype == dtype
    np.testing.assert_array_less(abs(actual.astype(np.float64) - exact), roundings + 1e-5)


@pytest.mark.parametrize(
    ("target", "is_added", "queries", "shapes"),
    [
        ("c", False, 70, [(2, 1, 70, 150), (4, 70, 150), (70, 150)]),
        ("c", True, 70, [(2, 4, 70, 150)]),
        ("c", False, 1, [(2, 1, 1, 150)]),
        ("numpy", False, 70, [(2, 1, 1, 150), (150,)]),
        ("numpy", True, 70, [(1, 4, 70, 150)]),
    ],
)
@pytest.mark.sampled
def test_attention_with_a_mask(monkeypatch, target, is_added, queries, shapes):
    monkeypatch.setenv("KOPT_TARGET", target)
    for values in normal(*shapes):
        if values.shape[-2:] == (70, 150):
            values[..., 3, :] = -2
        mask = np.where(values > -0.5, values, -np.inf) if is_added else values > -0.5
        assert_agrees(ops.attention, attention, *heads(queries, 150), mask=mask, causal=True)


def test_the_lowest_float_in_a_mask_is_not_infinite():
    mask = np.full((3, 6), np.finfo(np.float32).min)
    assert_close(ops.attention(Q, K, V, mask=mask, target="numpy"), attention(0 * Q, K, V))


def test_a_window_may_be_longer_than_any_array(target):
    assert_agrees(ops.attention, attention, *heads(7, 9), window=10**30)


@pytest.mark.parametrize(
    ("target", "dtype"),
    [("c", np.float16), ("c", np.float32), ("numpy", ml_dtypes.bfloat16), ("numpy", np.float64)],
)
@pytest.mark.sampled
def test_linear_attention(monkeypatch, target, dtype):
    monkeypatch.setenv("KOPT_TARGET", target)
    for tokens in (0, 1, 150):
        inputs = normal((2, 4, tokens, 9), (2, 4, tokens, 9), (2, 4, tokens, 5), dtype=dtype)
        assert_agrees(ops.linear_attention, linear_attention, *inputs)


@FLOATS
@pytest.mark.sampled
def test_norms(target, dtype):
    x, weight = normal((3, 5, 300), (300,), dtype=dtype)
    assert_agrees(ops.softmax, softmax, x)
    assert_agrees(ops.rms_norm, rms_norm, x, weight, eps=0.5)


def test_norms_of_other_ranks_and_axes(target):
    x, weight = normal((3, 5, 7), (7,))
    assert_close(ops.softmax(x, axis=0), softmax(x.T).T)
    assert_agrees(ops.softmax, softmax, weight)
    assert_agrees(ops.rms_norm, rms_norm, x[0, 0], weight)


@pytest.mark.sampled
def test_any_strides(target):
    q, k, v = normal((2, 2, 70, 9), (2, 2, 70, 18), (1, 1, 70, 5))
    strided = np.asfortranarray(q), k[:, :, ::-1, ::2], np.broadcast_to(v, (2, 2, 70, 5))
    assert_agrees(ops.attention, attention, *strided, causal=True)
    assert_agrees(ops.linear_attention, linear_attention, *strided)


def test_torch_tensors_give_torch_tensors():
    torch = pytest.importorskip("torch")
    (x,) = normal((1, 2, 9, 4), dtype=ml_dtypes.bfloat16)
    for op, inputs in [
        (ops.attention, (x, x, x)),
        (ops.linear_attention, (x, x, x)),
        (ops.softmax, (x,)),
        (ops.rms_norm, (x, x[0, 0, 0])),
    ]:
        tensors = [torch.from_numpy(each.astype(np.float32)).bfloat16() for each in inputs]
        actual = as_tuple(op(*tensors, target="numpy"))
        assert actual[0].dtype == torch.bfloat16
        expected = [each.astype(np.float64) for each in as_tuple(op(*inputs, target="numpy"))]
        assert_close(tuple(each.float().numpy() for each in actual), tuple(expected), 0, 0)


Q, K, V = heads(3, 6)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ops.attention(Q[0], K, V), "q must have the axes"),
        (lambda: ops.attention(Q.astype(int), K, V), "q must be an array of f16"),
        (lambda: ops.attention(Q, K, V.astype(float)), "v is float64"),
        (lambda: ops.attention(Q, K, V[:, :, 1:]), "keys"),
        (lambda: ops.attention(Q[:, :3], K, V), "3 heads, which is no multiple of the 2"),
        (lambda: ops.attention(Q, K, V, window=0), "window must be a positive integer"),
        (lambda: ops.attention(Q, K, V, window=True), "window must be a positive integer"),
        (lambda: ops.attention(Q, K, V, scale="large"), "scale must be a number"),
        (lambda: ops.attention(Q, K, V, target="abacus"), "no target 'abacus'"),
        (lambda: ops.attention(Q, K, V, mask=np.ones((3, 6), int)), "mask must be an array of"),
        (lambda: ops.attention(Q, K, V, mask=np.ones((2, 6), bool)), "mask has shape"),
        (lambda: ops.attention(Q, K, V, mask=np.ones((1, 1, 1, 6, 6), bool)), "mask has shape"),
        (lambda: ops.attention(Q, K, V, mask=Q > 0, block=2), "a mask or a layout"),
        (lambda: ops.linear_attention(Q, K, V), "heads"),
        (lambda: ops.softmax(Q, axis=4), "no axis 4"),
        (lambda: ops.rms_norm(Q, V[0, 0, 0]), "width"),
        (lambda: ops.rms_norm(Q, Q[0, 0, 0], eps=None), "eps"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(kopt.Error, match=cause) as refusal:
        call()
    first, quoted, _ = str(refusal.value).splitlines()
    assert first.startswith(f"{__file__}:{call.__code__.co_firstlineno}:") and "ops." in quoted

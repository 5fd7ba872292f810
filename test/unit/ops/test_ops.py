"""The ready-made kernels, against their definitions in float64."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest
from fuzz.generators.random_attention import dropout_factors
from support import as_tuple, assert_close, in_float64, log_sum_exp, normal, softmax
from support.replays import of_formula

import kopt
from kopt import ops
from kopt.runtime.settings import find_target

FLOATS = pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])


def attention(
    q,
    k,
    v,
    scale=None,
    causal=False,
    window=None,
    mask=None,
    softcap=None,
    sinks=None,
    dropout=0.0,
    seed=None,
):
    k, v = (np.repeat(x, q.shape[1] // x.shape[1], axis=1) for x in (k, v))
    queries, keys = q.shape[2], k.shape[2]
    age = np.arange(keys - queries, keys)[:, None] - np.arange(keys)
    seen = ((age >= 0) | (not causal)) & (age < (window or np.inf))
    scores = q @ k.swapaxes(2, 3) * (q.shape[3] ** -0.5 if scale is None else scale)
    if softcap is not None:
        scores = softcap * np.tanh(scores / softcap)
    if mask is not None:
        scores = scores + (np.where(mask, 0, -np.inf) if mask.dtype == bool else mask)
    sinks = -np.inf if sinks is None else sinks.astype(float)[:, None, None]
    logits = [np.where(seen, scores, -np.inf), np.broadcast_to(sinks, (*q.shape[:3], 1))]
    weights = np.nan_to_num(softmax(np.concatenate(logits, 3)))[..., :-1]
    return weights * (dropout_factors(weights.shape, dropout, seed) if dropout else 1) @ v


def linear_attention(q, k, v):
    q, k = np.maximum(q, 0) + 1, np.maximum(k, 0) + 1
    weights = np.tril(q @ k.swapaxes(2, 3))
    return weights @ v / weights.sum(3, keepdims=True), k.swapaxes(2, 3) @ v, k.sum(2)


def rms_norm(x, weight, eps=1e-6):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weight


def layer_norm(x, weight, bias, eps=1e-5):
    return rms_norm(x - x.mean(-1, keepdims=True), weight, eps) + bias


def losses(x, weight, classes, ignore_index=-100):
    logits, is_counted = in_float64(lambda x, w: x @ w.T, x, weight), classes != ignore_index
    chosen = np.take_along_axis(logits, (classes * is_counted)[..., None], -1)[..., 0]
    return (log_sum_exp(logits) - chosen) * is_counted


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


SINKS = np.float32([0.5, -np.inf, 200, 3])
EXTRAS = {
    "softcap": {"softcap": 1.5},
    "sinks": {"sinks": SINKS},
    "dropout": {"dropout": 0.3, "seed": 2**63 - 1},
    "arrays": {"scale": np.array(0.5, np.float16), "softcap": np.array(2.0)},
    "all": {"softcap": 1.5, "sinks": SINKS, "dropout": 0.3, "seed": 5},
}


@pytest.mark.parametrize("form", ["dense", "mask", "layout"])
@pytest.mark.parametrize(
    "extra",
    [name if name == "all" else pytest.param(name, marks=pytest.mark.slow) for name in EXTRAS],
)
@pytest.mark.sampled
def test_attention_with_a_cap_sinks_and_dropout(target, form, extra):
    q, k, v = heads(150, 140)
    bias, blocks = normal((4, 150, 140), (4, 5, 5))
    live = (blocks > 0).repeat(32, 1).repeat(32, 2)[:, :150, :140]
    ours, theirs = {
        "dense": ({}, None),
        "mask": ({"mask": bias}, bias),
        "layout": ({"layout": blocks > 0, "block": 32}, live),
    }[form]
    options = {"causal": True, **EXTRAS[extra]}
    expected = in_float64(partial(attention, mask=theirs, **options), q, k, v)
    assert_close(ops.attention(q, k, v, **ours, **options), expected)


@pytest.mark.slow
def test_a_query_that_sees_no_key_gives_zeros_whatever_the_values(target):
    mask = np.arange(3)[:, None] + np.zeros(6) > 0
    assert not ops.attention(Q, K, V * np.nan, mask=mask)[:, :, 0].any()


def kept_weights(shape, rate, **options):
    """With equal scores and an identity for the values, the result is the weights."""
    batch, heads, queries, keys = shape
    q, k = (np.zeros((batch, heads, n, 1), np.float32) for n in (queries, keys))
    v = np.broadcast_to(np.eye(keys, dtype=np.float32), (batch, heads, keys, keys))
    return ops.attention(q, k, v, dropout=rate, **options) * keys


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_is_unbiased_and_independent(rate):
    shape = (2, 4, 256, 256)
    weights = np.stack([kept_weights(shape, rate, seed=seed, target="numpy") for seed in (0, 1)])
    assert_close(np.unique(weights), [0, 1 / (1 - rate)])
    noise = ((weights == 0) - rate) / (rate * (1 - rate)) ** 0.5

    def assert_is_chance(terms):
        assert abs(terms.mean()) < 4.5 / terms.size**0.5

    assert_is_chance(noise)
    for axis, size in enumerate(noise.shape):
        first = np.moveaxis(noise, axis, 0)
        for lag in (n for n in (1, 2, 3, 16, 64, 128) if n < size):
            assert_is_chance(first[lag:] * first[:-lag])
    corners = noise[..., 1:, :] * noise[..., :-1, :]
    assert_is_chance(corners[..., 1:] * corners[..., :-1])
    # Between all pairs of keys, and of queries, correlations spread as those of coins do.
    for lines in (noise.reshape(-1, 256), noise.swapaxes(3, 4).reshape(-1, 256)):
        pairs = (lines.T @ lines / len(lines) ** 0.5)[np.triu_indices(256, 1)]
        assert abs(pairs.std() - 1) < 0.02 and abs(pairs).max() < 5.5


@pytest.mark.slow
def test_dropout_depends_on_no_target_and_no_thread_count(monkeypatch):
    expected = dropout_factors(shape := (1, 1, 3, 3000), 0.5, 7)
    for threads, target in [("1", "c"), ("7", "c"), ("1", "numpy")]:
        monkeypatch.setenv("KOPT_THREADS", threads)
        assert_close(kept_weights(shape, 0.5, seed=7, target=target), expected)


def test_a_dropout_of_one_leaves_nothing():
    assert not kept_weights((1, 1, 9, 9), 1, target="numpy").any()


def test_each_call_draws_a_seed_from_its_arrays_library(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    jitted = of_formula("q, k, v", "ops.attention(q, k, v, dropout=0.5)", ops=ops)
    plain = partial(ops.attention, dropout=0.5)
    for call, kind, restart in [
        (plain, torch.from_numpy, torch.manual_seed),
        (plain, np.asarray, kopt.Tensor.manual_seed),
        (jitted, kopt.Tensor, kopt.Tensor.manual_seed),
    ]:
        runs = []
        for _ in range(2):
            restart(3)
            runs.append([str(call(*map(kind, (Q, K, V))).tolist()) for _ in range(6)])
        assert runs[0] == runs[1] and len(set(runs[0])) == 6
    assert jitted.plain_calls == 2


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
    assert_agrees(ops.layer_norm, layer_norm, x, weight, weight[::-1], eps=0.5)


def test_norms_of_other_ranks_and_axes(target):
    x, weight = normal((3, 5, 7), (7,))
    assert_close(ops.softmax(x, axis=0), softmax(x.T).T)
    assert_agrees(ops.softmax, softmax, weight)
    assert_agrees(ops.rms_norm, rms_norm, x[0, 0], weight)


@FLOATS
@pytest.mark.sampled
def test_linear_cross_entropy(target, dtype):
    x, weight = normal((2, 35, 9), (300, 9), dtype=dtype)
    classes = np.arange(70).reshape(2, 35) * 4
    classes[:, ::3] = -100
    actual = ops.linear_cross_entropy(x, weight, classes, reduction="none")
    assert actual.dtype == (np.float64 if dtype == np.float64 else np.float32)
    assert_close(actual, losses(x, weight, classes), *[1e-12] * 2 * (dtype == np.float64))


def test_reductions_of_the_cross_entropy(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    (x, weight), classes = normal((4, 9), (5, 9)), np.uint8([4, 255, 0, 1])
    loss = partial(ops.linear_cross_entropy, weight=weight, ignore_index=255)
    each = losses(x, weight, classes, 255)
    assert_close(loss(x, target=classes), each.sum() / 3)
    assert_close(loss(x, target=classes, reduction="sum"), each.sum())
    assert_close(loss(x[0], target=classes[0, ...]), each[0])
    assert np.isnan(loss(x, target=classes | 255)) and np.isnan(loss(x[:0], target=classes[:0]))


@pytest.mark.slow
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_the_cross_entropy_is_replayed_at_any_length(reduction):
    formula = f"ops.linear_cross_entropy(x, weight, classes, reduction={reduction!r}) * 2"
    jitted = of_formula("x, weight, classes", formula, ops=ops)
    for length in (3, 4, 5, 9, 2):
        (x, weight), classes = normal((2, length, 6), (7, 6)), np.ones((2, length), int)
        expected = 2 * losses(x, weight, classes)
        actual = jitted(*map(kopt.Tensor, (x, weight, classes))).numpy()
        assert_close(actual, expected.mean() if reduction == "mean" else expected)
    assert jitted.plain_calls == 2


@pytest.mark.sampled
@pytest.mark.slow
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
X, W, Y = Q[0, 0], K[0, 0], np.array([0, 5, 2])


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
        (lambda: ops.attention(Q, K, V, scale=Q[0, 0, 0]), "scale must be a number, an array"),
        (lambda: ops.attention(Q, K, V, softcap=0), "softcap must be positive"),
        (lambda: ops.attention(Q, K, V, sinks=[0.0] * 4), "sinks must be an array of f16"),
        (lambda: ops.attention(Q, K, V, sinks=SINKS[:2]), "sinks has size 2 on axis 0"),
        (lambda: ops.attention(Q, K, V, dropout=1.5), "dropout must be a number from 0 to 1"),
        (lambda: ops.attention(Q, K, V, dropout=0.5, seed=-1), "seed must be an integer"),
        (lambda: ops.linear_cross_entropy(X, W, Y + 1), "index 6 is out of range"),
        (lambda: ops.linear_cross_entropy(X, W, Y - 1), "index -1 is out of range"),
        (lambda: ops.linear_cross_entropy(X, W, Y / 1), "target must be an array of integers"),
        (lambda: ops.linear_cross_entropy(X, W), "target must"),
        (lambda: ops.linear_cross_entropy(X, W, Y[:2]), "target has size 2"),
        (lambda: ops.linear_cross_entropy(X, W.T, Y), "width"),
        (lambda: ops.linear_cross_entropy(X, W, Y, reduction="max"), "reduction must be"),
        (lambda: ops.linear_cross_entropy(X, W, Y, ignore_index=None), "ignore_index must be"),
        (lambda: ops.layer_norm(X, X[0], Y), "bias must be an array of f16"),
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

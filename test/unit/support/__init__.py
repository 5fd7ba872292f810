"""Programs, inputs and comparisons that several test files share."""

import numpy as np

from kopt import Component as i
from kopt import I

MATMUL = i("ik*kj~ijk") >> "+ijk~ij"
SCORES = i("ik*jk~ijk") >> "+ijk~ij"
SOFTMAX = (I & ">ij~i") >> "ij-i~ij" >> "^ij~ij" >> (I & "+ij~i") >> "ij/i~ij"
WEIGHTED = i("ij*je~ije") >> "+ije~ie"
ATTENTION = SCORES >> SOFTMAX >> WEIGHTED
_PEAK_TWICE = (I & ">ij~i") >> (I | (I & I))
LOG_SUM_EXP = _PEAK_TWICE >> ((i("ij-i~ij") >> "^ij~ij" >> "+ij~i" >> "$i~i") | I) >> "i+i~i"


def _tiled_attention(*, is_flash):
    """Keys in tiles of 12 outside queries in tiles of 8. Only the staging digits differ."""

    def step(expression, flash, naive):
        return i(f"{expression} | q:8,k:12 | {flash if is_flash else naive}")

    return (
        step("qd*kd~qkd", "kqq'k'd", "kqq'k'd")
        >> step("+qkd~qk", "kqq'k'd0", "kqq'k'd0")
        >> (I & step(">qk~q", "kq0q'k'", "kqq'k'"))
        >> step("qk-q~qk", "kq01q'k'", "1kqq'k'")
        >> step("^qk~qk", "kq0q'k'", "kqq'k'")
        >> (I & step("+qk~q", "kq0q'k'", "kqq'k'"))
        >> step("qk/q~qk", "kq01q'k'", "1kqq'k'")
        >> step("qk*ke~qke", "kq0q'k'e", "kqq'k'e")
        >> step("+qke~qe", "kqq'k'e0", "kqq'k'e0")
    )


FLASH, NAIVE = _tiled_attention(is_flash=True), _tiled_attention(is_flash=False)


def normal(*shapes, dtype=np.float32):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


def in_float64(formula, *inputs):
    with np.errstate(all="ignore"):
        return formula(*(np.asarray(x).astype(np.float64) for x in inputs))


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True, initial=-np.inf))
    return weights / weights.sum(-1, keepdims=True)


def log_sum_exp(x):
    peak = x.max(-1, initial=-np.inf)
    return np.log(np.exp(x - peak[..., None]).sum(-1)) + peak


def attention(q, k, v):
    return softmax(q @ k.swapaxes(-1, -2)) @ v


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def assert_close(actual, expected, rtol=3e-4, atol=5e-5):
    """The default tolerance is the one that the einsum language promises for float32."""
    for ours, theirs in zip(as_tuple(actual), as_tuple(expected), strict=True):
        assert ours.shape == np.shape(theirs)
        np.testing.assert_allclose(ours.astype(np.float64), theirs, rtol, atol, equal_nan=True)


def assert_computes(kernel, formula, *inputs):
    assert_close(kernel(*inputs), in_float64(formula, *inputs))

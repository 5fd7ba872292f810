"""Operators, casts and pointwise functions, for each dtype."""

import math

import ml_dtypes
import numpy as np
import pytest
from snippets import assert_expressions, dtype_of

pytestmark = [
    pytest.mark.usefixtures("target"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


def like_numpy(texts, inputs):
    return {text: eval(text, dict(inputs)) for text in texts}


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.sampled
def test_integers_wrap_and_floor(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    a = np.array([least, most, 0, 7, most - 6, least + 5, 100], dtype)
    b = np.array([3, 2, 5, -2, -7, 4, 100]).astype(dtype)
    inputs = {"a": a, "b": b, "n": np.arange(7, dtype=dtype)}
    texts = [f"a {op} b" for op in ("+", "-", "*", "//", "%", "&", "^", "<", ">=")]
    texts += [
        "-a | 1",
        "a << n",
        "a >> n",
        "a ** n",
        "a[5] // b[3]",
        "a[4] * b[4] % 7",
        "a[1] >> 2",
    ]
    table = like_numpy(texts, inputs) | {
        "I.maximum(a, b) - I.minimum(lhs=a, rhs=b)": np.maximum(a, b) - np.minimum(a, b),
        "I.abs(a)": np.abs(a),
        "I.reduce.max(a, axis=0)": a.max(),
        "I.reduce.max(a[:0], axis=0)": dtype(least),
        "I.reduce.sum(a, axis=0)": a.sum(dtype=f"{a.dtype.kind}{max(4, a.itemsize)}"),
        "I.cummax(b, axis=0)": np.maximum.accumulate(b),
        "I.cast(a, I.f32)": a.astype(np.float32),
        "I.cast(I.cast(a, I.index), I.i64)": a.astype(np.int64),
        "I.cast(a, I.u16)": a.astype(np.uint16),
        "I.cast(a, I.bool)": a != 0,
    }
    assert_expressions(table, inputs)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.sampled
def test_floats_round_at_their_own_dtype(dtype):
    a = np.array([1.001, -2.7, np.nan, np.inf, 0, 300.3, 1e-7], dtype)
    b = np.array([0.0007, 3.3, 1, -np.inf, np.nan, 299.1, 0.3], dtype)
    inputs = {"a": a, "b": b}
    texts = ["(a + b) - a", "a * b", "a / b", "-a", "a != b", "a <= b", "a[1] / b[1]"]
    table = like_numpy(texts, inputs) | {
        "a * 0.1": a * dtype(0.1),
        "I.maximum(a, b)": np.maximum(a, b),
        "I.minimum(a, 1)": np.minimum(a, dtype(1)),
        "I.maximum_num(a, b)": np.fmax(a, b),
        "I.minimum_num(a, b)": np.fmin(a, b),
        "I.mask(value=a, valid=0 < a < 2, fill=-I.inf)": np.where(
            (a > 0) & (a < 2), a, dtype(-np.inf)
        ),
        "I.reduce.max(a, axis=0)": dtype(np.nan),
        "I.cast(a[:2], I.i8)": np.int8([1, -2]),
        "I.cast(a, I.bool)": a != 0,
        f"I.cast(a > 0, {dtype_of(a)})": (a > 0).astype(dtype),
        f"I.bitcast(value=a, dtype=I.u{8 * a.itemsize})": a.view(f"u{a.itemsize}"),
        f"I.bitcast(I.bitcast(a[1], I.i{8 * a.itemsize}), {dtype_of(a)})": a[1],
        **{f"I.cast(a, {dtype_of(a.astype(to))})": a.astype(to) for to in FLOATS},
    }
    assert_expressions(table, inputs)


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 2e-6), (np.float64, 1e-13)])
@pytest.mark.sampled
def test_functions_of_floats(dtype, rtol):
    x = np.array([0.01, 0.2, 0.5, 0.77, 0.9], dtype)
    functions = {
        **{
            name: getattr(math, name)
            for name in ("exp", "exp2", "log", "log1p", "sqrt", "sin", "cos")
        },
        **{
            name: getattr(math, name) for name in ("asin", "tanh", "erf", "erfc", "lgamma", "floor")
        },
        "rsqrt": lambda x: x**-0.5,
        "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
        "i0": np.i0,
    }
    table = {}
    for name, function in functions.items():
        values = np.array([function(float(each)) for each in x], dtype)
        table |= {f"I.{name}(value=x)": values, f"I.{name}(x[3])": values[3]}
    table |= {
        "x ** x + 2 ** x": x**x + 2**x,
        "(-x) ** 3": -(x**3),
        "I.fdiv(1, x, approximate=False)": 1 / x,
        "I.exp2(x * I.LOG2E)": np.exp(x),
    }
    assert_expressions(table, {"x": x}, rtol=rtol)


def test_bools_and_literals():
    p, q = np.array([True, True, False, False]), np.array([True, False, True, False])
    table = {
        "p and not q or False": p & ~q,
        "(p ^ q) | (p == q) & p": (p ^ q) | (p == q) & p,
        "1.5 if p else 2": np.where(p, 1.5, 2),
        "I.select(condition=p[0], true_value=1, false_value=2)": np.int64(1),
        "I.reduce.any(p & q, axis=0)": True,
        "I.reduce.all(p, axis=-1)": False,
        "I.reduce.all(p[:0], axis=0)": True,
        "I.reduce.any(p[:0], axis=0)": False,
        "I.reduce.sum(p, axis=0, acc_dtype=I.i32)": np.int32(2),
        "I.cummax(not p, axis=0)": ~p,
        "-7 // 2 + 7 % -2": np.int64(-5),
        "7 / 2 if 1 < 2 else undefined": 3.5,
        "I.cast(-2.9, I.i32)": np.int32(-2),
        "I.cast(300, I.u8)": np.uint8(44),
        "I.cast((N4 - 9) // 2 + (N4 - 9) % 3 + (N4 << 2) + N4 ** 3, I.i64)": np.int64(78),
        "I.sqrt(2.25)": 1.5,
        "(I.record(a=1, b=p) if q else I.record(a=2, b=q)).a": np.where(q, 1, 2),
    }
    assert_expressions(table, {"p": p, "q": q})


def philox(seed, counter):
    words, key = [counter // 4 % 2**32, counter // 4 >> 32, 0, 0], [seed % 2**32, seed >> 32]
    for _ in range(10):
        (high0, low0), (high1, low1) = (
            divmod(0xD2511F53 * words[0], 2**32),
            divmod(0xCD9E8D57 * words[2], 2**32),
        )
        words = [high1 ^ words[1] ^ key[0], low1, high0 ^ words[3] ^ key[1], low0]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return words[counter % 4]


def test_random_numbers_are_philox():
    seed, counters = 0xFEDCBA9876543210, [0, 1, 6, 2**34 + 3, 2**64 - 1]
    bits = np.uint32([philox(seed, counter) for counter in counters])
    table = {
        # The known answer that Random123 publishes for a key and a counter of zeros.
        "I.random.bits(0, I.indices(I.domain(0, 4)))": np.uint32(
            [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
        ),
        "I.random.bits(seed=seed[()], logical_counter=counters)": bits,
        "I.random.uniform(seed[()], 6, dtype=I.f32)": np.float32((bits[2] >> 8) * 2.0**-24),
    }
    assert_expressions(table, {"seed": np.array(seed, np.uint64), "counters": np.uint64(counters)})

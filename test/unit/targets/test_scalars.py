"""Each scalar operation and cast, at every dtype and its extremes."""

import math
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest
from support.kernels import define

import kopt

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
INTEGERS = {
    f"{kind}{n}": np.dtype(f"{kind}{n // 8}").type for kind in "iu" for n in (8, 16, 32, 64)
}
DTYPES = {**FLOATS, **INTEGERS, "index": np.int64, "bool": np.bool_}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:there is no GPU")


def extremes(name):
    dtype = DTYPES[name]
    if name == "bool":
        return np.array([False, True])
    if name in FLOATS:
        info = ml_dtypes.finfo(dtype)
        sizes = [0, info.smallest_subnormal, info.tiny, 0.3, 1, 4.5, 100, info.max, np.inf]
        return np.array([np.nan, *(s * float(x) for x in sizes for s in (1, -1))]).astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [low, low + 1, -7, -2, -1, 0, 1, 2, 3, 7, 100, high // 2 + 1, high - 1, high]
    return np.array([value for value in values if value >= low], dtype)


def pairs(name):
    return [grid.ravel() for grid in np.meshgrid(extremes(name), extremes(name))]


def elementwise(source, expressions, result=None):
    """A kernel that gives one row for each expression of `a` and `b`."""
    rows = "".join(f"\n            out[{n}] = {text}" for n, text in enumerate(expressions))
    return define(f"""
        @intent.kernel
        def kernel(
            x: I.In[I.{source}, ("N",)],
            y: I.In[I.{source}, ("N",)],
            out: I.Out[I.{result or source}, ({len(expressions)}, "N")],
        ):
            a, b = x[:], y[:]{rows}
    """)


def assert_same(actual, expected, what):
    assert actual.dtype == expected.dtype, what
    wide = np.float64 if actual.dtype in FLOATS.values() else actual.dtype
    np.testing.assert_array_equal(actual.astype(wide), expected.astype(wide), what)


TARGETS, TENSTORRENT = ("c", "numpy", "triton"), "tenstorrent{interpret}"


class Runner(NamedTuple):
    target: str

    def __call__(self, kernel, *inputs):
        return kopt.compile(kernel, self.target)(*inputs)


def on_each_target(argument, values):
    """With `tenstorrent` too, which stores no integers and has no f64."""
    cases = [(target, value) for target in (*TARGETS, TENSTORRENT) for value in values]
    cases = [case for case in cases if case != (TENSTORRENT, "f64")]
    return pytest.mark.parametrize(("run", argument), cases, indirect=["run"])


@pytest.fixture(params=TARGETS)
def run(request):
    if request.param == "triton":
        pytest.importorskip("triton")
    return Runner(request.param)


@pytest.mark.parametrize("name", [*INTEGERS, "index"])
@pytest.mark.sampled
def test_integer_operations_wrap_and_never_trap(run, name):
    a, b = pairs(name)
    dtype, everywhere = a.dtype.type, np.ones(len(a), bool)
    is_shift, edge = (b >= 0) & (b < 8 * a.itemsize), np.iinfo(dtype).min or 1 << 8 * a.itemsize - 1
    cases = {
        "a + b": (a + b, everywhere),
        "a * b - a": (a * b - a, everywhere),
        "(a & b) | (a ^ -b)": ((a & b) | (a ^ -b), everywhere),
        "a // b": (a // b, b != 0),
        "a % b": (a % b, b != 0),
        "a << b": (a << b, is_shift),
        "a >> b": (a >> b, is_shift),
        "a ** b": (a ** np.maximum(b, 0), (b >= 0) & (b <= 100)),
        "I.abs(a)": (np.abs(a), everywhere),
        "I.maximum(a, b) - I.minimum(a, b)": (np.maximum(a, b) - np.minimum(a, b), everywhere),
        "I.select(a + b < a * b, a, b)": (np.where(a + b < a * b, a, b), everywhere),
        f"I.select(a + {edge} == b, a, b)": (np.where(a + dtype(edge) == b, a, b), everywhere),
    }
    kernel = elementwise(name, cases)
    for rows in (run(kernel, a, b), kopt.reference.evaluate(kernel, a, b)):
        for row, (text, (expected, is_defined)) in zip(rows, cases.items(), strict=True):
            assert_same(row[is_defined], expected[is_defined], text)


def test_arithmetic_on_a_loop_s_position_wraps_too(run):
    kernel = define("""
        @intent.kernel
        def kernel(out: I.Out[I.index, (3, 4)]):
            for i in range(4):
                out[0, i] = i * 6364136223846793005 + 9223372036854775807
                n = i * 30000
                out[1, i] = n * n * n * n * n
            big = I.cast(30000, I.index)
            out[2] = I.indices(I.domain(0, 4)) + big * big * big
    """)
    i = np.arange(4)
    expected = [i * 6364136223846793005 + 9223372036854775807, (i * 30000) ** 5, i + 30000**3]
    assert_same(run(kernel), np.array(expected), "")


@on_each_target("name", FLOATS)
def test_float_operations_round_once(run, name):
    a, b = pairs(name)
    cases = {
        "a + b": a + b,
        "a - b": a - b,
        "a * b": a * b,
        "a / b": a / b,
        "-I.abs(a)": -np.abs(a),
        "I.floor(a)": np.floor(a),
        "I.sqrt(a)": np.sqrt(a),
        "I.maximum(a, b)": np.maximum(a, b),
        "I.minimum(a, b)": np.minimum(a, b),
        "I.maximum_num(a, b)": np.fmax(a, b),
        "I.minimum_num(a, b)": np.fmin(a, b),
        "I.select((a < b) | (a != a), a, b)": np.where((a < b) | (a != a), a, b),
    }
    for row, text in zip(run(elementwise(name, cases), a, b), cases, strict=True):
        assert_same(row, cases[text], text)


def _at_poles(function):
    def at(x):
        try:
            return function(x)
        except (OverflowError, ValueError):
            return np.inf

    return np.vectorize(at, otypes="d")


FUNCTIONS = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log1p", "sin", "cos", "tanh")},
    **{name: _at_poles(getattr(math, name)) for name in ("erf", "erfc", "lgamma")},
    "asin": np.arcsin,
    "i0": lambda x: np.where(np.isinf(x), np.inf, np.i0(x)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}


@on_each_target("name", FLOATS)
@pytest.mark.sampled
def test_functions_at_the_extremes(run, name):
    refused = ("lgamma", "i0") * (run.target == TENSTORRENT)
    functions = {text: each for text, each in FUNCTIONS.items() if text not in refused}
    x, info = extremes(name), ml_dtypes.finfo(DTYPES[name])
    kernel = elementwise(name, [f"I.{function}(a)" for function in functions])
    for rows in (run(kernel, x, x), kopt.reference.evaluate(kernel, x, x).astype(x.dtype)):
        for row, (text, function) in zip(rows, functions.items(), strict=True):
            expected = function(x.astype(np.float64)).astype(x.dtype).astype(np.float64)
            tolerances = 16 * float(info.eps), float(info.tiny)
            np.testing.assert_allclose(row.astype(np.float64), expected, *tolerances, err_msg=text)


ERRORS = {
    "I.exp(a)": (-103, 88.7, 3),
    "I.exp2(a)": (-149, 127.99, 2),
    "I.exp2(a, approximate=True, flush_to_zero=True)": (-125.99, 127.99, 2),
    "I.log(a)": (1e-30, 1000, 4),
    "I.tanh(a)": (-10, 10, 3),
    "I.erf(a)": (-5, 5, 3),
    "I.sigmoid(a)": (-80, 80, 4),
}
"""A range, and the greatest error there of kopt's own C, in units of the last place."""
NUMPY_ULPS = 4
"""Of NumPy's vectorised functions, which the interpreters call too."""


@on_each_target("expression", ERRORS)
@pytest.mark.sampled
def test_the_error_of_functions_in_f32(run, expression):
    low, high, ulps = ERRORS[expression]
    ulps = ulps if run.target == "c" else NUMPY_ULPS
    if run.target == TENSTORRENT and "approximate" in expression:
        ulps = 128  # It is exp(x ln 2), and that product's rounding grows with x.
    ranges = [np.linspace(low, high, 100_001), np.linspace(max(low, -2), 2, 100_001)]
    x = np.concatenate(ranges, dtype="f")
    (actual,) = run(elementwise("f32", [expression]), x, x)
    exact = FUNCTIONS[expression[2:].partition("(")[0]](x.astype(np.float64))
    assert (abs(actual - exact) / np.spacing(abs(exact).astype(np.float32))).max() <= ulps


@pytest.mark.parametrize("result", DTYPES)
@pytest.mark.sampled
def test_casts_from_every_dtype(run, result):
    parameters = "".join(f'{name}_: I.In[I.{name}, ("N",)], ' for name in DTYPES)
    rows = "; ".join(f"out[{n}] = I.cast({name}_[:], I.{result})" for n, name in enumerate(DTYPES))
    kernel = define(f"""
        @intent.kernel
        def kernel({parameters}out: I.Out[I.{result}, ({len(DTYPES)}, "N")]):
            {rows}
    """)
    inputs = [np.resize(extremes(name), 19) for name in DTYPES]
    for name, x, row in zip(DTYPES, inputs, run(kernel, *inputs), strict=True):
        is_defined = np.ones(len(x), bool)
        if name in FLOATS and row.dtype.kind in "iu":
            info, wide = np.iinfo(row.dtype), x.astype(np.float64)
            is_defined = (np.trunc(wide) >= info.min) & (wide < float(info.max + 1))
        assert_same(row[is_defined], x.astype(row.dtype)[is_defined], name)


@on_each_target("source", ["f32", "f64"])
@pytest.mark.parametrize("half", ["f16", "bf16"])
def test_narrowing_rounds_to_nearest_even(run, source, half):
    """Around the midpoint of each two neighbours, where rounding twice would go wrong."""
    infinity = int(np.array(np.inf, DTYPES[half]).view(np.uint16))
    bits = np.arange(infinity - 1, dtype=np.uint16)
    below, above = (each.view(DTYPES[half]).astype(np.float64) for each in (bits, bits + 1))
    middle = ((below + above) / 2).astype(DTYPES[source])
    x = np.concatenate([np.nextafter(middle, -np.inf), middle, np.nextafter(middle, np.inf)])
    expected = np.concatenate([bits, bits + bits % 2, bits + 1]).view(DTYPES[half])
    kernel = elementwise(source, [f"I.cast(a, I.{half})", f"I.cast(-a, I.{half})"], half)
    assert_same(run(kernel, x, x), np.stack([expected, -expected]), "")


@on_each_target("half", ["f16", "bf16"])
def test_widening_is_exact(run, half):
    x = np.arange(2**16, dtype=np.uint16).view(DTYPES[half])
    (actual,) = run(elementwise(half, ["I.cast(a, I.f32)"], "f32"), x, x)
    assert_same(actual, x.astype(np.float32), "")

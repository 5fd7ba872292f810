"""The `c` target's own elementary functions: their errors, and that their loops are vectorised."""

import platform
import re
from functools import cache
from string import Template

import mpmath
import numpy as np
import pytest
from scipy import special
from support.assembly import assembly, builds, function_in, require
from support.kernels import define

import kopt
from kopt.targets.c import toolchain
from kopt.targets.c.support import support_for

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

DTYPES = {"f32": np.float32, "f64": np.float64}
ULPS = {
    "sin": {"f32": 1, "f64": 2},
    "cos": {"f32": 1, "f64": 2},
    "pow": {"f32": 1, "f64": 1},
    "log1p": {"f32": 2, "f64": 2},
    "asin": {"f32": 2, "f64": 2},
    "erfc": {"f32": 1, "f64": 4},
    "i0": {"f32": 1, "f64": 4},
    "exp": {"f32": 3, "f64": 1},
    "exp2": {"f32": 2.5, "f64": 1},
    "log": {"f32": 1, "f64": 1},
    "tanh": {"f32": 2, "f64": 2},
    "erf": {"f32": 3, "f64": 2},
}
"""The table of docs/reference/numerics.md, which holds with and without FMA."""
IN_F64 = {name: getattr(special if "erf" in name else np, name, None) for name in ULPS}
IN_F64 |= {"pow": np.power, "asin": np.arcsin}
IN_F64["i0"] = lambda x: np.where(
    np.isinf(x), np.inf, special.i0e(x) * np.exp(abs(x) / 2) * np.exp(abs(x) / 2)
)
EXACT = {name: getattr(mpmath, name, None) for name in ULPS}
EXACT |= {"pow": mpmath.power, "exp2": lambda x: mpmath.power(2, x)}
EXACT["i0"] = lambda x: mpmath.besseli(0, x)
NEAR_QUARTER_TURNS = {
    "f32": [float.fromhex("0x1.f37c8ap+95"), float.fromhex("0x1.47d0fep+34"), 252.89821],
    "f64": [6381956970095103 * 2.0**797],
}
"""Floats that lie closest to a multiple of pi / 2."""


def call(name):
    return "a ** b" if name == "pow" else f"I.{name}(a)"


def elementwise(element, expressions):
    """A kernel that gives one result for each expression of `a` and `b`."""
    vector = f'[I.{element}, ("N",)]'
    results = ", ".join(f"out{n}: I.Out{vector}" for n in range(len(expressions)))
    rows = "; ".join(f"out{n}[:] = {text}" for n, text in enumerate(expressions))
    return define(f"""
        @intent.kernel
        def kernel(x: I.In{vector}, y: I.In{vector}, {results}):
            a, b = x[:], y[:]
            {rows}
    """)


@cache
def _compiled(element, _build):
    return kopt.compile(elementwise(element, list(map(call, ULPS))), "c")


@pytest.fixture(
    params=[
        "native",
        pytest.param("clang", marks=pytest.mark.slow),
        pytest.param("unfused", marks=pytest.mark.slow),
    ]
)
def evaluate(request, monkeypatch):
    if request.param == "clang":
        require("clang")
        monkeypatch.setenv("CC", "clang")
    if request.param == "unfused":
        if platform.machine() != "x86_64":
            pytest.skip("needs an x86 processor")
        monkeypatch.setattr(toolchain, "FLAGS", (*toolchain.FLAGS, "-march=x86-64"))

    def run(name, x, y=None):
        kernel = _compiled(f"f{8 * x.itemsize}", request.param)
        return kernel(x, x if y is None else y)[list(ULPS).index(name)]

    return run


@cache
def arguments(name, element):
    dtype, random = DTYPES[element], np.random.default_rng(0)
    info, count = np.finfo(dtype), 20_000 if element == "f32" else 300
    exponents = [(info.minexp - info.nmant, info.maxexp), (-60, 10), (10, info.maxexp)]
    sizes = [np.exp2(random.uniform(*each, count)) for each in exponents]
    sizes += [random.uniform(0, most, count) for most in (1, 3, 28, info.maxexp + 60)]
    sizes += [np.arange(1, 100) * np.pi / 2, 1 - np.exp2(-np.arange(1.0, 54))]
    x = np.concatenate([*sizes, NEAR_QUARTER_TURNS[element]]).astype(dtype)
    if name != "pow":
        return (x * random.choice([-1, 1], len(x)).astype(dtype),)
    x = np.concatenate([x, random.uniform(0.7, 1.42, count)]).astype(dtype)
    return x, (random.uniform(*exponents[0], len(x)) / np.log2(x)).astype(dtype)


@cache
def expected(name, element):
    """The nearest f64, and what that leaves of the exact value in its own last places."""
    inputs = [x.astype(np.float64) for x in arguments(name, element)]
    nearest, rest = IN_F64[name](*inputs), np.zeros(len(inputs[0]))
    with mpmath.workprec(100):
        for i in np.flatnonzero(np.isfinite(nearest) & (element == "f64")):
            if name in ("sin", "cos", "pow", "log", "log1p") or abs(inputs[0][i]) < 2000:
                exact = EXACT[name](*(mpmath.mpf(x[i]) for x in inputs))
                nearest[i] = exact
                rest[i] = (exact - nearest[i]) / np.spacing(abs(nearest[i]))
    return nearest, rest


@pytest.mark.parametrize("element", DTYPES)
@pytest.mark.parametrize("name", ULPS)
def test_errors_over_the_whole_range(evaluate, name, element):
    actual, (nearest, rest) = evaluate(name, *arguments(name, element)), expected(name, element)
    rounded = nearest.astype(actual.dtype)
    is_finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~is_finite], rounded[~is_finite])
    errors = abs((actual - nearest) / np.spacing(abs(rounded)) - rest)
    assert errors[is_finite].max() <= ULPS[name][element]


def assert_same_numbers(actual, wanted):
    np.testing.assert_array_equal(actual, wanted)
    is_number = ~np.isnan(wanted)
    np.testing.assert_array_equal(np.signbit(actual[is_number]), np.signbit(wanted[is_number]))


@pytest.mark.parametrize("dtype", DTYPES.values())
@pytest.mark.parametrize("name", ULPS)
def test_special_values(evaluate, name, dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, 1, info.max, np.inf, np.nan]
    if name == "pow":
        odd = 2.0 ** (info.nmant + 1) - 1
        sizes += [0.5, 1 - info.epsneg, 2, 2.5, 3, 4, odd / 2, odd, odd + 1]
    values = np.array([sign * float(size) for size in sizes for sign in (1, -1)], dtype)
    inputs = [x.ravel() for x in np.meshgrid(*[values] * (2 if name == "pow" else 1))]
    actual = evaluate(name, *inputs)
    wide = IN_F64[name](*(x.astype(np.float64) for x in inputs))
    wanted = wide.astype(dtype)
    is_exact = np.isin(abs(wanted), [0, np.inf]) | np.isnan(wanted) | (abs(wide) == 1)
    assert_same_numbers(actual[is_exact], wanted[is_exact])
    np.testing.assert_array_max_ulp(actual[~is_exact], wanted[~is_exact], 4)


@pytest.mark.parametrize("dtype", DTYPES.values())
def test_powers_that_the_type_holds_are_exact(evaluate, dtype):
    info = np.finfo(dtype)
    whole = [(x, n, x**n) for x in range(-300, 301) for n in range(54)]
    cases = [case for case in whole if abs(case[2]) < 2 ** (info.nmant + 1)]
    cases += [(x * x, y / 2, x**y) for x in range(1, 200) for y in (1, 3)]
    twos = [(2, n, 2.0**n) for n in range(info.minexp - info.nmant, info.maxexp)]
    x, y, wanted = np.array(cases + twos, dtype).T.copy()
    assert_same_numbers(evaluate("pow", x, y), wanted)
    assert_same_numbers(evaluate("exp2", y[len(cases) :]), wanted[len(cases) :])


@pytest.mark.parametrize("element", DTYPES)
def test_a_square_and_an_inverse_round_once(element):
    x = np.random.default_rng(0).standard_normal(1000).astype(DTYPES[element])
    kernel = kopt.compile(elementwise(element, ["(a + b) ** 2.0", "b / a ** -1.0"]), "c")
    square, quotient = kernel(x, x)
    assert_same_numbers(square, (x + x) * (x + x))
    assert_same_numbers(quotient, x / (1 / x))


@pytest.mark.parametrize("element", DTYPES)
@pytest.mark.parametrize("name", ULPS)
def test_a_loop_s_tail_gives_the_same_bits(evaluate, name, element):
    inputs = [x[:: len(x) // 256][:256].copy() for x in arguments(name, element)]
    alone = [evaluate(name, *(x[i : i + 1] for x in inputs)) for i in range(256)]
    assert_same_numbers(np.concatenate(alone), evaluate(name, *inputs))


@pytest.mark.parametrize("element", DTYPES)
def test_no_kernel_calls_libm(element):
    names = (*ULPS, "floor", "sqrt")
    source = kopt.compile(elementwise(element, list(map(call, names))), "c").source
    called = set(re.findall(r"(?:call|jmp)\s+(\w+)", assembly("gcc", "haswell", source)))
    assert "malloc" in called and not {f"{x}{f}" for x in names for f in ("", "f")} & called


LOOPS = [
    *(f"kopt_{name}$TAG(a{', b' * (name == 'pow')})" for name in ULPS),
    "__builtin_floor$LIBM(a) * __builtin_sqrt$LIBM(b)",
    # gcc cannot always mix conditions that vary with those on `c`, which does not.
    *(f"kopt_pow$TAG({pair})" for pair in ("a, c", "c, a", "a, 3", "a, -0.5f", "10, a")),
    "kopt_pow$TAG(kopt_sin$TAG(a) * kopt_cos$TAG(b) + c, d)",
    "a * kopt_pow$TAG(c, d)",
    *(f"a * kopt_{name}$TAG(c)" for name in ULPS if name != "pow"),
    # These let a compiler merge equal conditions, or move a function under one.
    "kopt_pow$TAG(kopt_sin$TAG(a) * kopt_cos$TAG(a) + kopt_cos$TAG(b), 1.7f)",
    "kopt_pow$TAG(2.5f, a) + kopt_erfc$TAG(a) * kopt_tanh$TAG(a) + kopt_asin$TAG(a)",
    "kopt_select_$F(a < b, kopt_sin$TAG(a), kopt_log1p$TAG(kopt_exp$TAG(b)))",
]
LOOP = """
void loop_$N(int64_t n, const $T *x, const $T *y, $T c, $T d, $T *out) {
  KOPT_SIMD for (int64_t i = 0; i < n; i++) {
    const $T a = x[i], b = y[i];
    out[i] = EXPRESSION;
  }
}
"""
SPELLINGS = {
    "f32": {"F": "f32", "T": "float", "TAG": "", "LIBM": "f"},
    "f64": {"F": "f64", "T": "double", "TAG": "_f64", "LIBM": ""},
}


@builds(quick=[("gcc", "haswell"), ("gcc", "skylake-x")])
@pytest.mark.parametrize("element", DTYPES)
def test_loops_are_vectorised_and_call_nothing(compiler, processor, element):
    loops = [Template(LOOP.replace("EXPRESSION", each)) for each in LOOPS]
    source = "".join(loop.substitute(SPELLINGS[element], N=n) for n, loop in enumerate(loops))
    text = assembly(compiler, processor, support_for(source) + source)
    product = r"v(?:mul|fmadd\d+)p[sd]\s.*%[yz]mm|fm(?:ul|la)\s+v\d+\.(?:4s|2d)"
    codes = {each: function_in(text, f"loop_{n}") for n, each in enumerate(LOOPS)}
    assert [each for each, code in codes.items() if not re.search(product, code)] == []
    assert [each for each, code in codes.items() if re.search(r"\t(?:callq?|bl)\s", code)] == []

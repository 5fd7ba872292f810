"""Scalar ops and literals mean what MLIR says, or are refused."""

import numpy as np
import pytest

import kopt

TYPES = {"f32": np.float32, "f64": np.float64}


def elementwise(body, element="f32", result=None):
    """`%r` from an element `%a` and an integer `%n`."""
    x, y = (f"tensor<?x{each}>" for each in (element, result or element))
    return f"""#all = affine_map<(i) -> (i)>
    func.func @f(%x: {x}, %ns: tensor<?xi64>) -> {y} {{
      %first = arith.constant 0 : index
      %size = tensor.dim %x, %first : {x}
      %empty = tensor.empty(%size) : {y}
      %y = linalg.generic {{indexing_maps = [#all, #all, #all], iterator_types = ["parallel"]}}
          ins(%x, %ns : {x}, tensor<?xi64>) outs(%empty : {y}) {{
      ^bb0(%a: {element}, %n: i64, %unused: {result or element}):
        {body}
        linalg.yield %r : {result or element}
      }} -> {y}
      return %y : {y}
    }}"""


@pytest.mark.parametrize("element", TYPES)
@pytest.mark.parametrize("base", [2, 10])
def test_logarithms_are_exact_on_powers_and_close_elsewhere(target, element, base):
    kernel = kopt.compile(elementwise(f"%r = math.log{base} %a : {element}", element))
    info = np.finfo(dtype := TYPES[element])
    exact = np.log2 if base == 2 else np.log10
    least = info.smallest_subnormal if base == 2 else info.tiny
    exponents = np.arange(np.ceil(exact(least)), np.ceil(exact(info.max))).astype(int)
    powers = dtype([2.0 ** int(n) if base == 2 else float(f"1e{n}") for n in exponents])
    assert kernel(powers, exponents).tolist() == exponents.tolist()
    edges = dtype([0, -0.0, -1, np.inf, -np.inf, np.nan, info.max])
    x = np.r_[
        edges, np.nextafter(powers, 0), powers * dtype(0.7), np.linspace(0.3, 12, 999, dtype=dtype)
    ]
    with np.errstate(all="ignore"):
        expected = exact(x.astype(np.longdouble)).astype(float)
    np.testing.assert_allclose(kernel(x, np.zeros(len(x), int)), expected, 2 * info.eps)


@pytest.mark.parametrize("element", TYPES)
def test_an_odd_power_keeps_its_sign_however_large(target, element):
    kernel = kopt.compile(elementwise(f"%r = math.fpowi %a, %n : {element}, i64", element))
    x = TYPES[element]([-1, 1, -2, -0.5, -0.0, 0, -np.inf])
    for n in (0, 3, -3, 2**24 + 1, 2**24 + 2, -(2**53) - 1, 2**63 - 1, -(2**63)):
        with np.errstate(all="ignore"):
            expected = np.copysign(abs(x) ** TYPES[element](n), x if n % 2 else 1)
        assert str(kernel(x, [n] * len(x)).tolist()) == str(expected.tolist())


@pytest.mark.parametrize("form", ["{0}", "[[{0}], [{0}]]"])
@pytest.mark.parametrize(
    ("element", "digits", "value"),
    [
        *[("f32", "0x3FC00000", 1.5), ("f32", "0xFF800000", -np.inf), ("i32", "0x10", 16)],
        *[("f16", "0xC000", -2), ("bf16", "0x3F80", 1), ("f64", "0x1", 5e-324)],
        *[("f16", "0x10000", None), ("f32", "-0x3F800000", None)],
    ],
)
def test_hex_digits_are_a_floats_bits(form, element, digits, value):
    text = f"""func.func @f() -> tensor<2x1x{element}> {{
      %c = arith.constant dense<{form.format(digits)}> : tensor<2x1x{element}>
      return %c : tensor<2x1x{element}>
    }}"""
    if value is None:
        with pytest.raises(kopt.Error, match="not the bits"):
            kopt.compile(text)
    else:
        for each in (text, kopt.compile(text).mlir):
            assert kopt.compile(each, "numpy")().tolist() == [[value]] * 2


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("%r = arith.truncf %a NAME : f32 to f16", "f16"),
        ("%r = arith.truncf %a NAME fastmath<nnan> : f32 to f16", "f16"),
        ("%r = arith.truncf %a {roundingmode = NUMBER : i32} : f32 to f16", "f16"),
        ('%r = "arith.truncf"(%a) <{roundingmode = NUMBER : i32}> : (f32) -> f16', "f16"),
        ('%r = "arith.truncf"(%a) {roundingmode = NUMBER : i32} : (f32) -> f16', "f16"),
        ("%r = arith.mulf %a, %a NAME : f32", "f32"),
        ("%r = math.fma %a, %a, %a {roundingmode = NUMBER : i32} : f32", "f32"),
    ],
)
def test_a_rounding_mode_is_honoured_or_refused(body, result):
    def kernel(number, name):
        spelled = body.replace("NUMBER", str(number)).replace("NAME", name)
        return kopt.compile(elementwise(spelled, result=result), "numpy")

    x = np.float32([1 + 3 * 2**-11])
    expected = np.float16(x) if result == "f16" else x * x + x * ("fma" in body)
    assert kernel(0, "to_nearest_even")(x, [0]) == expected
    for number, name in enumerate(["downward", "upward", "toward_zero", "to_nearest_away"], 1):
        with pytest.raises(kopt.Error, match=rf"^<mlir>:9:\d+: .*not {name}"):
            kernel(number, name)


def test_16_bit_arithmetic_takes_no_rounding_mode():
    with pytest.raises(kopt.Error, match="is done in f32"):
        kopt.compile(elementwise("%r = arith.addf %a, %a to_nearest_even : f16", "f16"))


FUNCTIONS = {
    "trunc": np.trunc,
    "roundeven": np.round,
    "expm1": np.expm1,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "atan": np.arctan,
    "acos": np.arccos,
    "atanh": np.arctanh,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
}


@pytest.mark.parametrize("element", TYPES)
@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.sampled
def test_a_function_that_is_spelled_with_others_is_close(target, element, name):
    info = np.finfo(dtype := TYPES[element])
    edges = [0, 1e-20, 1 - info.epsneg, np.log(info.max) + 0.5, 1e30, np.inf, np.nan]
    x = dtype(np.r_[edges, np.arange(9) / 2, np.geomspace(1e-4, 50, 999)])
    x = np.r_[x, -x]
    kernel = kopt.compile(elementwise(f"%r = math.{name} %a : {element}", element))
    with np.errstate(all="ignore"):
        expected = FUNCTIONS[name](x.astype(np.longdouble)).astype(dtype)
    found = kernel(x, np.zeros(len(x), int))
    np.testing.assert_allclose(found, expected, 6 * info.eps)
    assert np.array_equal(np.signbit(found[expected == 0]), np.signbit(expected[expected == 0]))

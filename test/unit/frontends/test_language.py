"""Every operator and combinator of the einsum language, and its refusals."""

import operator
from functools import reduce

import numpy as np
import pytest
from support import assert_close, assert_computes, in_float64, normal

import kopt
from kopt import Component as i
from kopt import I

COMPARISONS = {
    ">>": np.greater,
    ">=": np.greater_equal,
    "<<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
LOGICAL = {"&&": np.logical_and, "||": np.logical_or, "^^": np.logical_xor}
BINARY = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    ">": np.maximum,
    "<": np.minimum,
    "^": np.power,
    "$": lambda base, x: np.log(x) / np.log(base),
    **COMPARISONS,
    **LOGICAL,
}
UNARY = {
    **dict.fromkeys(["", "+", "*", *LOGICAL], np.positive),
    "-": np.negative,
    "/": np.reciprocal,
    ">": lambda x: np.maximum(x, 0),
    "<": lambda x: np.minimum(x, 0),
    "^": np.exp,
    "$": np.log,
    "!!": lambda x: x == 0,
    **{name: lambda x, compare=compare: compare(x, 0) for name, compare in COMPARISONS.items()},
}
REDUCTIONS = {
    "": lambda x, axis: x.sum(axis),
    "+": lambda x, axis: x.sum(axis),
    "*": lambda x, axis: x.prod(axis),
    ">": lambda x, axis: x.max(axis, initial=-np.inf),
    "<": lambda x, axis: x.min(axis, initial=np.inf),
    "&&": lambda x, axis: x.all(axis),
    "||": lambda x, axis: x.any(axis),
    "^^": lambda x, axis: (x != 0).sum(axis) % 2,
}
SPECIAL = [0, -0.0, 1, -1, 0.5, 2, -2, 3, -2.5, 7.25, np.inf, -np.inf, np.nan]


@pytest.fixture(params=["c", "numpy", "reference"])
def evaluate(request):
    if request.param == "reference":
        return kopt.reference.evaluate
    return lambda program, *inputs: kopt.compile(program, request.param)(*inputs)


def assert_all_compute(evaluate, formulas, *inputs):
    """All expressions are outputs of one program, so that there is only one to build."""
    results = evaluate(reduce(operator.and_, map(i, formulas)), *inputs)
    for (text, formula), result in zip(formulas.items(), results, strict=True):
        try:
            assert_close(result, in_float64(formula, *inputs), rtol=1e-5, atol=0)
        except AssertionError as error:
            raise AssertionError(f"in {text}") from error


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_binary_operators(evaluate, dtype):
    formulas = {f"i{name}j~ij": lambda a, b, f=f: f(a[:, None], b) for name, f in BINARY.items()}
    assert_all_compute(evaluate, formulas, np.array(SPECIAL, dtype), np.array(SPECIAL * 3, dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_unary_operators(evaluate, dtype):
    formulas = {f"{name}i~i": formula for name, formula in UNARY.items()}
    assert_all_compute(evaluate, formulas, np.array(SPECIAL * 3, dtype))


@pytest.mark.parametrize(("output", "axis"), [("i", 1), ("j", 0), (".", None)])
@pytest.mark.sampled
def test_reductions(evaluate, output, axis):
    formulas = {f"{name}ij~{output}": lambda x, f=f: f(x, axis) for name, f in REDUCTIONS.items()}
    x = np.random.default_rng(0).choice(np.float32([1, -1]), (9, 150))
    x[4, 4:9] = 2, 0.5, -4, 0.25, 8
    assert_all_compute(evaluate, formulas, x)
    x[0], x[1, 1:], x[2, 77], x[:, 3] = 0, 0, 0, 0
    assert_all_compute(evaluate, formulas, x)
    x[5, 0], x[6, 70], x[7, -1], x[8, 20] = np.nan, np.nan, np.nan, np.inf
    for inputs in (x, x[:0], x[:, :0]):
        assert_all_compute(evaluate, formulas, inputs)


def test_exp_and_log_are_accurate_over_their_whole_range(target):
    x = np.linspace(-110, 95, 20001, dtype=np.float32)
    with np.errstate(over="ignore"):
        expected = in_float64(np.exp, x).astype(np.float32)
    assert_close(i("^i~i").exec_numpy(x), expected, rtol=4e-7, atol=3e-45)
    x = np.float32([*np.geomspace(1e-45, 3e38, 20001), *np.linspace(0.99, 1.01, 1001)])
    assert_close(i("$i~i").exec_numpy(x), in_float64(np.log, x), rtol=4e-7, atol=0)


@pytest.mark.parametrize(
    ("text", "shapes", "formula"),
    [
        ("ijk~kij", [(3, 9, 17)], lambda x: x.transpose(2, 0, 1)),
        ("+ijk~ki", [(3, 9, 17)], lambda x: x.sum(1).T),
        ("ij-ji~ij", [(9, 17), (17, 9)], lambda a, b: a - b.T),
        (" . * ij ~ ji ", [(), (9, 17)], lambda a, b: a * b.T),
        ("./.~.", [(), ()], np.divide),
    ],
)
def test_indices(evaluate, text, shapes, formula):
    assert_computes(lambda *inputs: evaluate(i(text), *inputs), formula, *normal(*shapes))


MINUS, NEGATE = i("i-i~i"), i("-i~i")
WIRINGS = {
    "chain": (MINUS >> NEGATE, 2, lambda a, b: b - a),
    "chain_unfed": (NEGATE >> MINUS, 2, lambda a, b: -a - b),
    "chain_unused": ((I | I | I) >> MINUS, 3, lambda a, b, c: (c, a - b)),
    "compose_unfed": (MINUS << NEGATE, 2, lambda a, b: -a - b),
    "compose_unused": (MINUS << (I | I | I), 3, lambda a, b, c: (a - b, c)),
    "fanout": (NEGATE & MINUS, 2, lambda a, b: (-a, a - b)),
    "pair": (NEGATE | MINUS, 3, lambda a, b, c: (-a, b - c)),
    "swap": (~(I | I | I), 3, lambda a, b, c: (b, a, c)),
    "swap_of_one": (~MINUS, 2, lambda a, b: a - b),
    "swapped_inputs": (~(I | I) >> MINUS, 2, lambda a, b: b - a),
    "repeated_output": (NEGATE >> (I & I), 1, lambda a: (-a, -a)),
    "methods": (
        NEGATE.fanout("^i~i").swap().chain("i-i~i").pair("-i~i").compose("-i~i"),
        2,
        lambda a, b: (np.exp(-a) - a, -b),
    ),
}


@pytest.mark.parametrize("name", WIRINGS)
def test_combinators(evaluate, name):
    program, arity, formula = WIRINGS[name]
    assert_computes(lambda *inputs: evaluate(program, *inputs), formula, *normal(*[(5,)] * arity))


@pytest.mark.parametrize("shape", [(), (3,), (2, 3, 4)])
def test_identity_copies_any_rank(target, shape):
    (x,) = normal(shape)
    result = kopt.compile(I)(x)
    assert_close(result, x, 0, 0)
    assert not np.shares_memory(result, x)


def assert_points_at(error, marked):
    """`marked` is the user's text with an @ before the character that is at fault."""
    *_, line, caret = str(error.value).splitlines()
    assert line == "  " + marked.replace("@", "")
    assert caret == "  " + " " * marked.index("@") + "^"


@pytest.mark.parametrize(
    "marked",
    [
        "@",
        "ij+ij@",
        "+@IJ~I",
        "i @j~i",
        "+ij~i | j:4@",
        "+ij~i | j:4,@j:2 |",
        "+ij~i || i0j@0",
        "+ij~i || i!j@!",
        "+ij~i || ij@2",
    ],
)
def test_refused_at_construction(marked):
    with pytest.raises(kopt.Error) as error:
        i(marked.replace("@", ""))
    assert_points_at(error, marked)


@pytest.mark.parametrize(
    ("producer", "marked"),
    [
        (None, "i@k*kj~ij"),
        (None, "@-ij~i"),
        (None, "i@!!i~i"),
        (None, "i~i@j"),
        (None, "i@i~i"),
        (None, "+ij~i | @k:4 |"),
        (None, "+ij~i | j:@0 |"),
        (None, "+ij~i || ij@k"),
        (None, "+ij~i || ij@i"),
        (None, "+ij~i | i:4 | @ij"),
        (None, "+ij~i || i@i'j"),
        (None, "+ij~i || @!ij"),
        (None, "-i~i || i@!"),
        (None, "+ij~i || i@0j"),
        ("-i~i", "-i~i || i@1"),
        ("+ij~i", "-@ij~ij"),
        ("-i~i | i:4 |", "-i~i | i:8 | i@0i'"),
        ("-ij~ij || ij", "-ij~ij || ji@0"),
    ],
)
def test_refused_at_first_use(producer, marked):
    program = (i(producer) if producer else I) >> marked.replace("@", "")
    with pytest.raises(kopt.Error) as error:
        program._code()
    assert_points_at(error, marked)


@pytest.mark.parametrize(
    ("marked", "shapes", "cause"),
    [
        ("ik*@kj~ijk", [(4, 5), (6, 3)], "'k' has size 5 .* but 6"),
        ("ij+@ij~ij", [(1, 7), (5, 7)], "'i' has size 1 .* but 5"),
        ("+@ij~i", [(4,)], r"expected rank 2, but input 0 has shape \(4,\)"),
        ("i+@i~i", [(4,)], "takes 2 inputs, got 1"),
        ("-@i~i", [(4,), (4,)], "takes 1 input, got 2"),
        ("-@i~i", [], "takes 1 input, got 0"),
    ],
)
def test_a_bad_call_is_refused_before_anything_is_built(target, cache, marked, shapes, cause):
    program = i(marked.replace("@", ""))
    for call in (kopt.compile(program), program.exec_numpy, program.output_shapes):
        with pytest.raises(kopt.Error, match=cause) as error:
            call(*normal(*shapes))
        assert_points_at(error, marked)
    assert not cache.exists()

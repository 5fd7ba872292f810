"""Random `graph` IR with every scalar op, each on values for which its result is defined.

What jumps, such as a floor or a comparison, gets numbers that no target rounds.
"""

import math
import operator

import numpy as np

from fuzz.arrays import random_sizes
from fuzz.graphs import Graph
from fuzz.movement import MOVES

_INTEGERS = ("i32", "i64", "i8", "i16")
_RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")


def _of_math(name):
    return np.vectorize(getattr(math, name), otypes="d")


def _positive(x):
    return x * x + 0.5


def _within_one(x):
    return x.apply("tanh") * 0.875


_SMOOTH = {
    "math.absf": (np.abs, None),
    "math.tanh": (np.tanh, None),
    "math.erf": (_of_math("erf"), None),
    "math.sin": (np.sin, None),
    "math.cos": (np.cos, None),
    "arith.negf": (np.negative, None),
    "math.exp": (np.exp, _within_one),
    "math.exp2": (np.exp2, _within_one),
    "math.asin": (np.arcsin, _within_one),
    "math.log1p": (np.log1p, _within_one),
    "math.log": (np.log, _positive),
    "math.sqrt": (np.sqrt, _positive),
    "graph.special erfc": (_of_math("erfc"), _within_one),
    "graph.special i0": (np.i0, _within_one),
    "graph.special lgamma": (_of_math("lgamma"), lambda x: _within_one(x) + 4),
}
"""Each in NumPy, and what brings any value into its domain."""
_OF_TWO = {
    "arith.addf": (np.add, None),
    "arith.subf": (np.subtract, None),
    "arith.mulf": (np.multiply, None),
    "arith.divf": (np.divide, _positive),
    "arith.maximumf": (np.maximum, None),
    "arith.minimumf": (np.minimum, None),
    "arith.maxnumf": (np.fmax, None),
    "arith.minnumf": (np.fmin, None),
    "math.powf": (np.power, lambda x: _positive(_within_one(x))),
}


def _unsigned(x):
    return x.astype(f"u{x.dtype.itemsize}")


def _on_unsigned(function):
    return lambda a, b: function(_unsigned(a), _unsigned(b)).astype(a.dtype)


def _count(x):
    return x.binary("and", 7)


def _divisor(x):
    """Neither 0 nor -1."""
    return x.binary("or", 2).binary("and", -2)


_WHOLE = {
    "arith.addi": (np.add, None),
    "arith.subi": (np.subtract, None),
    "arith.muli": (np.multiply, None),
    "arith.andi": (np.bitwise_and, None),
    "arith.ori": (np.bitwise_or, None),
    "arith.xori": (np.bitwise_xor, None),
    "arith.maxsi": (np.maximum, None),
    "arith.minsi": (np.minimum, None),
    "arith.maxui": (_on_unsigned(np.maximum), None),
    "arith.minui": (_on_unsigned(np.minimum), None),
    "arith.floordivsi": (np.floor_divide, _divisor),
    "arith.divui": (_on_unsigned(np.floor_divide), _divisor),
    "arith.shli": (np.left_shift, _count),
    "arith.shrsi": (np.right_shift, _count),
    "arith.shrui": (_on_unsigned(np.right_shift), _count),
    "math.ipowi": (np.power, _count),
}
"""Only the right operand has a domain."""


def _drawn(graph, table):
    op = graph.rng.choice([*table])
    function, fitted = table[op]
    return op, function, fitted or (lambda x: x)


def _beside(x, element=None, contents=None):
    """An input with some of its axes."""
    graph, axes = x.graph, [axis for axis in x.axes if not axis.is_bound]
    some = graph.rng.sample(axes, graph.rng.randint(0, len(axes)))
    return graph.input(some, element or x.element, contents if some else None)


def _converted(x, op, element, function, bound=np.inf):
    text = f"arith.{op} {{0}} : {{T}} to {element}"
    return x.graph.map(text, function, [x], element, bound)


def _bits(element):
    return int(element[1:])


def _resized(x):
    element = x.graph.rng.choice([each for each in _INTEGERS if each != x.element])
    dtype = f"i{_bits(element) // 8}"
    if _bits(element) < _bits(x.element):
        return _converted(x, "trunci", element, lambda a: a.astype(dtype))
    if x.graph.rng.random() < 0.5:
        return _converted(x, "extsi", element, lambda a: a.astype(dtype))
    return _converted(x, "extui", element, lambda a: _unsigned(a).astype(dtype))


def _combined(x):
    op, function, fitted = _drawn(x.graph, _WHOLE)
    other = fitted(_beside(x, contents="wide"))
    return x.graph.map(f"{op} {{0}}, {{1}} : {{T}}", function, [x, other])


def _as_float(x, element, is_signed=True):
    """Of its lowest bits, which every float holds."""
    low = x.binary("and", 127)
    op, low = ("sitofp", low - 64) if is_signed else ("uitofp", low)
    return _converted(low, op, element, lambda a: a.astype(float), 128)


def _through_floats(x):
    graph, rng, dtype = x.graph, x.graph.rng, f"i{_bits(x.element) // 8}"
    element, is_signed = rng.choice(("f32", "f64")), rng.random() < 0.5
    y, size = _as_float(x, element, is_signed), _bits(element) // 8
    quarter = graph.map("arith.mulf {0}, {1} : {T}", np.multiply, [y, 0.25], bound=128)
    kind = rng.randrange(4)
    if kind == 0:
        quarter = graph.map("math.floor {0} : {T}", np.floor, [quarter], bound=128)
    elif kind == 1:
        half = _converted(quarter, "truncf", "f16", np.asarray, 128)
        quarter = _converted(half, "extf", element, np.asarray, 128)
    elif kind == 2:
        bits = f"i{8 * size}"
        return _converted(y, "bitcast", bits, lambda a: a.astype(f"f{size}").view(f"i{size}"))
    op = "fptosi" if is_signed else "fptoui"
    return _converted(quarter, op, x.element, lambda a: a.astype(dtype))


def _integer_test(x):
    relation = x.graph.rng.choice(_RELATIONS)
    sign = "" if relation in ("eq", "ne") else x.graph.rng.choice("su")
    read = _unsigned if sign == "u" else np.asarray
    return x.graph.map(
        f"arith.cmpi {sign}{relation}, {{0}}, {{1}} : {{T}}",
        lambda a, b: getattr(operator, relation)(read(a), read(b)),
        [x, _beside(x)],
        "i1",
    )


def _float_test(x):
    """Of small whole numbers, and NaN in place of one."""
    graph, rng = x.graph, x.graph.rng
    a, b = (_as_float(y.binary("and", 3), graph.element) for y in (x, _beside(x)))
    a = graph.map("arith.divf {0}, {1} : {T}", np.divide, [(a + 64) * b, a + 64], bound=128)
    b = rng.choice((b, b + 1, b - 1))
    relation, order = rng.choice((*_RELATIONS, None)), rng.choice("ou")

    def compare(a, b):
        holds = getattr(operator, relation)(a, b) if relation else order == "o"
        return np.where(np.isnan(a), order == "u", holds)

    predicate = order + relation if relation else {"o": "ord", "u": "uno"}[order]
    return graph.map(f"arith.cmpf {predicate}, {{0}}, {{1}} : {{T}}", compare, [a, b], "i1")


def _chosen(x):
    return x.graph.rng.choice((_integer_test, _float_test))(x).where(x, _beside(x))


def _smooth(x):
    op, function, fitted = _drawn(x.graph, _SMOOTH)
    return x.graph.map(f"{op} {{0}}" + " : {T}" * ("special" not in op), function, [fitted(x)])


def _of_two(x):
    op, function, fitted = _drawn(x.graph, _OF_TWO)
    operands = x.graph.rng.sample([fitted(x), fitted(_beside(x))], 2)
    return x.graph.map(f"{op} {{0}}, {{1}} : {{T}}", function, operands)


def case(rng, room):
    """A chain of integer ops joins one of floats, which is moved or reduced."""
    graph = Graph(rng)
    sizes = random_sizes(rng, list(range(rng.choice((1, 2, 2, 3)))), room // 8, may_be_long=False)
    axes = [graph.axis(n) for n in sizes.values()]
    whole, x = graph.input(axes, rng.choice(_INTEGERS), "wide"), graph.input(axes)
    for _ in range(rng.randint(0, 4)):
        whole = rng.choice((_combined, _combined, _resized, _through_floats, _chosen))(whole)
    for _ in range(rng.randint(1, 4)):
        x = rng.choice((_smooth, _smooth, _of_two))(x)
    x = x * _as_float(whole, graph.element)
    if rng.random() > 0.7:
        x = rng.choice(MOVES)(x, rng.choice(axes))
    elif rng.random() > 0.5:
        x = x.reduce(rng.choice(("add", "max", "min")), [rng.choice(axes)])
    graph.output(x)
    graph.output(whole)
    return graph.case()

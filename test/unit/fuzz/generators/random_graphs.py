"""Random `graph` IR: movement, formulas over pairs with several results, and streams."""

from math import prod

import numpy as np

from fuzz.arrays import random_sizes
from fuzz.graphs import Graph
from fuzz.movement import MOVES, gathered

_LARGE = (200_000, 5000, 200_000, 3_000_001)


def _long_axes(graph, count, room):
    """The passes are told that most of them are far longer."""
    rng = graph.rng
    sizes = random_sizes(rng, list(range(count)), room, may_be_long=False).values()
    return [graph.axis(n, rng.choice(_LARGE) if rng.random() < 0.85 else n) for n in sizes]


def _smooth(x):
    forms = (
        lambda: x.binary("max", 0),
        lambda: x * 3 + 1,
        lambda: x.apply("tanh"),
        lambda: (-x.apply("absf")).apply("exp"),
        lambda: x * x,
        lambda: 1 / (x * x + 1),
    )
    return x.graph.rng.choice(forms)()


def _moved(x, room):
    rng = x.graph.rng
    is_small = x.axes and len(x.axes) < 5 and prod(max(1, len(each)) for each in x.axes) <= room
    return rng.choice(MOVES)(x, rng.choice(x.axes)) if is_small else _smooth(x)


def _given(graph, axes, *arguments, **options):
    """An input with those of these axes that an argument can have."""
    return graph.input(
        [each for each in dict.fromkeys(axes) if not each.is_bound], *arguments, **options
    )


def _coordinates(graph, axis):
    """In 32 or 8 bits they may wrap."""
    rng, at = graph.rng, graph.iota(axis)
    forms = (
        lambda x: x,
        lambda x: x + rng.choice((1, -17, 64)),
        lambda x: x / rng.choice((16, 3, 64)),
        lambda x: x * -2 + 100,
        lambda x: x + (2**31 - rng.choice((5, 70))),
        lambda x: x * 2**25,
    )
    return rng.choice(forms)(at.cast("i32"))


def _mask(graph, i, j, depth=1):
    rng = graph.rng
    if depth and rng.random() > 0.7:
        return _mask(graph, i, j, 0).binary(rng.choice(("and", "or", "xor")), _mask(graph, i, j, 0))
    relation = rng.choice(("le", "lt", "gt", "ge", "eq", "ne"))

    def data(axis, element="i32"):
        return _given(graph, [axis], element, "rising" if not axis.is_bound else "whole")

    forms = (
        lambda: graph.iota(j).compare(relation, graph.iota(i)),
        lambda: _coordinates(graph, j).compare(relation, _coordinates(graph, i)),
        lambda: (_coordinates(graph, j) - _coordinates(graph, i)).compare(relation, 20),
        lambda: data(i).compare(rng.choice(("eq", relation)), data(j)),
        lambda: (data(i, "i8") * 50).compare(relation, data(j, "i8") * 50),
        lambda: graph.iota(j).compare(
            "lt", _given(graph, [i][: rng.randrange(2)], "index", below=len(j) + 1)
        ),
        lambda: (
            (data(i, graph.element) - data(j, graph.element)).apply("absf").compare(relation, 1)
        ),
        lambda: _given(graph, [i, j], "i1", "flags"),
        lambda: _given(graph, [j], "i1", "flags").binary("xor", True),
    )
    return rng.choice(forms)()


def _masked(x, fill):
    if not x.axes:
        return x
    rng = x.graph.rng
    mask = _mask(x.graph, rng.choice(x.axes), rng.choice(x.axes))
    if fill == 0 and rng.random() > 0.7:
        return x * mask.cast(x.element)
    return mask.where(x, fill) if rng.random() < 0.7 else mask.where(fill, x)


def _beside(x, axes):
    """A factor with these axes, and perhaps a short one of its own."""
    graph = x.graph
    own = [graph.axis(graph.rng.choice((2, 1, 5, 16, 17)))] * (graph.rng.random() > 0.4)
    return _given(graph, [*axes, *own])


def _weighted(weights, axes):
    y = _beside(weights, axes)
    if weights.graph.rng.random() < 0.5:
        return weights.contract(y, axes)
    return (weights * y).reduce("add", axes)


def _exponentials(x, axes, is_masked=False):
    graph, rng = x.graph, x.graph.rng
    peak, rest = x.reduce("max", axes), x.without(axes)

    def temperature():
        t = _given(graph, rest[: rng.randrange(2)])
        return t * t + 0.5

    def by_temperature(t):
        return (
            ((x - peak) / t).apply("exp") if rng.random() < 0.5 else ((x - peak) * t).apply("exp")
        )

    weights = rng.choice(
        (
            lambda: (x - peak).apply("exp"),
            lambda: ((x - peak) * 0.25).apply("exp2"),
            lambda: (-(peak - x)).apply("exp"),
            lambda: (x * 0.5 - peak * 0.5).apply("exp"),
            lambda: (x.reduce("min", axes) - x).apply("exp"),
            lambda: (x - peak.binary("max", -1e30)).apply("exp"),
            lambda: (x - x.binary("maxnum", -np.inf).reduce("max", axes)).apply("exp"),
            lambda: (x - (peak + _given(graph, rest))).apply("exp"),
            lambda: (x - ((x - peak).apply("exp").reduce("add", axes).apply("log") + peak)).apply(
                "exp"
            ),
            lambda: by_temperature(temperature()),
        )
    )()
    total = weights.reduce("add", axes)

    def across_rows():
        result = _weighted(weights / total, rest[:1] or axes)
        graph.hiding += [result.name] * (is_masked and bool(rest))
        return result

    return rng.choice(
        (
            lambda: [total.apply("log") + peak],
            lambda: [_weighted(weights, axes) / total],
            lambda: [_weighted(weights / total, axes), peak],
            lambda: [_weighted(weights * (1 / total), axes), total],
            lambda: [(weights * weights).reduce("add", axes) / total],
            lambda: [across_rows()],
            lambda: [(weights / total).reduce("max", axes)],
            lambda: [_given(graph, axes, "i1", "flags").where(weights, 0).reduce("add", axes)],
        )
    )()


def _shares(x, axes):
    weights = x.graph.rng.choice((lambda: x * x + 1, lambda: x.apply("absf") + 0.5))()
    total = weights.reduce("add", axes)
    shares = weights / total if x.graph.rng.random() < 0.5 else weights * (1 / total)
    return [_weighted(shares, axes)]


def _moments(x, axes):
    graph, rng = x.graph, x.graph.rng
    x = x + 1000 if rng.random() > 0.7 else x
    mean = x.reduce("add", axes)
    for axis in axes:
        mean /= graph.length(axis).cast(x.element).binary("max", 1)
    gaps = rng.choice(
        (lambda: x - mean, lambda: mean - x, lambda: x - (mean + 1), lambda: x + -mean)
    )()
    return rng.choice(
        (
            lambda: [(gaps * gaps).reduce("add", axes), mean],
            lambda: [gaps.contract(gaps, axes)],
            lambda: [gaps.reduce("add", axes), (gaps * gaps).reduce("add", axes)],
            lambda: [mean, (x * x).reduce("add", axes), x.reduce("max", axes)],
            lambda: [_weighted(gaps, axes)],
        )
    )()


def _extremes(x, axes):
    graph, rng = x.graph, x.graph.rng
    best = x.reduce(monoid := rng.choice(("min", "max")), axes)
    is_best = x.compare("eq", best) if rng.random() < 0.5 else best.compare("eq", x)
    if not x.is_exact:  # Rounding decides which is the best, but one is.
        return [is_best.where(x, np.inf if monoid == "min" else -np.inf).reduce(monoid, axes)]
    at = graph.iota(axes[0]).cast(rng.choice(("i32", "index")))
    return rng.choice(
        (
            lambda: [is_best.where(at, 2**30).reduce("min", axes), best],
            lambda: [is_best.binary("or", x.compare("ne", x)).where(at, -1).reduce("max", axes)],
            lambda: [is_best.cast("i32").reduce("add", axes)],
            lambda: [_weighted(is_best.cast(x.element), axes)],
            lambda: [is_best.where(2, x).reduce("max" if monoid == "min" else "min", axes)],
            lambda: [x.compare("ne", best).where(0, _given(graph, axes) * x).reduce("add", axes)],
        )
    )()


def _plain(x, axes):
    rng = x.graph.rng
    return [
        _weighted(x, axes)
        if rng.random() < 0.5
        else x.reduce(rng.choice(("add", "max", "min")), axes)
    ]


_STREAMED = (_exponentials, _exponentials, _shares, _moments, _extremes)


def _some_axes(x):
    rng = x.graph.rng
    return rng.sample(x.axes, min(len(x.axes), rng.choice((1, 1, 1, 2))))


def movement(rng, room):
    """Of inputs, of computed values, and of memory that is overwritten on the way."""
    graph = Graph(rng)
    axes = _long_axes(graph, rng.choice((2, 1, 2, 3)), room // 8)
    memory = graph.input(axes, mark="kopt.inout") if graph.is_procedure else None
    values = [graph.load(memory) if memory else graph.input(axes)]
    for _ in range(rng.randint(1, 5)):
        x, choice = values[-1] if rng.random() < 0.8 else rng.choice(values), rng.random()
        if choice < 0.6 or not x.axes:
            values.append(_moved(x, room // 4))
        elif choice < 0.75:
            values.append(_smooth(x))
        elif choice < 0.85:
            values += _plain(x, _some_axes(x)[:1]) if all(map(len, x.axes)) else [-x]
        elif memory:
            graph.store(_smooth([y for y in values if set(y.axes) == set(axes)][-1]), memory)
            values.insert(rng.randrange(len(values) + 1), graph.load(memory))
        else:
            values.append(x + rng.choice([y for y in values if set(y.axes) <= set(x.axes)]))
    for value in [values[-1], *rng.sample(values, rng.randrange(2))]:
        graph.output(value)
    return graph.case()


def _scores(graph, i, j):
    rng = graph.rng
    contents, d = rng.choice((None, "whole")), graph.axis(rng.choice((3, 1, 2, 8, 9, 16, 33)))
    x, y = (graph.input([axis, d], contents=contents) for axis in (i, j))
    if i.extent == j.extent and rng.random() > 0.5:
        y = x.renamed(i, j)
    elif rng.random() > 0.8:
        x, y = (gathered(x, i), y) if rng.random() < 0.5 else (x, gathered(y, j))
    forms = (
        lambda: x.contract(y, [d]),
        lambda: (x * y).reduce("add", [d]),
        lambda: ((gaps := x - y) * gaps).reduce("add", [d]),
        lambda: (x - y).apply("absf").reduce("max", [d]),
        lambda: x.reduce("add", [d]) - y.reduce("max", [d]),
        lambda: graph.input([i, j], contents=contents),
    )
    return rng.choice(forms)()


def pairs(rng, room):
    """One tensor of pairs, which is stored, reduced along either axis, or all of those."""
    graph = Graph(rng)
    i, j = _long_axes(graph, 2, room // 2)
    if rng.random() > 0.7:
        j = graph.twin(i := min(i, j, key=len))
    x = _scores(graph, i, j)
    for _ in range(rng.choice((0, 1, 1, 2, 3))):
        x = rng.choice((_smooth, lambda x: _masked(x, 0), lambda x: _moved(x, room)))(x)
    for _ in range(rng.choice((1, 2, 2, 3))):
        own = rng.choice((lambda x: x, _smooth, lambda x: _masked(x, 0)))(x)
        if not own.axes or rng.random() > 0.85:
            results = [own]
        elif rng.random() > 0.8:
            results = _exponentials(_masked(own, -np.inf), _some_axes(own)[:1], is_masked=True)
        else:
            results = rng.choice((_plain,) * 5 + _STREAMED)(own, _some_axes(own))
        for result in results:
            graph.output(result)
    return graph.case()


def streams(rng, room):
    """Reductions that need others' results, of values with ties, infinities and NaN."""
    graph = Graph(rng)
    axes = _long_axes(graph, rng.choice((2, 1, 2, 3)), room)
    contents = rng.choice((None, "whole", "wide", "hiding", "nan", "infinite"))
    x = graph.input(axes, contents=contents)
    x, reduced = x * 2 if rng.random() > 0.7 else x, _some_axes(x)
    for _ in range(rng.choice((1, 1, 2))):
        for result in rng.choice(_STREAMED)(x, reduced):
            graph.output(result)
    return graph.case()

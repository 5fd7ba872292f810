"""Each kind of movement along one axis of a value, with random offsets and spellings."""

import numpy as np

from .graphs import arranged, listed


def _in_place_of(x, axis, *new):
    return tuple(each for old in x.axes for each in (new if old == axis else [old]))


def _over(axes):
    return f"over({', '.join(f'{axis}: {axis.extent}' for axis in axes)})" if axes else ""


def _taken(x, axis, positions):
    return lambda array: np.take(array, positions.astype(int), x.axes.index(axis))


def window(x, axis, start, runs):
    """A run is an axis, and its step: a number, or an axis that is so long."""
    graph, axes = x.graph, _in_place_of(x, axis, *(new for new, _ in runs))
    steps = [step if isinstance(step, int) else len(step) for _, step in runs]
    grids = np.ix_(*(np.arange(len(new)) for new, _ in runs))
    positions = np.asarray(start.actual + sum(map(np.multiply, steps, grids)))
    spelled = [step if isinstance(step, int) else step.extent for _, step in runs]
    op = graph.rng.choice(("slice", "slice", "view", "gather", "map"))
    is_prefix = start.typical == 0 and spelled == [1]  # As a map's subscript it is the whole axis.
    op = "gather" if op == "map" and is_prefix else op
    if op in ("slice", "view"):
        cut = start.name + "".join(
            f" +: {new.extent} by {step}" for (new, _), step in zip(runs, spelled, strict=True)
        )
        text = f"graph.{op} {x.name}{listed(cut if each == axis else ':' for each in x.axes)}"
    else:
        terms = [
            f"{'@' * isinstance(step, str)}{step} * {new}"
            for (new, _), step in zip(runs, spelled, strict=True)
        ]
        # A start that is no number depends on the axis's length.
        offset = start.actual - len(axis) * (is_far := start.actual != start.typical)
        subscript = " + ".join([*terms, str(offset), *[f"@{axis.extent}"] * is_far])
        access = x.name + listed(subscript if each == axis else each for each in x.axes)
        text = f"graph.{op} {access} -> {listed(axes)} {_over([new for new, _ in runs])}"
        text += " (%a) { graph.yield %a }" * (op == "map")
    return graph.step(text, _taken(x, axis, positions), [x], axes)


def _fitting(graph, axis, reach, step):
    """An axis of the starts, `step` apart, that have so many positions after them."""
    room = graph.computed("sub", axis.size, reach + 1 - step)
    return graph.derived(room if step == 1 else graph.computed("div", room, step))


def sliced(x, axis):
    graph, rng = x.graph, x.graph.rng
    skipped, step = rng.choice((1, 0, 2, 17)), rng.choice((1, 1, 2, -1, 3, -2))
    new = _fitting(graph, axis, skipped + rng.choice((0, 1)), abs(step))
    start = graph.size(skipped) if step > 0 else graph.computed("sub", axis.size, skipped + 1)
    step = graph.axis(step) if step > 0 and rng.random() > 0.7 else step
    return window(x, axis, start, [(new, step)])


def picked(x, axis):
    graph = x.graph
    start = graph.size(0) if graph.rng.random() < 0.5 else graph.computed("sub", axis.size, 1)
    return window(x, axis, start, []) if len(axis) else x


def differenced(x, axis):
    graph, reach = x.graph, x.graph.rng.choice((1, 2, 5))
    runs = [(_fitting(graph, axis, reach, 1), 1)]
    return window(x, axis, graph.size(reach), runs) - window(x, axis, graph.size(0), runs)


def pooled(x, axis):
    """Or convolved."""
    graph, rng = x.graph, x.graph.rng
    width, stride, gap = rng.choice((2, 3, 1, 4, 9)), rng.choice((1, 2, 3)), rng.choice((1, 1, 2))
    new, taps = _fitting(graph, axis, (width - 1) * gap, stride), graph.axis(width)
    monoid, spelling = rng.choice(("add", "max", "min")), rng.randrange(4)
    if spelling < 2:
        windows = window(x, axis, graph.size(0), [(new, stride), (taps, gap)])
        return (
            windows.contract(graph.input([taps]), [taps])
            if spelling
            else windows.reduce(monoid, [taps])
        )
    take = _taken(x, axis, np.arange(len(new))[:, None] * stride + np.arange(width) * gap)
    subscripts = (f"{stride} * {new} + {gap} * {taps}" if each == axis else each for each in x.axes)
    axes, inner = _in_place_of(x, axis, new), x.axes.index(axis) + 1
    access, results = x.name + listed(subscripts), f"-> {listed(axes)} {_over([new, taps])}"
    if spelling == 2:
        function = {"add": np.sum, "max": np.max, "min": np.min}[monoid]
        text, bound = f"graph.reduce {monoid} {access} {results}", x.bound * width
        return graph.step(text, lambda a: function(take(a), inner), [x], axes, bound=bound)
    weights = graph.input([taps])
    text = f"graph.contract {access}, {weights} {results}"
    return graph.step(text, lambda a, w: np.moveaxis(take(a), inner, -1) @ w, [x, weights], axes)


def _padded_to(x, axis, new, before, fill):
    graph, number = x.graph, x.axes.index(axis)
    axes, offset = _in_place_of(x, axis, new), graph.size(before).name
    at = np.arange(len(new)) - before
    at = np.where((at >= 0) & (at < len(axis)), at, len(axis))

    def compute(array):
        widths = [(0, int(n == number)) for n in range(array.ndim)]
        return np.take(np.pad(array, widths, constant_values=fill), at, number)

    offsets, shape = (offset if each == axis else ":" for each in x.axes), (a.extent for a in axes)
    text = f"graph.pad {x.name}{listed(offsets)} to {listed(shape)} with "
    return graph.step(text + graph.constant(fill, x.element), compute, [x], axes, bound=x.bound + 2)


def padded(x, axis):
    graph, rng = x.graph, x.graph.rng
    before, growth = rng.choice((1, 0, 3, -1, 20)), rng.choice((0, 2, 1, -1, 23))
    new = graph.derived(graph.computed("add", axis.size, growth)) if growth else axis
    return _padded_to(x, axis, new, before, rng.choice((0, 0, 2)))


def joined(x, axis):
    graph, rng, parts, size = x.graph, x.graph.rng, [x], axis.size
    for _ in range(rng.choice((1, 1, 2, 5))):
        part = rng.choice((lambda: sliced(x, axis), lambda: -x, lambda: padded(x, axis)))()
        (own,) = part.without(others := x.without([axis]))
        part = part.transposed(_in_place_of(x, axis, own))
        parts.insert(rng.randrange(len(parts) + 1), part)
        size = graph.computed("add", size, own.size)
    new, number = graph.derived(size), x.axes.index(axis)
    text = f"graph.concat {', '.join(x.name for x in parts)} axis {number} to {new.extent}"
    axes = (*others[:number], new, *others[number:])
    return graph.step(text, lambda *arrays: np.concatenate(arrays, number), parts, axes)


def _reshaped_to(x, axes):
    text = f"graph.reshape {x.name} to {listed(axis.extent for axis in axes)}"
    return x.graph.step(text, lambda array: array.reshape(list(map(len, axes))), [x], axes)


def reshaped(x, axis):
    graph, rng, number = x.graph, x.graph.rng, x.axes.index(axis)
    kind, (before, after) = rng.randrange(4), (x.axes[:number], x.axes[number + 2 :])
    if kind > 1 and (later := x.axes[number + 1 : number + 2]):
        if kind == 2:
            return _reshaped_to(x, (*before, *later, axis, *after))
        if axis.size.typical * later[0].size.typical < 2**40:
            flat = graph.derived(graph.computed("mul", axis.size, later[0].size))
            return _reshaped_to(x, (*before, flat, *after))
    width = graph.axis(rng.choice((2, 4, 1, 3, 16)))
    rows = _fitting(graph, axis, 0, len(width))
    whole = graph.derived(graph.computed("mul", rows.size, width.size))
    x = _padded_to(x, axis, whole, 0, 0)
    return _reshaped_to(x, _in_place_of(x, whole, *rng.sample((rows, width), 2)))


def _table(x, axis, below):
    """Positions along an axis: for each of some new ones, or for each element."""
    graph = x.graph
    new = graph.axis(*graph.rng.choice(((3, 3), (1, 1), (len(axis), axis.size.typical), (37, 37))))
    others = [each for each in x.without([axis]) if not each.is_bound and graph.rng.random() > 0.8]
    return new, graph.input([*others[:1], new], "index", below=below)


def gathered(x, axis):
    graph, rng = x.graph, x.graph.rng
    kind = rng.choice(("checked", "padded", "guarded", "both")) if len(axis) else "padded"
    shift, step = (0, 1) if kind == "checked" else (rng.choice((2, 0)), rng.choice((1, 2, -1)))
    new, table = _table(x, axis, len(axis) + 2 * shift)
    axes, operands, subscript = (
        _in_place_of(x, axis, new),
        [x, table],
        f"{step} * {table} - {shift}",
    )
    if rng.random() > 0.5:
        operands[1] = table * step - shift
        subscript, shift, step = str(operands[1]), 0, 1
    if kind in ("guarded", "both"):
        at = operands[1] * step - shift
        guard = at.compare("ge", 0).binary("and", at.compare("lt", graph.length(axis)))
        operands.append(guard if kind == "guarded" else table.compare("ne", 1))

    def compute(array, positions, guard=None):
        at = np.broadcast_to(
            arranged(positions * step - shift, operands[1].axes, axes), list(map(len, axes))
        )
        is_live = (at >= 0) & (at < len(axis))
        is_live &= True if guard is None else arranged(guard, operands[2].axes, axes)
        wider = np.pad(array, [(0, int(each == axis)) for each in x.axes])
        return np.take_along_axis(wider, np.where(is_live, at, len(axis)), x.axes.index(axis))

    access = x.name + listed(subscript if each == axis else each for each in x.axes)
    text = f"graph.gather {'padded ' * (kind in ('padded', 'both'))}{access}"
    text += "".join(f" if {guard}" for guard in operands[2:])
    return graph.step(f"{text} -> {listed(axes)}", compute, operands, axes, bound=x.bound)


def scattered(x, axis):
    graph, rest = x.graph, x.without([axis])
    if any(each.is_bound for each in x.axes):
        return x
    x = x.transposed((axis, *rest))
    targets = [graph.axis(graph.rng.choice((3, 1, 40))) for _ in range(graph.rng.choice((1, 1, 2)))]
    tables = [graph.input([axis], "index", below=len(each)) for each in targets]
    base = graph.input([*targets, *rest])
    op = graph.rng.choice(("scatter_add", "scatter"))

    def compute(rows, table, *positions):
        table = table.copy()
        for row, *place in zip(rows, *positions, strict=True):
            table[tuple(place)] = row + table[tuple(place)] if op == "scatter_add" else row
        return table

    text = f"graph.{op} {x.name} at {', '.join(t.name for t in tables)} into {base.name}"
    return graph.step(text, compute, [x, base, *tables], base.axes)


def _running(x, axis, monoid, is_exclusive):
    number, most = x.axes.index(axis), np.iinfo(np.int32).max if x.element == "i32" else np.inf
    function, start = {
        "add": (np.add, 0),
        "mul": (np.multiply, 1),
        "max": (np.maximum, -most - 1),
        "min": (np.minimum, most),
    }[monoid]

    def compute(array):
        totals = function.accumulate(np.insert(array, 0, start, number), number, array.dtype)
        return np.delete(totals, -1 if is_exclusive else 0, number)

    text = f"graph.cumulative {monoid} {x.name} axis {number}" + " exclusive" * is_exclusive
    bound = {"add": x.bound * (len(axis) + 1), "mul": np.inf}.get(monoid, x.bound)
    return x.graph.step(text, compute, [x], x.axes, bound=bound)


def accumulated(x, axis):
    graph, rng = x.graph, x.graph.rng
    monoid, is_exclusive = rng.choice(("add", "add", "max", "min", "mul")), rng.random() > 0.6
    if monoid == "mul":  # The product of these stays in range.
        terms = x.apply("tanh") * (1 / (len(axis) + 1)) + 1
    elif rng.random() > 0.8 and not any(each.is_bound for each in x.axes):
        terms = graph.input(x.axes, "i32")
    else:
        terms = x
    totals = _running(terms, axis, monoid, is_exclusive)
    if is_exclusive and monoid in ("max", "min"):  # Later sums would make NaN of the identity.
        totals = totals.binary("min", 99).binary("max", -99)
    return totals if totals.element == x.element else x + totals.cast(x.element)


def ordered(x, axis):
    """Rounding would decide the order, so the keys are whole numbers, with many ties."""
    graph, rng, number = x.graph, x.graph.rng, x.axes.index(axis)
    if x.is_exact:
        keys = x
    elif any(each.is_bound for each in x.axes):
        return x
    else:
        element, contents = rng.choice(
            (*((x.element, each) for each in ("wide", "whole", "nan", "infinite")), ("i32", "wide"))
        )
        keys = graph.input(x.axes, element, contents)
    most, is_descending = rng.choice((None, 1, 3, 20, 0)), rng.random() > 0.5
    new = axis if most is None else graph.derived(graph.computed("min", axis.size, most))
    axes = _in_place_of(x, axis, new)

    def compute(array):
        ranks = np.where(np.isnan(array), 2e9, array.clip(-1e9, 1e9))
        order = np.argsort(-ranks if is_descending else ranks, number, kind="stable")
        return np.take(order, np.arange(len(new)), number)

    text = f"graph.argsort {keys.name} axis {number} first {new.extent}"
    order = graph.step(
        text + " descending" * is_descending, compute, [keys], axes, "index", len(axis)
    )
    if rng.random() < 0.5:
        return order.cast(x.element)
    text = f"graph.gather {x.name}{listed(_in_place_of(x, axis, order))} -> {listed(axes)}"
    return graph.step(
        text, lambda a, at: np.take_along_axis(a, at, number), [x, order], axes, bound=x.bound
    )


MOVES = (
    *(sliced, differenced, padded, picked, pooled, joined, reshaped, gathered),
    *(scattered, accumulated, ordered),
)

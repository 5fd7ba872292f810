"""Random Intent kernels on whole tensors: products, masks, gathers, folds, scans and updates.

One text serves as Intent and as NumPy. There `held` copies a value, and rounds or wraps it.
"""

import textwrap
from math import prod
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from support import as_tuple
from support.kernels import define

import kopt
from fuzz.arrays import DTYPES, HALVES, Array, is_float, random_sizes
from fuzz.cases import Case, random_options
from fuzz.language import in_numpy
from kopt.intent import language

_AXES = "MNK"
_ELEMENTS = ("f64", "f32", "f32", "f32", *HALVES, "i32", "i64", "i8", "u8", "u32")
_MOST_EVALUATED_STEPS = 3000
"""The evaluator takes a scan's elements one by one. Only the targets get a longer one."""
_LONGEST_SQUARE = 1100
"""NumPy takes a scan's axis as one slice, of which a helper may build a square."""

_LONGEST_LOOP = 300
"""Of those that the evaluator runs one iteration at a time."""

_AFFINE = """
@intent.fn
def compose(a, b):
    return a[0] * b[0], a[1] * b[0] + b[1]
"""
_SCORES = """
@intent.fn
def summarize{n}(keys, values, key_at, queries, query_at, cut):
    q, k = query_at[:, None], key_at[None, :]
    seen = {mask}
    s = I.matmul(queries, keys, transpose_rhs=True, acc_dtype=T)
"""
_MASKED_SUM = """\
    total = I.matmul(I.select(seen, s, {fill}), values, acc_dtype=T)
    return I.record(is_seen=I.reduce.any(seen, axis=1), total=total)
@intent.fn
def combine{n}(a, b):
    return I.record(is_seen=a.is_seen | b.is_seen, total=a.total + b.total)
"""
_SOFTMAX = """\
    s = I.select(seen, s, -I.inf)
    peak = I.reduce.max(s, axis=1)
    p = weight{n}(s, peak[:, None])
    total = I.matmul(p, values, acc_dtype=T)
    return I.record(peak=peak, mass=I.reduce.sum(p, axis=1), total=total)
@intent.fn
def weight{n}(score, peak):
    return I.exp(score - I.select(peak == -I.inf, 0.0, peak))
@intent.fn
def combine{n}(a, b):
    peak = I.maximum(a.peak, b.peak)
    u, v = weight{n}(a.peak, peak), weight{n}(b.peak, peak)
    total = a.total * u[:, None] + b.total * v[:, None]
    return I.record(peak=peak, mass=a.mass * u + b.mass * v, total=total)
"""
_LINEAR = """
@intent.fn
def outer_sum(q, k, v, at):
    return I.matmul(k, v, transpose_lhs=True, acc_dtype=T)
@intent.fn
def plus(a, b):
    return a + b
@intent.fn
def attend(q, k, v, at, state):
    s = I.matmul(q, k, transpose_rhs=True, acc_dtype=T)
    s = I.select(at[None, :] <= at[:, None], s, 0)
    return I.matmul(s, v, acc_dtype=T) + I.matmul(q, state, acc_dtype=T)
"""


class _Value(NamedTuple):
    text: str
    axes: str

    def over(self, axes):
        """Transposed, and with new axes, so that it broadcasts to these."""
        order = tuple(self.axes.index(axis) for axis in axes if axis in self.axes)
        text = self.text if list(order) == sorted(order) else f"I.transpose({self.text}, {order})"
        if not self.axes or len(order) == len(axes):
            return text
        return f"{text}[{', '.join(':' if axis in self.axes else 'None' for axis in axes)}]"


def _shape(axes):
    return f"({''.join(f'{axis}, ' for axis in axes)})"


def _positions(axis):
    return _Value(f"I.indices(I.domain(0, {axis}))", axis)


class RandomTensors:
    def __init__(self, rng, room):
        self.rng, self.element = rng, rng.choice(_ELEMENTS)
        self.arithmetic = "f32" if self.element in HALVES else self.element
        self.is_float = is_float(self.element)
        self.loop = rng.choice(("", "", "I.parallel(I.domain(0, B))", "range(B)"))
        batch = rng.choice((1, 2, 3, 3, 0)) if self.loop else 1
        self.sizes = {"B": batch, **random_sizes(rng, _AXES, room // max(1, batch))}
        self.parameters, self.helpers, self.lines, self.values = {}, {}, [], []
        self.unread, self.scanned, self.scan_steps = {}, [], 0
        self._input(self._some(least=1))
        steps = [self._unary, self._binary, self._reduce, self._product, self._mask, self._gather]
        steps += [self._cumulate, *[self._scan, self._fold] * 2, self._region_scan]
        steps += [self._repeat, self._branch, self._update, self._prefix, self._scatter]
        steps += [self._tally, self._reshape, *[self._softmax] * self.is_float]
        for _ in range(rng.randint(1, 3)):
            rng.choice(steps)()
        for value in list(self.unread) or self.values[-1:]:
            self._store(self._parameter("Out", value.axes), value)
        self.source = "".join(self.helpers.values()) + self._kernel()

    def _kernel(self):
        declared = "".join(
            f"    {name}: I.{role}[I.{array.element}, {tuple(axes)}],\n"
            for name, (role, axes, array) in self.parameters.items()
        )
        bound = {
            axis: f"{axis} = {name}.shape[{n}]"
            for name, (_, axes, _) in self.parameters.items()
            for n, axis in enumerate(axes)
            if axis != 1
        }
        inner = [f"for b in {self.loop}:", *(f"    {x}" for x in self.lines)] if self.loop else []
        body = textwrap.indent("\n".join([*bound.values(), *(inner or self.lines)]), "    ")
        return f"@intent.kernel\ndef kernel(\n{declared}):\n{body}\n"

    def _parameter(self, role, axes, element=None, below=None):
        """A subscript that selects all of it, or all that one iteration has."""
        is_batched = self.loop and (role != "In" or not self.parameters or self.rng.random() < 0.7)
        name, whole = f"p{len(self.parameters)}", "B" * bool(is_batched) + axes
        shape = [self.sizes[axis] for axis in whole] or [1]
        array = Array.random(self.rng, element or self.element, shape, below)
        self.parameters[name] = role, whole or (1,), array
        return f"{name}[{'b' if is_batched else ':' if axes else 0}]"

    def _let(self, text, axes):
        value = _Value(f"v{len(self.values)}", axes)
        self.lines.append(f"{value.text} = held({text})")
        self.values.append(value)
        self.unread[value] = None
        return value

    def _load(self, memory, axes):
        value = self._let(f"I.cast({memory}, T)", axes)
        del self.unread[value]
        return value

    def _store(self, memory, value):
        self.lines.append(f"{memory} = I.cast({value.text}, I.{self.element})")

    def _input(self, axes):
        return self._load(self._parameter("In", axes), axes)

    def _table(self, axes, below):
        element = self.rng.choice(("index", "i32"))
        return _Value(f"I.cast({self._parameter('In', axes, element, below)}, I.index)", axes)

    def _some(self, least=0):
        return "".join(self.rng.sample(_AXES, self.rng.choice((1, 2, 2, 2, 3, 0)) or least))

    def _take(self, axes=None, least=0):
        """Mostly the latest value that fits. With axes, it has just those, in that order."""
        fitting = [
            x
            for x in reversed(self.values)
            if len(x.axes) >= least and (axes is None or set(x.axes) == set(axes))
        ]
        if not fitting or (axes is not None and self.rng.random() > 0.8):
            return self._input(self._some(least) if axes is None else axes)
        value = fitting[0] if self.rng.random() < 0.8 else self.rng.choice(fitting)
        self.unread.pop(value, None)
        return value if axes is None else _Value(value.over(axes), axes)

    def _along(self):
        """A value, and the number of one of its axes."""
        x = self._take(least=1)
        return x, self.rng.randrange(len(x.axes))

    def _unary(self):
        forms = ["{0} * 3 + 1", "I.abs({0})", "I.maximum({0}, 0)", "-{0}", "{0} * {0}"]
        smooth = ["I.tanh({0})", "I.exp(-I.abs({0}))", "I.sqrt({0} * {0} + 1.0)"]
        whole = ["{0} // 3", "{0} % 5", "{0} >> 1", "{0} ^ 21"]
        x = self._take()
        self._let(
            self.rng.choice(forms + (smooth if self.is_float else whole)).format(x.text), x.axes
        )

    def _binary(self):
        x, y = self._take(), self._take(self._some())
        axes = "".join(dict.fromkeys(x.axes + y.axes))
        form = self.rng.choice(("{} + {}", "{} - {}", "{} * {}", "I.minimum({}, {})"))
        self._let(form.format(x.over(axes), y.over(axes)), axes)

    def _reduce(self):
        x, n = self._along()
        forms = [
            "I.reduce.sum({}, axis={}, acc_dtype=T)",
            "I.maximum(I.reduce.max({}, axis={}), 0)",
        ]
        rest = self._let(self.rng.choice(forms).format(x.text, n), x.axes.replace(x.axes[n], ""))
        if self.rng.random() > 0.6:
            self._let(f"{x.text} - {self._take(rest.axes).over(x.axes)}", x.axes)

    def _softmax(self):
        x, n = self._along()
        rest = x.axes.replace(x.axes[n], "")
        peak = _Value(f"I.reduce.max({x.text}, axis={n})", rest)
        weights = self._let(f"I.exp({x.text} - {peak.over(x.axes)})", x.axes)
        del self.unread[weights]
        total = _Value(f"I.reduce.sum({weights.text}, axis={n})", rest)
        self._let(f"{weights.text} / {total.over(x.axes)}", x.axes)

    def _product(self):
        i, j, k = self.rng.sample(_AXES, 3)
        left, right = self._take(i + k), self._take(k + j)
        self._let(f"I.matmul({left.text}, {right.text}, acc_dtype=T)", i + j)

    def _condition(self, q, k, cut, depth=2):
        """On two tensors of positions, and a number from memory."""
        rng = self.rng
        if depth and rng.random() > 0.6:
            a, b = (self._condition(q, k, cut, depth - 1) for _ in range(2))
            return rng.choice((f"({a}) & ({b})", f"({a}) | ({b})", f"({a}) & (not ({b}))"))
        n = rng.choice((1, 2, 3, 15, 16, 17, 32, 63, 64))
        left = rng.choice(
            (k, k, f"{k} + {n}", f"{k} // {n}", f"{n} - {k}", f"{k} * -2", f"{k} % {n}")
        )
        right = rng.choice((q, q, f"{q} - {n}", f"{q} // {n}", f"{q} + {cut}", cut, str(n)))
        return f"{left} {rng.choice(('<=', '<', '>', '>=', '==', '!='))} {right}"

    def _cut(self, axis):
        return self._table("", self.sizes[axis] + 1).text

    def _mask(self):
        x, n = self._along()
        q, k = (_positions(axis).over(x.axes) for axis in (self.rng.choice(x.axes), x.axes[n]))
        seen = self._condition(q, k, self._cut(x.axes[n]))
        self._let(f"I.select({seen}, {x.text}, {self.rng.choice((0, 0, 2))})", x.axes)

    def _gather(self):
        x, n = self._along()
        old, new = x.axes[n], self.rng.choice([a for a in _AXES if a not in x.axes] + [x.axes[n]])
        axes, kind = x.axes.replace(old, new), self.rng.randrange(3)
        if kind == 0:
            self._let(f"{x.text}[{':, ' * n}{old} - 1 - {_positions(old).text}]", x.axes)
        elif kind == 1 and self.sizes[old]:
            self._let(f"{x.text}[{':, ' * n}{self._table(new, self.sizes[old]).text}]", axes)
        else:
            at = f"({self._table(new, self.sizes[old] + 4).over(axes)} - 2)"
            index = "".join(f"{at if a == new else _positions(a).over(axes)}, " for a in axes)
            self._let(f"I.gather({x.text}, ({index}), ({at} >= 0) & ({at} < {old}), 1)", axes)

    def _scatter(self):
        old, new = self.rng.sample(_AXES, 2)
        if not self.sizes[new]:
            return
        x, at, sums = self._take(old), self._table(old, self.sizes[new]), f"sums{len(self.lines)}"
        self._input(new)
        self.lines.append(f"{sums} = I.buffer(({new},), T)")
        self.lines.append(f"{sums}[:] = {self._take(new).text}")
        self.lines.append(f"I.scatter_reduce({sums}, ({at.text},), {x.text}, I.add)")
        self._let(f"{sums}[:]", new)

    def _tally(self):
        """One element at a time, at a position that a loop finds."""
        old, new = self.rng.sample(_AXES, 2)
        if not self.sizes[new] or self.sizes[old] > _LONGEST_LOOP or "8" in self.element:
            return
        x, at, n = self._take(old), self._table(old, self.sizes[new]), len(self.lines)
        self._input(new)
        start = self._take(new).text
        self.lines += [
            f"sums{n} = I.buffer(({new},), T)",
            f"sums{n}[:] = {start}",
            f"for each{n} in I.parallel(I.domain(0, {old})):",
            f"    at{n} = {at.text}[each{n}]",
            f"    while at{n} > 9:",
            f"        at{n} = at{n} // 2",
            f"    I.atomic.add(sums{n}, (at{n},), {x.text}[each{n}], 'relaxed')",
        ]
        self._let(f"sums{n}[:]", new)

    def _reshape(self):
        x = self._take(least=1)
        axes = "".join(self.rng.sample(x.axes, len(x.axes)))
        self._let(f"I.reshape({x.text}, {_shape(axes)})", axes)

    def _prefix(self):
        """A window whose length the kernel reads."""
        x, n = self._along()
        window = f"{x.text}[{':, ' * n}0 : {self._cut(x.axes[n])}]"
        self._let(f"I.reduce.sum({window}, axis={n}, acc_dtype=T)", x.axes.replace(x.axes[n], ""))

    def _cumulate(self):
        x, n = self._along()
        form = self.rng.choice(("I.cumsum({}, axis={}, acc_dtype=T)", "I.cummax({}, axis={})"))
        self._let(form.format(x.text, n), x.axes)

    def _scan(self):
        x, n = self._along()
        gain, self.helpers["affine"] = self._input(x.axes), _AFFINE
        self.scanned.append(self.sizes[x.axes[n]])
        self.scan_steps += prod(self.sizes[axis] for axis in x.axes)
        flags = f"inclusive={self.rng.random() < 0.7}, reverse={self.rng.random() > 0.7}"
        ends = "(I.cast(1, T), I.cast(0, T))"
        self._let(f"I.scan(({gain.text}, {x.text}), {n}, {ends}, compose, {flags})[1]", x.axes)

    def _fold(self):
        (i, j, d), n = self.rng.sample(_AXES, 3), len(self.lines)
        queries, keys, values = self._take(i + d), self._take(j + d), self._take(j + d)
        is_softmax = self.is_float and self.rng.random() > 0.5
        self.helpers[n] = (_SCORES + (_SOFTMAX if is_softmax else _MASKED_SUM)).format(
            n=n,
            mask=f"({self._condition('q', 'k', 'cut')}) & (q + k >= 0)",
            fill=self.rng.choice((0, 0, 0, 1)),
        )
        start, result = (
            f"is_seen=I.full(({i},), False, I.bool)",
            "I.select({0}.is_seen[:, None], {0}.total, 5)",
        )
        if is_softmax:
            start = f"peak=I.full(({i},), -I.inf, T), mass=I.zeros(({i},), T)"
            result = "{0}.total / I.maximum({0}.mass, 1.0)[:, None]"
        self.lines.append(
            f"fold{n} = I.region_fold(({keys.text}, {values.text}, {_positions(j).text}), 0, "
            f"summarize{n}, combine{n}, I.record({start}, total=I.zeros(({i}, {d}), T)), "
            f"({queries.text}, {_positions(i).text}, {self._cut(j)}))"
        )
        self._let(result.format(f"fold{n}"), i + d)

    def _region_scan(self):
        (t, d, e), name = self.rng.sample(_AXES, 3), f"scan{len(self.lines)}"
        if self.sizes[t] > _LONGEST_SQUARE:
            t, d = d, t
        q, k, v, state = (self._take(axes).text for axes in (t + d, t + d, t + e, d + e))
        self.helpers["linear"] = _LINEAR
        self.lines.append(
            f"{name} = I.region_scan(({q}, {k}, {v}, {_positions(t).text}), 0, outer_sum, plus, "
            f"I.zeros(({d}, {e}), T), {state}, plus, attend)"
        )
        for part in self.rng.choice(((0,), (1,), (0, 1))):
            self._let(f"{name}[{part}]", (t + e, d + e)[part])

    def _repeat(self):
        x = self._take()
        other, carried = self._take(x.axes), self._let(x.text, x.axes).text
        self.lines.append(f"for step in range({self.rng.choice((2, 0, 3))}):")
        self.lines.append(f"    {carried} = held({other.text} - {carried} * 2 + I.cast(step, T))")

    def _branch(self):
        x = self._take()
        other, chosen = self._take(x.axes), self._let(x.text, x.axes).text
        self.lines.append(f"if {self._table('', 2).text} > 0:")
        self.lines.append(f"    {chosen} = held({other.text} * {chosen})")

    def _update(self):
        """The old contents may be used after they are overwritten."""
        x = self._take()
        old = self._load(memory := self._parameter("InOut", x.axes), x.axes)
        self._store(memory, _Value(f"held({old.text} + {x.text})", x.axes))

    def arrays(self, *roles):
        return {name: array for name, (role, _, array) in self.parameters.items() if role in roles}

    def in_numpy(self, rounded):
        functions = in_numpy(rounded)
        dtype = np.float64 if self.is_float else DTYPES[self.element]
        names = {"I": functions, "T": dtype, "held": lambda x: rounded(np.array(x).astype(dtype))}
        names.update(np=np, intent=SimpleNamespace(fn=lambda f: f, kernel=lambda f: f))
        source = self.source.replace("(not ", "np.logical_not(")
        exec(f"from __future__ import annotations\n{source}", names)
        memory = {name: x.exact() for name, x in self.arrays("In", "InOut", "Out").items()}
        names["kernel"](**memory)
        return [memory[name] for name in self.arrays("InOut", "Out")]


def case(rng, room):
    generated = RandomTensors(rng, room)
    source, arrays = generated.source.replace("held(", "("), generated.arrays("In", "InOut", "Out")
    options = random_options(rng, max(generated.sizes.values()))
    if generated.scanned and rng.random() > 0.4:
        # The order in which summaries merge shows only if each worker has several chunks.
        options = {"chunk": max(1, max(generated.scanned) // 30), "form": "parallel"}
    kernel = define(source, T=language.dtype(generated.arithmetic))

    def run(target):
        memory = {name: array.laid_out() for name, array in arrays.items()}
        kopt.compile(kernel, target, **options)(*memory.values())
        return [memory[name] for name in generated.arrays("InOut", "Out")]

    def evaluate():
        inputs = (array.laid_out() for array in generated.arrays("In", "InOut").values())
        chunk = max(5, max(generated.sizes.values()) // 3)
        return as_tuple(kopt.reference.evaluate(kernel, *inputs, chunk=chunk))

    listed = (f"{name} = {array}" for name, array in arrays.items())
    text = "\n".join([f"T = I.{generated.arithmetic}", source, *listed, str(options)])
    is_short = generated.scan_steps <= _MOST_EVALUATED_STEPS
    return Case(text, run, evaluate if is_short else None, generated.in_numpy)

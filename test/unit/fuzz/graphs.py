"""Writes `graph` IR as text, and beside it the same steps in NumPy. Axes match by their names."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
from support import as_tuple

import kopt
from kopt.compiling import lowering
from kopt.dialects.text import parse_module, print_module
from kopt.passes.guards import Call
from kopt.passes.sizes import set_typical_call
from kopt.targets import TARGETS

from .arrays import Array, in_pairs, is_float
from .cases import Case, Refused

_DTYPES = {
    "i1": bool,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "index": np.int64,
}
_EXACT_BELOW = 2**22
_UNARY = {"exp": np.exp, "exp2": np.exp2, "log": np.log, "tanh": np.tanh, "absf": np.abs}
_BINARY = {
    "add": ("addf", "addi", np.add),
    "sub": ("subf", "subi", np.subtract),
    "mul": ("mulf", "muli", np.multiply),
    "div": ("divf", "floordivsi", lambda a, b: a / b if a.dtype.kind == "f" else a // b),
    "max": ("maximumf", "maxsi", np.maximum),
    "min": ("minimumf", "minsi", np.minimum),
    "maxnum": ("maxnumf", "maxsi", np.fmax),
    "and": (None, "andi", np.bitwise_and),
    "or": (None, "ori", np.bitwise_or),
    "xor": (None, "xori", np.bitwise_xor),
}
_RELATIONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def _runs(rng, shape, values):
    """Long stretches of one value, so that whole tiles agree."""
    lengths = rng.choice((3, 40, 100, 300), len(shape))
    coarse = rng.choice(values, [n // by + 1 for n, by in zip(shape, lengths, strict=True)])
    return coarse[np.ix_(*(np.arange(n) // by for n, by in zip(shape, lengths, strict=True)))]


def _sprinkled(rng, shape, *numbers):
    """With about one of these in every other row."""
    is_hit = rng.random(shape) * max(shape, default=1) < 0.5
    return np.where(is_hit, rng.choice(numbers, shape), rng.integers(-3, 4, shape))


_CONTENTS = {
    "whole": lambda rng, shape: rng.integers(-3, 4, shape),
    "wide": lambda rng, shape: rng.integers(-300, 300, shape),
    "rising": lambda rng, shape: np.cumsum(rng.random(shape) < 0.02, -1),
    "flags": lambda rng, shape: _runs(rng, shape, (0, 1)) ^ (rng.random(shape) < 1e-4),
    "hiding": lambda rng, shape: _runs(rng, shape, (-np.inf, 0, 1)) + rng.integers(-2, 3, shape),
    "nan": lambda rng, shape: _sprinkled(rng, shape, np.nan),
    "infinite": lambda rng, shape: _sprinkled(rng, shape, np.inf, -np.inf),
}


@dataclass
class Filled(Array):
    contents: str | None = None

    def values(self):
        if not self.contents:
            return super().values()
        numbers = _CONTENTS[self.contents](np.random.default_rng(self.seed), self.shape)
        return np.asarray(numbers).astype(super().values().dtype)


@dataclass(frozen=True)
class Size:
    """A scalar of the IR: its value in this call, and in the call that the passes are told of."""

    name: str
    actual: int
    typical: int


@dataclass(frozen=True)
class Axis:
    name: str
    extent: str | int
    size: Size
    is_bound: bool = False

    def __str__(self):
        return self.name

    def __len__(self):
        return self.size.actual

    def __bool__(self):
        return True


def listed(items):
    return f"[{', '.join(map(str, items))}]"


def _literal(number, element):
    if element == "i1":
        return "true" if number else "false"
    if is_float(element) and not np.isfinite(number):
        bits = np.array(number, f"f{int(element[1:]) // 8}")
        return f"{bits.view(f'u{bits.itemsize}').item():#x} : {element}"
    return f"{float(number):.17e} : {element}" if is_float(element) else f"{number} : {element}"


def arranged(array, own, axes):
    array = np.transpose(array, [own.index(axis) for axis in axes if axis in own])
    return np.expand_dims(array, [n for n, axis in enumerate(axes) if axis not in own])


@dataclass(frozen=True)
class Value:
    graph: "Graph"
    name: str
    axes: tuple[Axis, ...]
    element: str
    bound: float = np.inf
    """If its finite elements are whole numbers, the most that one can be. None is rounded."""

    def __str__(self):
        return f"{self.name}{listed(self.axes)}"

    @property
    def is_exact(self):
        return self.bound < _EXACT_BELOW

    def renamed(self, old, new):
        return replace(self, axes=tuple(new if axis == old else axis for axis in self.axes))

    def apply(self, function):
        if function == "negf":
            return self.graph.map("arith.negf {0} : {T}", np.negative, [self], bound=self.bound)
        bound = self.bound if function == "absf" else np.inf
        return self.graph.map(
            f"math.{function} {{0}} : {{T}}", _UNARY[function], [self], bound=bound
        )

    def cast(self, element):
        if element == self.element:
            return self
        if "index" in (self.element, element):
            if is_float(element):
                return self.cast("i32").cast(element)
            op = "index_cast"
        elif is_float(element):
            op = "uitofp" if self.element == "i1" else "sitofp"
        else:
            op = "extui" if self.element == "i1" else "extsi"
        dtype, text = _DTYPES.get(element, float), f"arith.{op} {{0}} : {{T}} to {element}"
        return self.graph.map(text, lambda x: x.astype(dtype), [self], element, self.bound)

    def binary(self, kind, other, is_swapped=False):
        floats, integers, function = _BINARY[kind]
        whole = abs(other) if isinstance(other, int) else 0 if other == -np.inf else np.inf
        a, b = self.bound, other.bound if isinstance(other, Value) else whole
        bound = {"add": a + b, "sub": a + b, "mul": (a + 1) * (b + 1), "div": np.inf}
        text = f"arith.{floats if is_float(self.element) else integers} {{0}}, {{1}} : {{T}}"
        operands = [other, self] if is_swapped else [self, other]
        return self.graph.map(text, function, operands, bound=bound.get(kind, max(a, b)))

    def compare(self, relation, other):
        if is_float(self.element):
            op = f"cmpf {'u' if relation == 'ne' else 'o'}{relation}"
        else:
            op = f"cmpi {'s' * (relation not in ('eq', 'ne'))}{relation}"
        text = f"arith.{op}, {{0}}, {{1}} : {{T}}"
        return self.graph.map(text, _RELATIONS[relation], [self, other], "i1", 1)

    def where(self, chosen, otherwise):
        tensors = [each for each in (chosen, otherwise) if isinstance(each, Value)]
        is_whole = all(isinstance(x, Value | int) or np.isinf(x) for x in (chosen, otherwise))
        bound = max(x.bound for x in tensors) + 9 if is_whole else np.inf
        text = "arith.select {0}, {1}, {2} : {T}"
        return self.graph.map(text, np.where, [self, chosen, otherwise], bound=bound)

    def reduce(self, monoid, axes):
        kept, numbers = self.without(axes), tuple(map(self.axes.index, axes))
        most = np.inf if is_float(self.element) else np.iinfo(_DTYPES[self.element]).max
        start, function = {"add": 0, "max": -most - 1, "min": most}[monoid], _BINARY[monoid][2]
        return self.graph.step(
            f"graph.reduce {monoid} {self} -> {listed(kept)}",
            lambda x: in_pairs(function, x, numbers, dtype=x.dtype, initial=start),
            [self],
            kept,
            bound=self.bound * (prod(map(len, axes)) + 1 if monoid == "add" else 1),
        )

    def contract(self, other, axes):
        kept = tuple(x for x in dict.fromkeys(self.axes + other.axes) if x not in axes)
        number = [*kept, *axes].index
        ours, theirs, result = (list(map(number, x)) for x in (self.axes, other.axes, kept))

        def product(a, b):
            wide = np.longdouble if a.dtype == np.float64 else a.dtype  # Or long sums would drift.
            return np.einsum(a, ours, b, theirs, result, dtype=wide).astype(a.dtype)

        return self.graph.step(
            f"graph.contract {self}, {other} -> {listed(kept)}",
            product,
            [self, other],
            kept,
            bound=(self.bound + 1) * (other.bound + 1) * (prod(map(len, axes)) + 1),
        )

    def without(self, axes):
        return tuple(axis for axis in self.axes if axis not in axes)

    def transposed(self, axes):
        if tuple(axes) == self.axes:
            return self
        text = f"graph.map {self} -> {listed(axes)} (%a) {{ graph.yield %a }}"
        return self.graph.step(text, lambda x: arranged(x, self.axes, axes), [self], axes)

    def __add__(self, other):
        return self.binary("add", other)

    def __sub__(self, other):
        return self.binary("sub", other)

    def __mul__(self, other):
        return self.binary("mul", other)

    def __truediv__(self, other):
        return self.binary("div", other)

    def __rtruediv__(self, other):
        return self.binary("div", other, is_swapped=True)

    def __neg__(self):
        return self.apply("negf")


class Graph:
    def __init__(self, rng):
        self.rng, self.element = rng, rng.choice(("f32", "f32", "f64"))
        self.lines, self.steps, self.arguments, self.results = [], [], {}, []
        self.is_procedure, self.count = rng.random() > 0.6, 0
        self.hiding = []
        """Sums across the rows of a masked softmax. A hidden row's NaN need not reach them."""

    def _fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def scalar(self, text):
        self.lines.append(f"{(name := self._fresh('%s'))} = {text}")
        return name

    def constant(self, number, element):
        return self.scalar(f"arith.constant {_literal(number, element)}")

    def size(self, number):
        is_size = isinstance(number, Size)
        return number if is_size else Size(self.constant(number, "index"), number, number)

    def computed(self, kind, a, b):
        (a, b), (_, op, function) = map(self.size, (a, b)), _BINARY[kind]
        actual, typical = function(np.array([a.actual, a.typical]), [b.actual, b.typical]).tolist()
        return Size(self.scalar(f"arith.{op} {a.name}, {b.name} : index"), actual, typical)

    def axis(self, actual, typical=None):
        """One that an argument has, if only one that nothing reads."""
        name, typical = self._fresh("i"), actual if typical is None else typical
        if actual == typical and self.rng.random() > 0.7:
            return Axis(name, actual, self.size(actual))
        extent = self._fresh("n")
        axis = Axis(name, extent, Size(self.scalar(f"graph.extent {extent}"), actual, typical))
        self.input([axis], "i8")
        return axis

    def derived(self, size):
        actual, typical = max(0, size.actual), max(0, size.typical)
        if self.rng.random() < 0.7:
            return self.axis(actual, typical)
        self.lines.append(f"graph.bind {(extent := self._fresh('n'))} = {size.name}")
        size = Size(self.scalar(f"graph.extent {extent}"), actual, typical)
        return Axis(self._fresh("i"), extent, size, is_bound=True)

    def twin(self, axis):
        return replace(axis, name=self._fresh("i"))

    def input(self, axes, element=None, contents=None, below=None, mark=""):
        element, name = element or self.element, self._fresh("%p")
        plain = Array.random(self.rng, element, list(map(len, axes)), below)
        self.arguments[name] = tuple(axes), Filled(**vars(plain), contents=contents), mark
        is_whole = contents or not is_float(element)
        bound = below or (300 if contents in ("wide", "rising") else 9) if is_whole else np.inf
        return Value(self, name, tuple(axes), element, bound)

    def step(self, text, function, operands, axes, element=None, bound=None):
        """By default with the type of its first operand, and no larger than all of them."""
        bound = max(each.bound for each in operands) if bound is None else bound
        value = Value(self, self._fresh("%v"), tuple(axes), element or operands[0].element, bound)
        self.lines.append(f"{value.name} = {text}")
        self.steps.append((value, function, operands))
        return value

    def iota(self, axis):
        text, bound = f"graph.iota {axis.extent}", len(axis)
        return self.step(text, lambda: np.arange(len(axis)), [], [axis], "index", bound)

    def length(self, axis):
        text = f"graph.map -> [] () {{ graph.yield {axis.size.name} }}"
        return self.step(text, lambda: np.array(len(axis)), [], [], "index", len(axis))

    def map(self, text, function, operands, element=None, bound=np.inf):
        """Of one scalar op. Operands may be numbers, of the last tensor's type."""
        tensors = [each for each in operands if isinstance(each, Value)]
        own, largest_first = tensors[-1].element, sorted(tensors, key=lambda x: -len(x.axes))
        axes = list(dict.fromkeys(axis for each in largest_first for axis in each.axes))
        axes = self.rng.sample(axes, len(axes)) if self.rng.random() > 0.9 else axes
        arguments = [f"%a{n}" for n, each in enumerate(operands) if isinstance(each, Value)]
        names = [
            f"%a{n}" if isinstance(each, Value) else self.constant(each, own)
            for n, each in enumerate(operands)
        ]
        body = f"({', '.join(arguments)}) {{ %b = {text.format(*names, T=own)} graph.yield %b }}"

        def compute(*arrays):
            given, dtype = (
                iter(arrays),
                _DTYPES.get(own, f"f{int(own[1:]) // 8}" if is_float(own) else None),
            )
            spread = [
                arranged(next(given), x.axes, axes)
                if isinstance(x, Value)
                else np.array(x, dtype).astype(arrays[-1].dtype)
                for x in operands
            ]
            return np.broadcast_to(function(*spread), list(map(len, axes)))

        text = f"graph.map {', '.join(map(str, tensors))} -> {listed(axes)} {body}"
        return self.step(text, compute, tensors, axes, element or own, bound)

    def load(self, memory):
        return self.step(f"graph.load {memory.name}", np.copy, [memory], memory.axes)

    def store(self, value, memory):
        value = value.transposed(memory.axes)
        self.lines.append(f"graph.store {value.name}, {memory.name}")
        self.steps.append((replace(memory, bound=0), np.copy, [value]))

    def output(self, value):
        if bound := [axis for axis in value.axes if axis.is_bound]:
            value = value.reduce("add", bound)
        if self.is_procedure:
            self.store(value, self.input(value.axes, value.element, mark="kopt.out"))
        else:
            self.results.append(value)

    @property
    def text(self):
        def typed(axes, element):
            return f"!graph.tensor<{listed(axis.extent for axis in axes)}, {element}>"

        arguments = ",\n    ".join(
            f"{name}: {typed(axes, array.element)}" + f" {{{mark}}}" * bool(mark)
            for name, (axes, array, mark) in self.arguments.items()
        )
        types = ", ".join(typed(each.axes, each.element) for each in self.results)
        returned = f" {', '.join(x.name for x in self.results)} : {types}" * bool(types)
        body = "".join(f"  {line}\n" for line in (*self.lines, f"func.return{returned}"))
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}}}"

    def in_numpy(self, rounded):
        known = {name: array.exact() for name, (_, array, _) in self.arguments.items()}
        for value, function, operands in self.steps:
            given = [known[x.name] if x.is_exact else rounded(known[x.name]) for x in operands]
            known[value.name] = np.asarray(function(*given))
        if any(np.isnan(known[name]).any() for name in self.hiding):
            raise Refused("a mask hides a NaN")
        written = [name for name, (_, _, mark) in self.arguments.items() if mark]
        return [known[name] for name in written + [each.name for each in self.results]]

    def _lowered(self, target, share):
        """The IR some way through the passes, which take the call to be the typical one."""
        module = parse_module(self.text, "<random>")
        shapes = [[x.size.typical for x in axes] for axes, _, _ in self.arguments.values()]
        machine = TARGETS[target.partition("{")[0]]()
        set_typical_call(lowering.sole_function(module), Call(shapes, machine.workers(3)))
        passes = machine.passes(None, None)
        lowering.run_passes(module, passes[: round(share * len(passes))])
        arguments = lowering.sole_function(module).args
        for argument, (axes, _, _) in zip(arguments, self.arguments.values(), strict=False):
            sizes = zip(getattr(argument.type, "shape", ()), axes, strict=False)
            if any(isinstance(n, int) and n != len(axis) for n, axis in sizes):
                raise Refused("a typical size was compiled in, and the call has another")
        return print_module(module)

    def case(self):
        share, is_borrowed = min(1, self.rng.random() * 2), self.rng.random() > 0.5

        def run(target):
            # Its own tiles are too large for small programs to have several.
            scheduled = "c" if is_borrowed and target == "numpy" and share < 0.8 else target
            text = self._lowered(scheduled, share) if share > 0.2 else self.text
            arrays = [array.laid_out() for _, array, _ in self.arguments.values()]
            results = kopt.compile(text, target)(*arrays)
            pairs = zip(arrays, self.arguments.values(), strict=True)
            return [x for x, (_, _, mark) in pairs if mark] or as_tuple(results)

        def evaluate():
            given = (x.laid_out() for _, x, mark in self.arguments.values() if mark != "kopt.out")
            return as_tuple(kopt.reference.evaluate(self.text, *given))

        typical = {x.extent: x.size.typical for axes, _, _ in self.arguments.values() for x in axes}
        arrays = (f"{name} = {array}" for name, (_, array, _) in self.arguments.items())
        told = f"{share:.0%} of the passes take the sizes to be {typical}"
        return Case("\n".join([self.text, *arrays, told]), run, evaluate, self.in_numpy)

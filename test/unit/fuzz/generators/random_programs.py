"""Random einsum programs, with or without valid schedules, and inputs for them."""

import random
import re
from dataclasses import dataclass, field

import numpy as np
from support import as_tuple

import kopt
from fuzz.arrays import HALVES, Array, in_pairs, random_sizes
from fuzz.cases import Case, random_options

_FACTORS = (1, 2, 3, 4, 8, 16, 100)
_UNARY = {
    "+": np.positive,
    "-": np.negative,
    ">": lambda x: np.maximum(x, 0),
    "<": lambda x: np.minimum(x, 0),
    "^": np.exp,
    "$": np.log,
}
_BINARY = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    ">": np.maximum,
    "<": np.minimum,
}
_IDENTITIES = {"+": 0, ">": -np.inf, "<": np.inf}


@dataclass(eq=False)
class _Value:
    """An input, or an expression. A letter means the same axis throughout a program."""

    letters: str
    operator: str = ""
    operands: tuple["_Value", ...] = ()
    splits: dict[str, tuple[int, ...]] = field(default_factory=dict)
    order: list[str] | None = None

    @property
    def all_letters(self):
        return "".join(dict.fromkeys(self.letters + "".join(x.letters for x in self.operands)))


class RandomProgram:
    """`text` is the program as `ein` IR. Every step is well conditioned, so errors stay small."""

    def __init__(self, seed, *, is_scheduled, element="f32"):
        self.rng = seed if isinstance(seed, random.Random) else random.Random(seed)
        self.element, self.is_scheduled = element, is_scheduled
        self.letters = "ijkl"[: self.rng.randint(2, 4)]
        self.values = []
        self._input(self._some(self.letters, least=1))
        for _ in range(self.rng.randint(1, 5)):
            steps = (self._unary, self._binary, self._reduce, self._contract, self._softmax)
            self.rng.choice(steps)(self._recent())
        read = {operand for value in self.values for operand in value.operands}
        self.outputs = [v for v in self.values if v not in read or self.rng.random() < 0.08]
        self.arguments = [value for value in self.values if not value.operands]
        if is_scheduled:
            self._schedule()
        self.text = self._print()

    def arrays(self, room=60_000):
        """Other sizes and layouts on each call. Written tiles may have one element."""
        room //= 40 if self.is_scheduled else 1
        sizes = random_sizes(self.rng, self.letters, room, may_be_long=not self.is_scheduled)
        shapes = ([sizes[letter] for letter in x.letters] for x in self.arguments)
        return [Array.random(self.rng, self.element, shape) for shape in shapes]

    def inputs(self):
        return [array.laid_out() for array in self.arrays()]

    def in_numpy(self, inputs, rounded):
        known = dict(zip(self.arguments, inputs, strict=True))
        for value in (value for value in self.values if value.operands):
            order = value.all_letters
            operands = [_arranged(known[x], x.letters, order) for x in value.operands]
            if axes := tuple(range(len(value.letters), len(order))):
                merge, start = _BINARY[value.operator], _IDENTITIES[value.operator]
                result = in_pairs(merge, rounded(operands[0]), axes, initial=start)
            else:
                result = (_BINARY if operands[1:] else _UNARY)[value.operator](*operands)
            known[value] = rounded(result)
        return [known[value] for value in self.outputs]

    def _some(self, letters, least=0):
        count = max(self.rng.randint(least, len(letters)) for _ in range(2))
        return "".join(self.rng.sample(letters, count))

    def _order(self, letters):
        letters = list(dict.fromkeys(letters))
        return "".join(
            self.rng.sample(letters, len(letters)) if self.rng.random() < 0.4 else letters
        )

    def _recent(self):
        return self.values[-1] if self.rng.random() < 0.75 else self.rng.choice(self.values)

    def _input(self, letters):
        self.values.append(_Value(letters))
        return self.values[-1]

    def _other(self):
        is_new = self.rng.random() < 0.6
        return self._input(self._some(self.letters)) if is_new else self.rng.choice(self.values)

    def _map(self, operator, *operands):
        letters = self._order("".join(x.letters for x in operands))
        self.values.append(_Value(letters, operator, operands))
        return self.values[-1]

    def _drop(self, operator, x, dropped):
        kept = self._order(letter for letter in x.letters if letter not in dropped)
        self.values.append(_Value(kept, operator, (x,)))
        return self.values[-1]

    def _axes(self, x):
        count = min(len(x.letters), self.rng.choice((1, 1, 1, 2, 3)))
        return self.rng.sample(x.letters, count)

    def _unary(self, x):
        self._map(self.rng.choice("+-<>"), x)

    def _binary(self, x):
        self._map(self.rng.choice("+-**<>"), *self.rng.sample([x, self._other()], 2))

    def _reduce(self, x):
        reduced = self._drop(self.rng.choice("++<>"), x, self._axes(x))
        if self.rng.random() < 0.5:
            self._map(self.rng.choice("-*"), x, reduced)

    def _contract(self, x):
        product = self._map("*", *self.rng.sample([x, self._other()], 2))
        self._drop("+", product, self._axes(product))

    def _softmax(self, x):
        """Softmax or a part of it, and perhaps a weighted sum: what can be streamed, or nearly."""
        if not (axes := self._axes(x)):
            return
        peak = self._drop(">", x, axes)
        weights = self._map("^", self._map("-", x, peak))
        if self.rng.random() < 0.8:
            total = self._drop("+", weights, axes)
            if self.rng.random() < 0.2:
                self._map("+", self._map("$", total), peak)
                return
            weights = self._map("/", weights, total)
        for _ in range(self.rng.choice((0, 1, 1, 1, 2))):
            terms = self._map(self.rng.choice("****+"), weights, self._other())
            self._drop("+", terms, axes if self.rng.random() < 0.8 else self._axes(terms))

    def _schedule(self):
        """Splits and loop order are mostly those of the whole program, so that edges can stage."""
        common = self._loops()
        share, staging = self.rng.choice((0.5, 1, 1)), self.rng.choice((0.3, 0.8, 1))
        for value in self.values:
            if not value.operands or self.rng.random() > share:
                continue
            splits, loops = common if self.rng.random() < 0.85 else self._loops()
            value.splits = {x: splits[x] for x in value.all_letters if splits[x]}
            value.order = [loop for loop in loops if loop[0] in value.all_letters]
            for digit, producer in enumerate(value.operands):
                at = self.rng.randint(0, len(value.order))
                if self.rng.random() < staging and _may_stage(value, producer, at):
                    value.order.insert(at, str(digit))

    def _loops(self):
        splits = {
            letter: tuple(self.rng.choices(_FACTORS, k=self.rng.choice((0, 1, 1, 1, 2))))
            for letter in self.letters
        }
        loops = [x + "'" * primes for x in self.letters for primes in range(len(splits[x]) + 1)]
        self.rng.shuffle(loops)
        return splits, sorted(loops, key=len) if self.rng.random() < 0.6 else loops

    def _print(self):
        names = {value: f"%v{number}" for number, value in enumerate(self.values)}
        read = {operand for value in self.values for operand in value.operands}
        inner = {value: "f32" for value in read if value.operands and self.element in HALVES}
        types = {
            v: f"tensor<{'?x' * len(v.letters)}{inner.get(v, self.element)}>" for v in self.values
        }
        arguments = ", ".join(f"{names[x]}: {types[x]}" for x in self.arguments)
        results = ", ".join(types[x] for x in self.outputs)
        lines = [f"func.func @main({arguments}) -> ({results}) {{"]
        for value in self.values:
            if value.operands:
                operands = ", ".join(names[x] for x in value.operands)
                expression = f'ein.expr "{_expression(value)}" {operands}'
                lines.append(f"  {names[value]} = {expression} : {types[value]}")
        lines.append(f"  func.return {', '.join(names[x] for x in self.outputs)} : {results}")
        return "\n".join([*lines, "}\n"])


def case(rng, room):
    element = rng.choice(("f64", "f32", "f32", *HALVES))
    program = RandomProgram(rng, is_scheduled=rng.random() > 0.55, element=element)
    arrays = program.arrays(room)
    options = random_options(rng, max(n for array in arrays for n in array.shape))

    def called(function):
        return as_tuple(function(*(array.laid_out() for array in arrays)))

    return Case(
        "\n".join([program.text, *map(str, arrays), str(options)]),
        lambda target: called(kopt.compile(program.text, target, **options)),
        lambda: called(lambda *inputs: kopt.reference.evaluate(program.text, *inputs, chunk=99)),
        lambda rounded: program.in_numpy([array.exact() for array in arrays], rounded),
    )


def _arranged(array, letters, order):
    array = np.transpose(array, [letters.index(x) for x in order if x in letters])
    return np.expand_dims(array, [n for n, x in enumerate(order) if x not in letters])


def _may_stage(consumer, producer, at):
    if producer.order is None:
        return False
    if any(consumer.splits.get(x) != producer.splits.get(x) for x in producer.letters):
        return False
    shared = [loop for loop in consumer.order[:at] if loop[0] in producer.letters]
    return shared == [loop for loop in producer.order if loop in shared]


def _expression(value):
    *left, right = [x.letters or "." for x in value.operands]
    text = f"{''.join(left)}{value.operator}{right}~{value.letters or '.'}"
    if value.order is None:
        return text
    splits = ",".join(":".join([x, *map(str, factors)]) for x, factors in value.splits.items())
    return f"{text} | {splits} | {''.join(value.order)}"


def mutate(text, rng):
    """IR with a slip in it: a line or a token is lost, repeated, moved or replaced."""
    lines = text.splitlines(keepends=True)
    if rng.random() < 0.25:
        source, destination = rng.randrange(len(lines)), rng.randrange(len(lines))
        line = lines[source] if rng.random() < 0.3 else lines.pop(source)
        return "".join(lines[:destination] + [line] * (rng.random() < 0.6) + lines[destination:])
    tokens = re.findall(r"%\w+|[\w.]+|\s+|.", text)
    at = rng.choice([n for n, token in enumerate(tokens) if not token.isspace()])
    if rng.random() < 0.25:
        tokens[at] = rng.choice(("", "0", "1", "-1", "99999999999", "f16", "f64", "\0", "é"))
    else:
        at = rng.choice([n for n, token in enumerate(tokens) if re.match(r"[%\w]", token)])
        nearby = tokens[max(0, at - 150) : at + 50]
        tokens[at] = rng.choice([token for token in nearby if _kind(token) == _kind(tokens[at])])
    return "".join(tokens)


def _kind(token):
    return token[0] == "%", token[0].isdigit(), token[0].isalpha(), "." in token, len(token) < 3

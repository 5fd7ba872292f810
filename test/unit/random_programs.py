"""Random einsum programs, with or without valid schedules, and inputs for them."""

import random
import re
from dataclasses import dataclass, field
from math import prod

import numpy as np

_SIZES = (1, 2, 3, 5, 7, 9, 17, 33, 70, 130, 270, 1100)
_FACTORS = (1, 2, 3, 4, 8, 16, 100)
_MAX_ELEMENTS = 60_000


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
        self.rng, self.element = random.Random(seed), element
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

    def inputs(self):
        """New arrays on each call, of ragged sizes and in assorted layouts."""
        sizes = {letter: self.rng.choice(_SIZES) for letter in self.letters}
        limit = _MAX_ELEMENTS // (20 if any(v.order is not None for v in self.values) else 1)
        while prod(sizes.values()) > limit:
            sizes[self.rng.choice(self.letters)] = self.rng.choice(_SIZES[:6])
        if self.rng.random() < 0.1:
            sizes[self.rng.choice(self.letters)] = 0
        return [self._array([sizes[letter] for letter in x.letters]) for x in self.arguments]

    def _array(self, shape):
        order = self.rng.sample(range(len(shape)), len(shape))
        steps = [self.rng.choice((1, 1, 2, -1)) for _ in shape]
        if self.rng.random() < 0.6:
            order, steps = sorted(order), [1] * len(shape)
        stored = [shape[axis] * abs(steps[axis]) for axis in order]
        data = np.random.default_rng(self.rng.getrandbits(32)).uniform(-1, 1, stored)
        data = data.astype(f"float{self.element[1:]}").transpose(np.argsort(order))
        return data[(*(slice(None, None, step) for step in steps), ...)]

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
        types = {v: f"tensor<{'?x' * len(v.letters)}{self.element}>" for v in self.values}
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

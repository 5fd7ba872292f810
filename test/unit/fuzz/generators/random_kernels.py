"""Random imperative kernels that read and write overlapping windows of the same memory.

One text serves as Intent and as plain NumPy, where `read` makes the snapshots explicit.
"""

import random
import textwrap

import numpy as np
from support.kernels import define

import kopt
from fuzz.cases import Case, random_options
from fuzz.language import in_numpy

_HEADER = """\
@intent.fn
def bounds(a, b):
    return I.minimum(a[0], b[0]), I.maximum(a[1], b[1])


@intent.kernel
def kernel(
    a: I.InOut[I.f64, ("N", "N")],
    b: I.InOut[I.f64, ("N", "N")],
    c: I.In[I.f64, ("N", "N")],
    order: I.In[I.index, ("N",)],
):
"""
_START = """\
N = a.shape[0]
M = N - 2
own = I.buffer((N, N), I.f64)
own[:, :] = read(c[:, :])
s = read(a[0:M, 0:M])
t = read(b[2:N, 1 : M + 1])
"""
_END = """\
a[0:M, 0:M] += s + read(own[2:N, 2:N])
b[0:M, 0:M] -= t
"""


class RandomKernel:
    def __init__(self, seed, count=4):
        self.rng = seed if isinstance(seed, random.Random) else random.Random(seed)
        self.body = _START + self._block(depth=0, count=count) + _END

    @property
    def kernel(self):
        return define(_HEADER + textwrap.indent(self.body.replace("read(", "("), "    "))

    def run_in_numpy(self, a, b, c, order, rounded=lambda x: x):
        names = {"I": in_numpy(rounded), "read": lambda x: rounded(np.array(x))}
        names["bounds"] = lambda a, b: (np.minimum(a[0], b[0]), np.maximum(a[1], b[1]))
        exec(self.body, {**names, "a": a, "b": b, "c": c, "order": order})
        return a, b, c

    def _block(self, depth, count):
        return "".join(self._statement(depth) for _ in range(count))

    def _statement(self, depth):
        def nested():
            return textwrap.indent(self._block(depth + 1, self.rng.randint(1, 2)), "    ")

        def in_place():
            window = self._window()
            return f"{window} = read({window}) * 0.5 + {self._value(1)}\n"

        def shifted():
            memory = [self.rng.choice("ab")]
            return f"{self._window(memory)} = read({self._window(memory)}) * 0.5\n"

        def rows():
            memory = self.rng.choice(["a", "b", "own"])
            return (
                f"for row in range(1, 4):\n"
                f"    {memory}[row, 1 : M + 1] = read({memory}[0:M, row]) + s[row - 1, :]\n"
            )

        simple = [
            lambda: f"{self._window()} {self.rng.choice(['=', '+='])} {self._value(2)}\n",
            lambda: f"{self.rng.choice('st')} = {self._value(2)}\n",
            lambda: f"s, t = {self.rng.choice(['t, s', 't, s - t', 'I.transpose(t), s'])}\n",
            lambda: f"{self._element()} = {self._element()} + t[1, 0]\n",
            in_place,
            shifted,
            rows,
        ]
        compound = [
            lambda: f"for step{depth} in range({self.rng.choice([0, 2, 3])}):\n{nested()}",
            lambda: f"if {self._element()} > 0.1:\n{nested()}else:\n{nested()}",
        ]
        return self.rng.choice(simple + compound * (2 - depth))()

    def _element(self):
        return f"{self.rng.choice('ab')}[{self.rng.randrange(3)}, {self.rng.randrange(3)}]"

    def _window(self, memories=("a", "a", "b", "own")):
        row, column = (self.rng.choice(["0:M", "0:M", "1 : M + 1", "2:N"]) for _ in range(2))
        return f"{self.rng.choice(memories)}[{row}, {column}]"

    def _value(self, depth):
        def inner():
            return self._value(depth - 1)

        def combined():
            axis, part = self.rng.randrange(2), self.rng.randrange(2)
            both = f"I.reduce(({inner()}, {inner()}), {axis}, (I.inf, -I.inf), bounds)"
            return f"({inner()} - {both}[{part}][{self.rng.choice([':, None', 'None, :'])}])"

        leaves = [
            lambda: self.rng.choice("st"),
            lambda: f"read({self._window(['a', 'a', 'b', 'c', 'own'])})",
            lambda: f"read({self._window()})",
        ]
        branches = [
            lambda: f"({inner()} - {inner()} * 0.5)",
            lambda: f"I.maximum({inner()}, {inner()})",
            lambda: f"I.transpose({inner()})",
            lambda: f"({inner()} + {self._element()})",
            lambda: f"({inner()} - I.reduce.max({inner()}, axis=1)[:, None])",
            lambda: f"({inner()} - I.reduce.sum({inner()}, axis=0) / I.cast(M, I.f64))",
            lambda: f"(I.matmul({inner()}, read(c[0:M, 0:M]), acc_dtype=I.f64) * 0.125)",
            lambda: f"(I.cumsum({inner()}, axis={self.rng.randrange(2)}) * 0.125)",
            lambda: f"read({self.rng.choice(['a', 'b', 'own'])}[order[0:M], 0:M])",
            combined,
        ]
        return self.rng.choice(leaves + branches * (depth > 0))()


def arguments(size, sharing):
    """`a`, `b`, `c` and `order`. The first three are apart, the same, or overlap at an offset."""
    rng = np.random.default_rng(0)
    memory = rng.standard_normal((3, size + 1, size + 1))
    a, b, c = memory[:, :size, :size]
    if sharing == "same":
        b = a
    elif sharing == "shifted":
        b, c = memory[0, 1:, 1:], memory[0, :size, 1:].T
    return a, b, c, rng.permutation(size)


def case(rng, room):
    generated = RandomKernel(rng, rng.randint(1, 3))
    size = rng.choice([n for n in (6, 7, 19, 35, 67, 131, 259) if n**2 <= room // 3])
    sharing, options = rng.choice(["apart", "same", "shifted"]), random_options(rng, size)

    def run(target):
        kopt.compile(generated.kernel, target, **options)(*(given := arguments(size, sharing)))
        return given[:3]

    def evaluate():
        given = arguments(size, sharing)
        return *kopt.reference.evaluate(generated.kernel, *given), given[2]

    return Case(
        f"{generated.body}{size=} {sharing=} {options}",
        run,
        evaluate if sharing == "apart" else None,  # It works on copies of its arguments.
        lambda rounded: generated.run_in_numpy(*arguments(size, sharing), rounded),
    )

"""Random scripts of views, expressions, assigns and reads, for lazy tensors and for eager NumPy."""

import os
from unittest.mock import patch

import numpy as np

import kopt
from fuzz.arrays import Array, random_sizes
from fuzz.cases import Case

_ELEMENTS = ("i64", "i32", "u8", "f32", "f32", "f64")
_WINDOWS = (":2", "-2:", "::2", ":1", "1:3", "1:", ":-1")

_EXPRESSIONS = [
    ("{0} * 2 + 1",) * 2,
    ("{0} - {1}",) * 2,
    ("({0} + {1}).contiguous()", "{0} + {1}"),
    ("{0}.maximum({1})", "np.maximum({0}, {1})"),
    ("{0}.sum(0, keepdim=True).cast({0}.dtype)", "rounded({0}).sum(0, {0}.dtype, keepdims=True)"),
    ("{0}.tril()", "np.tril({0})"),
    ("{0}.pad(((1, 0), (0, 0)))[:-1]", "np.pad({0}, ((1, 0), (0, 0)))[:-1]"),
    ("{0}[:, 1:].cat({0}[:, :1], dim=1)", "np.roll({0}, -1, 1)"),
    ("({0} @ ({0}.T @ {0})).cast({0}.dtype)", "rounded({0}) @ rounded({0}.T @ rounded({0}))"),
]
"""Each is spelled for kopt, then for NumPy."""


class RandomScript:
    """It runs in NumPy as it grows, which gives the shapes."""

    def __init__(self, rng, room):
        self.rng, self.room, self.element = rng, room, rng.choice(_ELEMENTS)
        sizes = random_sizes(rng, "mn", room // 100, may_be_long=False)
        shape = sizes["m"], sizes[rng.choice("mn")]
        self.arrays = {name: Array.random(rng, self.element, shape) for name in ("t0", "t1")}
        self.lazy, self.eager, self.pool = [], [], list(self.arrays)
        self.names = self._eager_names(lambda x: x)
        steps = rng.randint(2, 8)
        # With no write, a script might run no kernel.
        while (steps := steps - 1) >= 0 or not any(".assign(" in line for line in self.lazy):
            x, choice = rng.choice(self.pool), rng.random() if steps >= 0 else 0.5
            if choice < 0.3:
                self._let(*self._view(x))
            elif choice < 0.45:
                self._let(*self._value(x))
            elif choice < 0.85:
                lazy, eager = self._value(x)
                self._add(f"{x}.assign({lazy})", f"{x}[...] = ({eager}).copy()")
            else:
                self._read(x)
        for x in dict.fromkeys([*self.arrays, self.pool[-1]]):
            self._read(x)

    def _eager_names(self, rounded):
        names = {name: array.exact() for name, array in self.arrays.items()}
        return {**names, "np": np, "rounded": rounded, "seen": []}

    def _add(self, lazy, eager):
        self.lazy.append(lazy)
        self.eager.append(eager)
        with np.errstate(all="ignore"):
            exec(eager, self.names)

    def _let(self, lazy, eager):
        self.pool.append(name := f"t{len(self.pool)}")
        self._add(f"{name} = {lazy}", f"{name} = {eager}")

    def _read(self, x):
        self._add(f"seen.append({x}.numpy().copy())", f"seen.append({x}.copy())")

    def _view(self, x):
        axis, array = self.rng.randrange(2), self.names[x]
        shape = self.rng.choice([array.shape[::-1], (1, array.size), (array.size, 1)])
        views = [(f"{x}.T",) * 2, (f"{x}.flip({axis})", f"np.flip({x}, {axis})")]
        views += [(f"{x}[{':, ' * axis}{self.rng.choice(_WINDOWS)}]",) * 2] * 2
        return self.rng.choice([*views, (f"{x}.reshape({shape})",) * 2])

    def _value(self, like):
        """One that broadcasts to another's shape."""
        shape = self.names[like].shape
        fitting = [
            x
            for x in self.pool
            if all(n in (1, m) for n, m in zip(self.names[x].shape, shape, strict=True))
        ]
        operands = self.rng.choice(fitting), self.rng.choice(fitting)
        if self.rng.random() < 0.15:
            return operands[0], operands[0]
        is_wide = self.names[operands[0]].shape[1] ** 2 > self.room
        expressions = [each for each in _EXPRESSIONS if not (is_wide and "@" in each[0])]
        lazy, eager = (text.format(*operands) for text in self.rng.choice(expressions))
        return lazy, f"np.array(rounded({eager}), order='C')"

    def run(self, target):
        names = {name: kopt.Tensor(array.values()) for name, array in self.arrays.items()}
        with patch.dict(os.environ, KOPT_TARGET=target):
            exec("\n".join(self.lazy), names := {**names, "seen": []})
        return names["seen"]

    def in_numpy(self, rounded):
        exec("\n".join(self.eager), names := self._eager_names(rounded))
        return names["seen"]


def case(rng, room):
    script = RandomScript(rng, room)
    text = "\n".join([*(f"{name} = {x}" for name, x in script.arrays.items()), *script.lazy])
    return Case(text, script.run, lambda: script.run("reference"), script.in_numpy)

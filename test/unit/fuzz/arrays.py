"""Awkward sizes, and arrays in assorted layouts."""

from dataclasses import dataclass
from math import prod

import numpy as np

from kopt.runtime.arrays import DTYPES as SIGNLESS

DTYPES = {**SIGNLESS, **{f"u{bits}": np.dtype(f"u{bits // 8}") for bits in (8, 16, 32, 64)}}
HALVES = ("f16", "bf16")

_SMALL = (1, 2, 3, 5, 7, 8, 9, 13, 17)
_AROUND_TILES = tuple(n + d for n in (16, 32, 64, 96, 128, 192, 256, 512, 1024) for d in (-1, 0, 1))
_HEADS = (16, 16, 32, 48, 64, 80, 128)
_WORTH_SPLITTING = 2**17


def is_float(element):
    return "f" in element


def in_pairs(function, x, axes, **options):
    """A ufunc's reduction. NumPy's sums drift unless they go along memory."""
    last = tuple(range(-np.size(axes), 0))
    return function.reduce(np.asarray(np.moveaxis(x, axes, last), order="C"), last, **options)


def random_sizes(rng, axes, room, may_be_long=True):
    """Their product is at most `room`, but for a long axis whose reductions workers would share."""
    style = rng.random()
    options = _SMALL * 2 + (_HEADS * 3 if 0.55 < style < 0.8 else _AROUND_TILES)
    sizes = {axis: rng.choice(options) for axis in axes}
    long = rng.choice(axes) if may_be_long and style > 0.93 else None
    if long:
        sizes[long], room = 1, 130
    for axis in rng.sample(axes, len(axes)) * 2:
        if prod(sizes.values()) > room:
            fitting = [n for n in options if n * prod(sizes.values()) <= room * sizes[axis]]
            sizes[axis] = rng.choice(fitting or _SMALL[:3])
    if long:
        sizes[long] = max(1024, _WORTH_SPLITTING // prod(sizes.values())) + rng.choice((1, 7, 130))
    elif 0.45 < style < 0.53:
        sizes[rng.choice(axes)] = 0
    return sizes


@dataclass
class Array:
    """How to make an input, the same each time."""

    element: str
    shape: tuple[int, ...]
    order: list[int]
    steps: list[int]
    seed: int
    below: int | None = None
    """For positions, their bound."""

    @staticmethod
    def random(rng, element, shape, below=None):
        order, steps = list(range(len(shape))), [1] * len(shape)
        if rng.random() > 0.6:
            order = rng.sample(order, len(order))
            steps = [rng.choice((1, 1, 2, -1)) for _ in shape]
        return Array(element, tuple(shape), order, steps, rng.getrandbits(16), below)

    def values(self):
        rng = np.random.default_rng(self.seed)
        if is_float(self.element):
            return rng.uniform(-1, 1, self.shape).astype("f").astype(DTYPES[self.element])
        low, high = (-9, 10) if self.below is None else (0, max(1, self.below))
        return rng.integers(low, high, self.shape).astype(DTYPES[self.element])

    def laid_out(self):
        """The elements that a step passes over hold NaN, or -1."""
        stored = [self.shape[axis] * abs(self.steps[axis]) for axis in self.order]
        memory = np.full(stored, np.nan if is_float(self.element) else -1)
        memory = memory.astype(DTYPES[self.element]).transpose(np.argsort(self.order))
        array = memory[(*(slice(None, None, step) for step in self.steps), ...)]
        array[...] = self.values()
        return array

    def exact(self):
        return self.values().astype(np.float64) if is_float(self.element) else self.values()

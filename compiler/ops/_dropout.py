"""Dropout with no stored mask: whether an element stays follows from a seed and its position."""

from __future__ import annotations

import sys
from numbers import Integral, Real
from typing import Any

import numpy as np

from .. import intent
from ..calling.interception import recorded, recorder
from ..errors import Error
from ..intent import language as I
from ..lazy.randomness import stream
from ..runtime import arrays

_SEEDS, _WORDS = 2**63, 2**32


@intent.fn
def is_kept(seed: Any, threshold: Any, rows: Any, columns: Any) -> Any:
    """For each of `rows` and then of `columns`, which are indices.

    Philox is too dear for every pair, so it only gives each row the two keys of a 32-bit hash.
    """
    first = I.random.bits(I.cast(seed, I.u64), 2 * rows)[..., None]
    second = I.random.bits(I.cast(seed, I.u64), 2 * rows + 1)[..., None]
    word = I.cast(columns, I.u32) * 0x9E3779B9 + first
    word = (word ^ (word >> 16)) * 0x85EBCA6B + second
    return (word ^ (word >> 15)) * 0xC2B2AE35 >= threshold


@recorded(lambda _: [()])
def _draw_array(beside: Any) -> Any:
    """A call of its own, which `jit` makes again even where it replays only the op's kernel."""
    return arrays.like([beside], np.array(stream.generator.integers(_SEEDS)))


def _draw_seed(beside: Any) -> Any:
    """From the generator that the array's own library would use."""
    if arrays.is_torch(beside):
        return int(sys.modules["torch"].randint(_SEEDS - 1, (), device="cpu"))
    if recorder.get():
        return _draw_array(beside.detach() if arrays.is_tensor(beside) else beside)
    return int(stream.generator.integers(_SEEDS))


def read_dropout(rate: Any, seed: Any, beside: Any) -> tuple[Any, ...]:
    """The seed, the threshold and the gain of what stays. There are none for a rate of 0."""
    if seed is None and type(rate) is float and not rate:
        return ()
    if not isinstance(rate, Real) or not 0 <= float(rate) <= 1:
        raise Error(f"dropout must be a number from 0 to 1, not {rate!r}")
    is_number = isinstance(seed, Integral) and 0 <= int(seed) < _SEEDS
    if not (seed is None or is_number or arrays.is_array(seed)):
        raise Error(f"seed must be an integer from 0 to 2^63 - 1, or None, not {seed!r}")
    if not (rate := float(rate)):
        return ()
    threshold, gain = min(round(rate * _WORDS), _WORDS - 1), 1 / (1 - rate) if rate < 1 else 0.0
    return _draw_seed(beside) if seed is None else seed, threshold, gain

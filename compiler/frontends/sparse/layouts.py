"""Layouts as values: a copy of which blocks are live, so that no later change can go unseen."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from ...errors import BadValueError


@dataclass(frozen=True)
class Layout:
    shape: tuple[int, ...]
    bits: bytes

    @staticmethod
    def of(array: np.ndarray, role: str) -> Layout:
        is_live = array != 0
        if array.dtype != bool and not np.array_equal(is_live, array):
            raise BadValueError(f"{role} must hold only 0 and 1")
        return Layout(array.shape, np.packbits(is_live).tobytes())

    @property
    def array(self) -> np.ndarray:
        flat = np.unpackbits(np.frombuffer(self.bits, np.uint8), count=prod(self.shape))
        return flat.reshape(self.shape).view(bool)

    @property
    def nbytes(self) -> int:
        return len(self.bits)

    @cached_property
    def live(self) -> int:
        return int.from_bytes(self.bits, "little").bit_count()

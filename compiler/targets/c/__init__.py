"""The `c` target: standalone, vectorised and threaded C."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..base import Cache, Launch, Target
from ..host import has_bf16_products, second_cache_bytes, widest_vector_bytes
from ..interface import Interface, Source
from .launcher import load


@dataclass(frozen=True)
class C(Target):
    name = "c"
    prints_one_file = True

    bf16: bool = has_bf16_products()
    """Multiply bf16 factors as they are. By default, if the processor has instructions for that."""
    second_cache: int = second_cache_bytes()
    """The bytes that a product's tiles are sized for. By default, those of this processor."""
    vector_bytes: int = widest_vector_bytes()
    """A recurrence's state goes through the tokens in strips of four vectors of this size."""

    def final_passes(self) -> Sequence[Any]:
        return self._compiler.final_passes()

    def load(self, source: Source, interface: Interface, cache: Cache) -> Launch:
        return load(source, interface, cache)

    def multiplies(self, element: str) -> bool:
        return self.bf16 and element == "bf16"

    def workers(self, threads: int) -> int:
        return threads

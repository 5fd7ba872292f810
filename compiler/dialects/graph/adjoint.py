"""What an op's `pull_back` works with, to hand its result's cotangent on to its operands.

The cotangent of a 16-bit float is an f32.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from xdsl.ir import Operation, SSAValue

from .attributes import Extent

Part = Any
"""An `Access`, a scalar, or what `Adjoint.apply` gave. It repeats along indices that it lacks."""


class Adjoint(Protocol):
    def wants(self, value: SSAValue) -> bool:
        """Whether a value has a cotangent. One that is given to any other is dropped."""
        ...

    def comes_of_a_sum(self, tensor: Part) -> bool:
        """By maps alone."""
        ...

    def add(self, thing: Operation | SSAValue) -> SSAValue: ...

    def apply(self, formula: Callable[..., Operation | SSAValue], *operands: Part) -> Part: ...

    def spread(self, part: Part, extents: Mapping[str, Extent]) -> SSAValue:
        """As a tensor with these axes."""
        ...

    def give(self, operand: Part, part: Part, extents: Mapping[str, Extent]) -> None:
        """Add to the cotangent of an `Access` or a scalar, summed over the other `extents`."""
        ...

    def give_whole(self, operand: SSAValue, cotangent: Operation | SSAValue) -> None: ...

    def give_window(
        self,
        source: SSAValue,
        subscripts: Sequence[Any],
        extents: Mapping[str, Extent],
        part: Part,
        guard: Part | None = None,
        is_padded: bool = False,
    ) -> None:
        """Add to the cotangent of what a gather with these arguments would read."""
        ...

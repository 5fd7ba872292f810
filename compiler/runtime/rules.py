"""What torch's autograd, lazy tensors and `vjp` each need to know of a call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol


class Rule(Protocol):
    """A call as a pure function, with its derivative.

    Both methods take arrays of any kind, and give new ones of that kind. None of those that they
    are given may need a gradient, and none is written.
    """

    @property
    def wanted(self) -> Sequence[int]:
        """The inputs that get a gradient."""
        ...

    @property
    def kept(self) -> Sequence[int]:
        """The outputs that `backward` reads."""
        ...

    def forward(self, inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        """The outputs, and what else is saved for `backward`."""
        ...

    def backward(
        self, inputs: Sequence[Any], held: Sequence[Any], cotangents: Sequence[Any]
    ) -> Sequence[Any]:
        """A gradient for each of `wanted`, with that input's shape and dtype.

        `held` has the kept outputs and then what was saved, unchanged since `forward` like the
        inputs. Each output has a cotangent of its shape and dtype, or None. One at least has one.
        """
        ...

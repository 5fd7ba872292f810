"""A kernel's `Rule`: the forward and backward programs that the compiler derives from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from ..compiling.outputs import Declared, infer_outputs
from ..runtime import arrays
from ..runtime.signatures import Derivation, Printed

Numbers = tuple[int, ...]
"""Of parameters, where a program's results count as `Out` parameters after its inputs."""


class Derived:
    """Its outputs are the written parameters. Arrays for the `Out` ones may follow its inputs."""

    def __init__(
        self,
        derive: Callable[[Numbers, Numbers | None], Derivation],
        load: Callable[[Printed], Any],
        roles: Sequence[str],
        wanted: Numbers,
        convert: Callable[[int, Any], Any] | None = None,
    ) -> None:
        """`derive` takes the wanted and the seeded parameters, and `load` gives a procedure.

        `convert` gives an input the dtype of its parameter, for a kernel that takes others too.
        """
        self._derive, self._load, self._convert, self.wanted = derive, load, convert, wanted
        self._inputs = [n for n, role in enumerate(roles) if role != "out"]
        self._written = [n for n, role in enumerate(roles) if role != "in"]
        self._wanted = tuple(self._inputs[n] for n in wanted)
        self._whole = derivation = derive(self._wanted, None)
        self.kept = [self._written.index(n) for n in derivation.kept]
        self.needs_forward = bool(derivation.kept or derivation.saved)
        self._forward, self._out_count = load(derivation.forward), roles.count("out")
        self.updated = [
            (self._written.index(n), at) for at, n in enumerate(self._inputs) if n in self._written
        ]
        """Each `InOut`'s place among the outputs, and among the inputs."""
        self._backward = cache(self._backward_for)

    def _read(self, inputs: Sequence[Any]) -> list[Any]:
        return list(map(self._convert, count(), inputs) if self._convert else inputs)

    def forward(self, inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        values = self._read(inputs)
        for at in (*(at for _, at in self.updated), *range(len(self._inputs), len(values))):
            copy = arrays.writable_copy(values[at])
            values[at] = arrays.like(inputs, copy) if isinstance(copy, np.ndarray) else copy
        return self._parted(values, arrays.as_tuple(self._forward.run(*values)))

    def declared(self, inputs: Sequence[Any]) -> tuple[Sequence[Declared], Sequence[Declared]]:
        """What `forward` gives, for inputs whose sizes may be symbolic."""
        parameters = [self._forward.interface[n] for n in self._inputs]
        given = [
            (getattr(x, "shape", ()), p.dtype) for x, p in zip(inputs, parameters, strict=True)
        ]
        return self._parted(given, infer_outputs(self._forward, inputs))

    def _parted(self, inputs: Sequence[Any], outs: Sequence[Any]) -> tuple[Any, Any]:
        outputs = list(outs[: self._out_count])
        for place, at in self.updated:
            outputs.insert(place, inputs[at])
        return outputs, outs[self._out_count :]

    def backward(
        self, inputs: Sequence[Any], held: Sequence[Any], cotangents: Sequence[Any]
    ) -> Sequence[Any]:
        backward = self._backward(tuple(each is not None for each in cotangents))
        given = [each for each in cotangents if each is not None]
        values = self._read(inputs[: len(self._inputs)])
        gradients = arrays.as_tuple(backward.run(*values, *held, *given))
        return [
            gradient if values[n] is inputs[n] else _as_typed_as(inputs[n], gradient)
            for n, gradient in zip(self.wanted, gradients, strict=True)
        ]

    def _backward_for(self, is_seeded: tuple[bool, ...]) -> Any:
        seeded = tuple(n for n, has in zip(self._written, is_seeded, strict=True) if has)
        floats = [n for n in self._written if self._forward.interface[n].dtype in arrays.ELEMENTS]
        is_all = len(seeded) == len(floats)
        return self._load((self._whole if is_all else self._derive(self._wanted, seeded)).backward)


def _as_typed_as(value: Any, gradient: Any) -> Any:
    """Lists and numbers have no dtype to go back to."""
    if (element := arrays.outline(value, "an input")[1]) is None:
        return gradient
    return arrays.like([gradient], arrays.readable(arrays.memory(gradient, "a gradient"), element))

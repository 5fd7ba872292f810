"""Matrices in GGUF's formats."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import numpy as np

from .. import intent
from ..errors import BadTypeError, BadValueError
from ..intent import language as I
from ..lazy.libraries import CONTENTS
from ..lazy.tensor import Tensor
from ._arguments import ABSENT, compiled, float_array
from ._formats import FORMATS, IN_INTENT, ON_TENSORS, Format, encoder

_ENCODED = "q8_0", "q4_0"


def _format(name: Any, known: Any = FORMATS) -> Format:
    if not isinstance(name, str) or name.lower() not in known:
        raise BadValueError(f"expected the format {' or '.join(map(repr, known))}, not {name!r}")
    return FORMATS[name.lower()]


def field_types(name: str) -> list[Any]:
    """Of a kernel's four parameters for a matrix of `rows`."""
    block = FORMATS[name].block
    kinds = [
        (I.dtype(f"{x.base.kind}{8 * x.base.itemsize}"), x.shape)
        for x in map(block.__getitem__, block.names or ())
    ]
    return [*(I.In[kind, ("rows", "blocks", *shape)] for kind, shape in kinds), ABSENT, ABSENT][:4]


def decoder(name: str) -> Any:
    """A helper from those parameters to the matrix."""
    decode, (weights, block) = IN_INTENT[name], FORMATS[name]
    has_four = len(block.names or ()) == 4

    @intent.fn
    def decoded(a: Any, b: Any, c: Any, d: Any) -> Any:
        if has_four:  # noqa: SIM108
            values = decode((a, b, c, d))
        else:
            values = decode((a, b))
        return I.reshape(values, (a.shape[0], a.shape[1] * weights))

    return decoded


def _dequantizer(name: str) -> Any:
    (A, B, C, D), decoded = field_types(name), decoder(name)
    Out = I.Out[I.f32, ("rows", f"blocks * {FORMATS[name].weights}")]

    @intent.kernel
    def dequantize(a: A, b: B, c: C, d: D, out: Out) -> None:
        out[...] = decoded(a, b, c, d)

    return dequantize


class Quantized(NamedTuple):
    """A matrix as the fields of its blocks, each an array of (rows, blocks, ...)."""

    format: str
    fields: tuple[Any, ...]

    @staticmethod
    def from_blocks(blocks: Any, format: str) -> "Quantized":
        """From (rows, bytes) of uint8, as the `gguf` package reads a tensor."""
        block = _format(format).block
        if not isinstance(blocks, np.ndarray) or blocks.dtype != np.uint8 or blocks.ndim != 2:
            raise BadTypeError("blocks must be a NumPy array of uint8, with a row for each row")
        if blocks.shape[1] % block.itemsize:
            problem = f"a block of {format} has {block.itemsize} bytes"
            raise BadValueError(f"{problem}, but a row has {blocks.shape[1]}")
        records = np.ascontiguousarray(blocks).view(block)
        return Quantized(format.lower(), tuple(np.array(records[x]) for x in block.names or ()))

    def to_blocks(self) -> np.ndarray:
        block = FORMATS[self.format].block
        records = np.empty(tuple(self.fields[0].shape), block)
        for name, field in zip(block.names or (), self.fields, strict=True):
            records[name] = np.asarray(field)
        return records.view(np.uint8)

    @property
    def shape(self) -> tuple[int, int]:
        if len(shape := tuple(self.fields[0].shape)) != 2:
            raise BadValueError(f"a matrix's first field must be (rows, blocks), but is {shape}")
        return shape[0], shape[1] * _format(self.format).weights

    def map(self, function: Callable[[Any], Any]) -> "Quantized":
        """With each field changed: into another kind of array, or to some of its rows."""
        return self._replace(fields=tuple(map(function, self.fields)))

    def dequantize(self, *, target: str | None = None) -> Any:
        """In f32."""
        if target is None and all(isinstance(each, Tensor) for each in self.fields):
            return ON_TENSORS[self.format](self.fields).reshape(self.shape)
        return compiled(_dequantizer, self.format, target=target)(*self.fields)


CONTENTS[Quantized] = tuple.__iter__  # So that `kopt.jit` can tell when one has changed.


def quantize(weight: Any, format: str, *, target: str | None = None) -> Quantized:
    """A matrix of (out, in) as "q8_0" or "q4_0", whose fields are its kind of array."""
    size, (shape, dtype) = _format(format, _ENCODED).weights, float_array(weight, "weight")
    if len(shape) != 2 or shape[1] % size:
        problem = f"{format} needs a matrix whose rows are a multiple of {size} long"
        raise BadValueError(f"{problem}, but weight has shape {shape}")
    weight = weight.detach() if hasattr(weight, "detach") else weight
    kernel = compiled(encoder, format.lower(), dtype, target=target)
    scales, codes = kernel(weight.reshape(shape[0], shape[1] // size, size))
    if not ((scales < inf) & (scales > -inf)).all():
        raise BadValueError(f"weight is not finite, or too large for the f16 scales of {format}")
    return Quantized(format.lower(), (scales, codes))

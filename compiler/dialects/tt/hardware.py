"""What a Tensix core has: its limits, the formats of its buffers, and its vector functions."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

EDGE = 32
"""The rows, and the columns, of a hardware tile."""

FIDELITIES = ("LoFi", "HiFi2", "HiFi3", "HiFi4")

FIRST_BUFFER, STAGING_BYTES = 1, 128
"""Buffer 0 holds the pieces of tiles that the reader and the writer move by hand."""


class Chip(NamedTuple):
    buffers: int
    l1_bytes: int
    """What the firmware and the kernels' code leave for buffers."""


CHIPS = {
    "blackhole": Chip(buffers=64, l1_bytes=1408 * 1024),
    "wormhole": Chip(buffers=32, l1_bytes=1344 * 1024),
}
CHIPS["any"] = Chip(*map(min, *CHIPS.values()))


class Role(Enum):
    WHOLE = "whole"
    """The work of all the others, in one order, before they are split."""
    CHECK = "check"
    """Runs on the host before a launch, and finds the accesses that would leave their tensor."""
    READER = "reader"
    COMPUTE = "compute"
    WRITER = "writer"


class Format(Enum):
    BF16 = "bf16"
    F32 = "f32"
    """Goes straight into DST, whole. The matrix unit cannot read it."""
    TF32 = "tf32"
    """Lies in L1 as f32, and loses 13 bits on its way into the matrix unit."""
    WORD = "word"
    """One integer, or a signal."""

    @property
    def page_bytes(self) -> int:
        return {"bf16": 2 * EDGE * EDGE, "word": 64}.get(self.value, 4 * EDGE * EDGE)


def dst_tiles(element: str, *, is_halved: bool = True) -> int:
    """With DST in halves, one is packed while the other is computed."""
    return (4 if element == "f32" else 8) * (1 if is_halved else 2)


class Function(NamedTuple):
    """Its operands are the registers that it reads, the one that it sets, and then scalars."""

    init: str
    sources: int = 0
    scalars: int = 0
    is_in_place: bool = False
    """Whether it also reads the register that it sets."""


OWN = "vector"
"""The init of the functions that kopt brings itself."""

_UNARY = "abs asin cos erf erfc exp exp2 floor log log1p negative sin sqrt tanh transpose"
_BINARY = "add sub mul div pow eq ne lt le gt ge"
MONOIDS = ("add", "mul", "max", "min")

FUNCTIONS: dict[str, Function] = {
    **{name: Function(name, is_in_place=True) for name in _UNARY.split()},
    **{name: Function(name, sources=2) for name in _BINARY.split()},
    **{f"{name}_scalar": Function("scalar", 0, 1, True) for name in ("add", "sub", "mul")},
    "where": Function("where", sources=3),
    "fill": Function("fill", scalars=1),
    "move": Function(OWN, sources=1),
    **dict.fromkeys(("max", "min"), Function(OWN, sources=2)),
    **dict.fromkeys(("round_bf16", "round_f16"), Function(OWN, is_in_place=True)),
    # Positions that count from a scalar, down each column or across each row.
    **dict.fromkeys(("iota_down", "iota_across"), Function(OWN, scalars=1)),
    # Keeps so many rows and columns, and sets the rest to a third scalar.
    "mask": Function(OWN, 0, 3, True),
    # Fills each column, or each row, with its first element or with its reduction.
    **{
        f"{name}_{way}": Function(OWN, is_in_place=True)
        for name in ("spread", *MONOIDS)
        for way in ("down", "across")
    },
}

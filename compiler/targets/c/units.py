"""Generated C in pieces that are built apart: at once on all cores, and each only once."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from ..interface import Unit
from .support import declarations_for, routine_units

KERNEL_PARAMETERS = {
    "arguments": "const void *",
    "team": "kopt_team *",
    "threads": "int ",
    "own": "char *",
    "fault": "int64_t *",
}


class Kernel(NamedTuple):
    name: str
    arguments: str
    """The definition of their struct."""
    function: str
    """Without its storage class."""
    structure: str
    """Equal for kernels that differ only in their names."""

    @property
    def symbol(self) -> str:
        return f"kopt_kernel_{hashlib.sha256(self.structure.encode()).hexdigest()[:32]}"

    @property
    def renaming(self) -> str:
        return f"#define {self.name} {self.symbol}\n"


def units_of(kernels: Sequence[Kernel], entry: str, has_loops: bool) -> list[Unit]:
    """The last is the entry point. With no loops it gains nothing from optimising."""
    units = routine_units("".join([*(kernel.function for kernel in kernels), entry]))
    for kernel in kernels:
        support = declarations_for(kernel.function)
        text = f"{support}{kernel.renaming}{kernel.arguments}{kernel.function}"
        units.append(Unit(text, support + kernel.structure))
    parameters = ", ".join(KERNEL_PARAMETERS.values())
    declared = "".join(
        f"{kernel.renaming}{kernel.arguments}void {kernel.name}({parameters});\n"
        for kernel in kernels
    )
    return [
        *units,
        Unit(f"{declarations_for(declared + entry)}{declared}{entry}", None, has_loops),
    ]

"""The machine that each target is scheduled for."""

from ...errors import Error
from .base import FEW_ROWS, Machine, Recurrences
from .cpu import CPU, NUMPY
from .gpu import GPU
from .tensix import TENSIX

__all__ = ["FEW_ROWS", "MACHINES", "Machine", "Recurrences", "machine_of"]

MACHINES: dict[str, Machine] = {"c": CPU, "numpy": NUMPY, "triton": GPU, "tenstorrent": TENSIX}


def machine_of(target: str) -> Machine:
    if target not in MACHINES:
        raise Error(f"schedule: no target '{target}': use {' or '.join(MACHINES)}")
    return MACHINES[target]

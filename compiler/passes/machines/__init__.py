"""The machine that each target is scheduled for."""

from .base import Machine
from .cpu import CPU, NUMPY
from .gpu import GPU
from .tensix import TENSIX

MACHINES: dict[str, Machine] = {"c": CPU, "numpy": NUMPY, "triton": GPU, "tenstorrent": TENSIX}

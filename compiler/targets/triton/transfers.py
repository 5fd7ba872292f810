"""Copying a call's host arrays to a GPU and back, with their strides and their overlaps."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any
from weakref import finalize

import numpy as np
import torch

from ...dialects.frozen import is_frozen
from ...errors import Error
from ..addresses import regions_of
from .tensors import Window

_ALIGNMENT = 16  # Triton loads vectors from addresses that are multiples of it.
_constants: dict[tuple[int, Any], Window] = {}


def _bytes_at(low: int, high: int) -> Any:
    if low == high:
        return torch.empty(0, dtype=torch.uint8)
    return torch.frombuffer((ctypes.c_char * (high - low)).from_address(low), dtype=torch.uint8)


def upload(arrays: dict[int, np.ndarray], device: Any, is_captured: bool) -> dict[int, Window]:
    windows = {n: _constants.get((id(array), device)) for n, array in arrays.items()}
    if is_captured and None in windows.values():
        raise Error(
            "a CUDA graph cannot capture a copy from the host: move the inputs to the GPU, and "
            "make one call before the capture"
        )
    for region in regions_of({n: array for n, array in arrays.items() if windows[n] is None}):
        shift = region.low % _ALIGNMENT
        memory = torch.empty(shift + region.high - region.low, dtype=torch.uint8, device=device)
        memory[shift:].copy_(_bytes_at(region.low, region.high))
        for number, array in ((n, arrays[n]) for n in region.numbers):
            address = memory.data_ptr() + shift + array.ctypes.data - region.low
            window = Window.onto(memory, address, array, getattr(torch, array.dtype.name), device)
            windows[number] = window
            if is_frozen(array) and len(region.numbers) == 1:
                _constants[id(array), device] = window
                finalize(array, _constants.pop, (id(array), device), None)
    return {number: window for number, window in windows.items() if window}


def download(arrays: Sequence[tuple[np.ndarray, Window]]) -> None:
    """Only the arrays' own elements are written, and not what lies between them."""
    for array, window in arrays:
        if array.size and array.flags.writeable:
            memory, offset = window.memory.cpu().numpy(), window.address - window.memory.data_ptr()
            array[...] = np.ndarray(array.shape, array.dtype, memory, offset, array.strides)

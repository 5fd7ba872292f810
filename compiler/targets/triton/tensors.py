"""The tensors that generated code is given: torch's own on a GPU, and any memory with strides."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

from ...errors import BadTypeError
from ..addresses import byte_range
from ..devices import DeviceArray


def numpy_dtype(dtype: object) -> np.dtype:
    """NumPy's type for torch's."""
    name = str(dtype).removeprefix("torch.")
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


class TorchArray(DeviceArray):
    target = "triton"

    @classmethod
    def of(cls, tensor: Any, role: str = "a tensor") -> TorchArray:
        import torch

        try:
            dtype = numpy_dtype(tensor.dtype)
        except TypeError:
            dtype = None
        if dtype is None or dtype.kind == "c" or tensor.layout != torch.strided:
            raise BadTypeError(f"{role} is not a dense tensor of real numbers")
        strides = tuple(step * dtype.itemsize for step in tensor.stride())
        return cls(tensor, tuple(tensor.shape), strides, dtype)

    def _torch_dtype(self, dtype: np.dtype) -> Any:
        import torch

        return getattr(torch, dtype.name)

    @property
    def allocation(self) -> int:
        return self.tensor.untyped_storage().data_ptr()

    def overlaps(self, other: DeviceArray, *, is_exact: bool) -> bool:
        starts = [each.tensor.data_ptr() for each in (self, other)]
        (low, high), (other_low, other_high) = map(byte_range, starts, (self, other))
        if max(low, other_low) >= min(high, other_high) or not is_exact:
            return max(low, other_low) < min(high, other_high)
        # Only addresses are compared, so this memory is never touched.
        lowest = min(low, other_low)
        memory = np.empty(max(high, other_high) - lowest, np.uint8)
        mine, theirs = (
            np.ndarray(each.shape, each.dtype, memory, start - lowest, each.strides)
            for each, start in zip((self, other), starts, strict=True)
        )
        return np.shares_memory(mine, theirs)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype) -> TorchArray:
        return self.of(self.tensor.new_empty(shape, dtype=self._torch_dtype(dtype)))

    def astype(self, dtype: np.dtype) -> TorchArray:
        return self.of(self.empty(self.shape, dtype).tensor.copy_(self.tensor))

    def view(self, dtype: np.dtype) -> TorchArray:
        return self.of(self.tensor.view(self._torch_dtype(dtype)))

    def squeeze(self, axes: tuple[int, ...]) -> TorchArray:
        return self.of(self.tensor.squeeze(axes)) if axes else self

    def __setitem__(self, everything: Any, source: Any) -> None:
        self.tensor.copy_(source.tensor)


@dataclass(frozen=True)
class Window:
    """As much of a torch tensor as generated code and Triton use. Its strides may be negative."""

    memory: Any
    """What owns the bytes: a torch tensor on a GPU, or an array in the interpreter."""
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any
    device: Any = None

    @staticmethod
    def onto(
        memory: Any, address: int, array: np.ndarray, dtype: Any, device: Any = None
    ) -> Window:
        strides = tuple(step // array.itemsize for step in array.strides)
        return Window(memory, address, array.shape, strides, dtype, device)

    def data_ptr(self) -> int:
        return self.address

    def stride(self, axis: int) -> int:
        return self.strides[axis]

    def numel(self) -> int:
        return prod(self.shape)

    def view(self, dtype: Any) -> Window:
        return replace(self, dtype=dtype)

    def item(self) -> Any:
        return self.memory.item()

    def tolist(self) -> Any:
        return self.memory.tolist()

    def clone(self) -> Any:
        """With `copy_`, it lets the autotuner undo a trial."""
        return self.memory.clone()

    def copy_(self, saved: Any) -> None:
        self.memory.copy_(saved)

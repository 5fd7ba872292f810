"""Tensors in an accelerator's memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from math import prod
from typing import Any, ClassVar

import numpy as np


class DeviceArray(ABC):
    """It has those attributes of an ndarray that the runtime reads. Strides count bytes."""

    target: ClassVar[str]
    """The name of the target that takes it."""

    def __init__(
        self, tensor: Any, shape: tuple[int, ...], strides: tuple[int, ...], dtype: np.dtype
    ) -> None:
        self.tensor, self.shape, self.strides, self.dtype = tensor, shape, strides, dtype
        self.ndim, self.size, self.itemsize = len(shape), prod(shape), dtype.itemsize

    @property
    @abstractmethod
    def allocation(self) -> int:
        """Equal for tensors that may share memory."""

    def overlaps(self, other: DeviceArray, *, is_exact: bool) -> bool:
        return self.allocation == other.allocation

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: np.dtype) -> DeviceArray:
        """A new row-major tensor on the same device."""

    @abstractmethod
    def astype(self, dtype: np.dtype) -> DeviceArray:
        """A row-major copy."""

    @abstractmethod
    def view(self, dtype: np.dtype) -> DeviceArray:
        """The same memory, as elements of another type of the same size."""

    @abstractmethod
    def squeeze(self, axes: tuple[int, ...]) -> DeviceArray: ...

    @abstractmethod
    def __setitem__(self, everything: Any, source: Any) -> None:
        """`array[...] = source`."""

"""ttnn's tensors, as the runtime sees them."""

from __future__ import annotations

from importlib import import_module
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

from ...errors import BadTypeError
from ..devices import DeviceArray

_NAMES = {np.dtype(ml_dtypes.bfloat16): "bfloat16", np.dtype(np.float32): "float32"}


def _ttnn_dtype(dtype: np.dtype) -> Any:
    if dtype not in _NAMES:
        raise BadTypeError(f"kopt keeps only bf16 and f32 on a Tenstorrent device, not {dtype}")
    return getattr(import_module("ttnn"), _NAMES[dtype])


class TtnnArray(DeviceArray):
    """It lies in tiles, so its strides are only those that its shape would have."""

    target = "tenstorrent"

    def __init__(self, tensor: Any) -> None:
        dtype = next(dtype for dtype in _NAMES if _ttnn_dtype(dtype) == tensor.dtype)
        shape = tuple(tensor.shape)
        strides = tuple(dtype.itemsize * prod(shape[axis + 1 :]) for axis in range(len(shape)))
        super().__init__(tensor, shape, strides, dtype)

    @staticmethod
    def of(tensor: Any, role: str) -> TtnnArray:
        ttnn = import_module("ttnn")

        def require(condition: object, problem: str) -> None:
            if not condition:
                raise BadTypeError(f"{role} {problem}")

        is_there = tensor.storage_type() == ttnn.StorageType.DEVICE
        require(is_there, "is a ttnn tensor on the host: use ttnn.to_device")
        require(tensor.is_allocated(), "has been deallocated")
        is_float = tensor.dtype in map(_ttnn_dtype, _NAMES)
        require(is_float, f"is {tensor.dtype}: use bfloat16 or float32, and NumPy for integers")
        is_tiled = tensor.layout == ttnn.TILE_LAYOUT and list(tensor.tile.tile_shape) == [32, 32]
        require(is_tiled, "must be in tile layout, with tiles of 32 by 32: use ttnn.to_layout")
        require(not tensor.is_sharded(), "is sharded, but must be interleaved in L1 or DRAM")
        whole = [*tensor.shape][:-2] + [-(-n // 32) * 32 for n in [1, 1, *tensor.shape][-2:]]
        require([*tensor.padded_shape] == whole, "is padded to more than whole tiles")
        return TtnnArray(tensor)

    @property
    def allocation(self) -> int:
        if not self.size:
            return id(self.tensor)
        return hash((self.tensor.memory_config().buffer_type, self.tensor.buffer_address()))

    def empty(self, shape: tuple[int, ...], dtype: np.dtype) -> TtnnArray:
        """In L1 if this is, as with ttnn's own ops."""
        ttnn, like = import_module("ttnn"), self.tensor
        try:
            tensor = ttnn.allocate_tensor_on_device(
                ttnn.Shape(shape),
                _ttnn_dtype(dtype),
                ttnn.TILE_LAYOUT,
                like.device(),
                like.memory_config(),
            )
        except RuntimeError as error:
            if "out of memory" in str(error).lower():
                raise MemoryError from error
            raise
        return TtnnArray(tensor)

    def astype(self, dtype: np.dtype) -> TtnnArray:
        ttnn = import_module("ttnn")
        if dtype == self.dtype:
            return TtnnArray(ttnn.clone(self.tensor))
        return TtnnArray(ttnn.typecast(self.tensor, _ttnn_dtype(dtype)))

    def view(self, dtype: np.dtype) -> TtnnArray:
        if dtype != self.dtype:
            raise BadTypeError(f"a ttnn tensor of {self.dtype} cannot be read as {dtype}")
        return self

    def squeeze(self, axes: tuple[int, ...]) -> TtnnArray:
        shape = [n for axis, n in enumerate(self.shape) if axis not in axes]
        return TtnnArray(import_module("ttnn").reshape(self.tensor, shape)) if axes else self

    def __setitem__(self, everything: Any, source: Any) -> None:
        import_module("ttnn").copy(source.tensor, self.tensor)

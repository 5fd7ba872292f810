"""Tables that never change, so that a device may keep its copy of one."""

import numpy as np


class _FrozenBytes(bytes):
    """Plain bytes prove nothing: NumPy unpickles an array as a writable view of them."""


def frozen(table: np.ndarray) -> np.ndarray:
    return np.ndarray(table.shape, table.dtype, _FrozenBytes(table.tobytes()))


def is_frozen(array: np.ndarray) -> bool:
    return isinstance(array.base, _FrozenBytes)

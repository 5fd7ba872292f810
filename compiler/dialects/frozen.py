"""Tables that never change, so that a device may keep its copy of one."""

import numpy as np


class _Owner:
    """Lends a table's memory for reading only. NumPy's own flag could be turned back on."""

    def __init__(self, table: np.ndarray) -> None:
        self._table = table
        self.__array_interface__ = {**table.__array_interface__, "data": (table.ctypes.data, True)}


def frozen(table: np.ndarray) -> np.ndarray:
    """It is not copied, so the caller must let go of it."""
    return np.asarray(_Owner(table))


def is_frozen(array: np.ndarray) -> bool:
    return isinstance(array.base, _Owner)

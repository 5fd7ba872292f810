"""Where a NumPy array's memory is, at a tenth of the cost of `array.ctypes`."""

from ctypes import c_size_t

import numpy as np

_word_at = c_size_t.from_address
_DATA_FIELD = object.__basicsize__
"""In NumPy's C interface, the pointer is what follows the header that all objects have."""


def address(array: np.ndarray) -> int:
    return _word_at(id(array) + _DATA_FIELD).value

"""Guard bands around the buffers that the interpreter is given."""

import numpy as np

from kopt.targets.addresses import regions_of
from kopt.targets.triton import interpreter

BAND = 4096


class Banded:
    """Memory between two bands of 0xff, which reads as NaN and must stay as it is."""

    def __init__(self):
        self.blocks = []

    def reserve(self, size, like=0):
        """Bytes that lie in their 16-byte line as those at the address `like` do."""
        block = np.full(size + 2 * BAND + 16, 0xFF, np.uint8)
        start = BAND + (like - block.ctypes.data) % 16
        self.blocks.append((block, start, start + size))
        return block, start

    def empty(self, shape, dtype):
        dtype = interpreter.numpy_dtype(dtype)
        return np.ndarray(shape, dtype, *self.reserve(int(np.prod(shape)) * dtype.itemsize))

    def moved(self, arrays):
        """Copies with the same strides, which overlap as the arrays do."""
        copies = {}
        for region in regions_of(dict(enumerate(arrays))):
            block, start = self.reserve(region.high - region.low, region.low)
            for number in region.numbers:
                array = arrays[number]
                offset = start + array.ctypes.data - region.low
                copies[number] = np.ndarray(array.shape, array.dtype, block, offset, array.strides)
                copies[number][...] = array
        return [copies[number] for number in range(len(arrays))]

    def check(self):
        for block, start, stop in self.blocks:
            is_intact = (block[:start] == 0xFF).all() and (block[stop:] == 0xFF).all()
            assert is_intact, "a kernel wrote outside a buffer"

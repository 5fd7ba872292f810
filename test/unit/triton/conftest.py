import contextlib

import numpy as np
import pytest

pytest.importorskip("triton")

import torch

from kopt.targets.triton import interpreter, launcher, transfers
from kopt.targets.triton.tensors import Window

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
        for region in transfers.regions_of(dict(enumerate(arrays))):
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


@pytest.fixture(autouse=True)
def _guard_bands(monkeypatch):
    """The interpreter would not notice a store out of bounds."""
    interpret = launcher._Launcher._interpreted

    def guarded(self, arrays):
        memory = Banded()
        copies = memory.moved(arrays)
        try:
            with monkeypatch.context() as patch:
                patch.setattr(interpreter, "empty", memory.empty)
                interpret(self, copies)
        finally:
            memory.check()
            for array, copy in zip(arrays, copies, strict=True):
                if array.flags.writeable:
                    array[...] = copy

    monkeypatch.setattr(launcher._Launcher, "_interpreted", guarded)
    monkeypatch.setenv("KOPT_TARGET", "triton")


class OnCard(torch.Tensor):
    is_cuda = True


@pytest.fixture
def to_card(monkeypatch):
    """Moves an array to the GPU. With none, the launcher's GPU path runs on CPU tensors."""
    monkeypatch.delenv("KOPT_TARGET")
    if launcher.has_gpu():
        yield lambda array: torch.as_tensor(array).cuda()
        return
    load, argument = launcher.load_module, interpreter._argument
    stand_ins = {"triton.language.extra": interpreter.STAND_INS["triton.language.extra"]}
    properties = interpreter.STAND_INS["torch"].cuda.get_device_properties

    def pointer_or_number(parameter, value):
        if isinstance(value, torch.Tensor | Window):
            value = Window(None, value.data_ptr(), (), (), str(value.dtype).removeprefix("torch."))
        return argument(parameter, value)

    monkeypatch.setattr(launcher, "has_gpu", lambda: True)
    monkeypatch.setattr(launcher, "current_device", lambda: torch.device("cpu"))
    monkeypatch.setattr(launcher, "load_module", lambda source: load(source, stand_ins))
    monkeypatch.setattr(interpreter, "_argument", pointer_or_number)
    monkeypatch.setattr(torch.cuda, "device", lambda _: contextlib.nullcontext())
    monkeypatch.setattr(torch.cuda, "get_device_properties", properties)
    with interpreter.interpreting():
        yield lambda array: torch.as_tensor(array).clone().as_subclass(OnCard)

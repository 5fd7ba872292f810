import contextlib

import pytest

pytest.importorskip("triton")

import torch
from bands import Banded

from kopt.targets.triton import interpreter, launcher
from kopt.targets.triton.tensors import Window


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
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    monkeypatch.setattr(torch.cuda, "get_device_properties", properties)
    with interpreter.interpreting():
        yield lambda array: torch.as_tensor(array).clone().as_subclass(OnCard)

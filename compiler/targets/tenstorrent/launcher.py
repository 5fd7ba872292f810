"""Run the generated launcher, on a device through ttnn or else in the interpreter."""

from __future__ import annotations

import atexit
import warnings
from collections.abc import Sequence
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import Error, user_frame
from ..base import Launch
from ..devices import DeviceArray
from ..interface import Source
from . import standalone

if TYPE_CHECKING:
    from .interpreter import Interpreter


@cache
def _opened_device() -> Any:
    ttnn = import_module("ttnn")
    if not ttnn.GetNumAvailableDevices():
        return None
    device = ttnn.open_device(device_id=0)
    atexit.register(ttnn.close_device, device)
    return device


def _device_for_host_arrays() -> Any:
    """ttnn's default device, or else the first, which then stays open. None if there is none."""
    if not find_spec("ttnn"):
        return None
    return import_module("ttnn").GetDefaultDevice() or _opened_device()


class _InterpretedCall:
    """Stands in for `standalone.Call`. As there, a program works on copies of host arrays."""

    def __init__(self, interpreters: Sequence[Interpreter], cores: int) -> None:
        self.interpreters, self.cores = interpreters, cores
        self.copies: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.written: set[int] = set()

    def __enter__(self) -> _InterpretedCall:
        return self

    def __exit__(self, *failure: object) -> None:
        for array, copy in (self.copies[key] for key in self.written):
            with np.errstate(over="ignore", invalid="ignore"):
                array[...] = copy

    def empty(self, shape: Sequence[int], format: str) -> np.ndarray:
        return np.full(shape, np.nan, np.float32)

    def launch(
        self, program: standalone.Program, cores: int, tensors: list[Any], scalars: list[Any]
    ) -> None:
        if not cores:
            return
        program.vet(tensors, scalars)
        for array, (format, is_written) in zip(tensors, program.tensors, strict=True):
            if id(array) not in self.copies:
                with np.errstate(invalid="ignore"):
                    self.copies[id(array)] = array, array.astype(int if format == "i32" else "f4")
            self.written |= {id(array)} if is_written else set()
        copies = [self.copies[id(array)][1] for array in tensors]
        self.interpreters[program.number].run(cores, [*copies, *scalars])


class _Launcher:
    def __init__(self, source: Source, cores: int, is_interpreted: bool) -> None:
        self.source, self.cores, self.is_interpreted = source, cores, is_interpreted
        self.code = compile(source.for_launcher["calls"], "<kopt tenstorrent launcher>", "exec")

    def _run_with(self, call: Any) -> Any:
        namespace = {**vars(standalone), "Call": call}
        exec(self.code, namespace)
        return namespace["run"]

    @cached_property
    def on_device(self) -> Any:
        files = self.source.files

        class Call(standalone.Call):
            def read(self, name: str) -> str:
                return files[name]

        return self._run_with(Call)

    @cached_property
    def interpreted(self) -> Any:
        from .interpreter import interpreters_of

        interpreters = interpreters_of(self.source.for_launcher["ir"])
        return self._run_with(lambda device: _InterpretedCall(interpreters, self.cores))

    def __call__(
        self, threads: int, sizes: Sequence[int], inputs: Sequence[Any], out: Sequence[Any]
    ) -> None:
        arrays = [*inputs, *out]
        try:
            if tensors := [array.tensor for array in arrays if isinstance(array, DeviceArray)]:
                if self.is_interpreted:
                    raise Error("the interpreter takes host arrays, not ttnn's tensors")
                self._launch(tensors[0].device(), arrays)
            elif not self.is_interpreted and (device := _device_for_host_arrays()):
                self._launch(device, arrays)
            else:
                if not self.is_interpreted:
                    message = "there is no Tenstorrent device, so kopt runs its slow interpreter"
                    warnings.warn(message, stacklevel=user_frame()[1])
                self.interpreted(None, *arrays)
        except standalone.Refusal as refusal:
            where = None if refusal.site is None else self.source.checks[refusal.site]
            raise Error(str(refusal), where) from None

    def _launch(self, device: Any, arrays: Sequence[Any]) -> None:
        try:
            self.on_device(device, *(x.tensor if isinstance(x, DeviceArray) else x for x in arrays))
        except standalone.Refusal:
            raise
        except RuntimeError as error:
            cause = str(error).partition("backtrace:")[0].strip()
            raise Error(f"ttnn could not run the kernel: {cause}") from error


def load(source: Source, cores: int, is_interpreted: bool) -> Launch:
    return _Launcher(source, cores, is_interpreted)

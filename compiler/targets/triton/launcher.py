"""Run a generated module: on a GPU through torch, or else in Triton's interpreter."""

from __future__ import annotations

import builtins
import hashlib
import linecache
import sys
import threading
import warnings
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from types import ModuleType
from typing import Any
from weakref import ref

import numpy as np

from ...dialects.frozen import is_frozen
from ...errors import BadTypeError, Error, user_frame
from ..base import Launch
from ..interface import Interface
from .tensors import TorchArray

_REMEMBERED_CALLS = 1024


def load_module(source: str, stand_ins: Mapping[str, object] | None = None) -> ModuleType:
    """Triton reads a kernel's source back, so that goes into `linecache`."""
    name = f"kopt_triton_{hashlib.sha256(source.encode()).hexdigest()[:16]}"
    module, origin = ModuleType(name), f"<{name}>.py"
    linecache.cache[origin] = (len(source), None, source.splitlines(keepends=True), origin)

    def find(wanted: str, *rest: Any) -> object:
        return (stand_ins or {}).get(wanted) or builtins.__import__(wanted, *rest)

    if stand_ins:
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": find}
    exec(compile(source, origin, "exec"), vars(module))
    return module


@cache
def has_gpu() -> bool:
    if find_spec("torch") is None:
        return False
    import torch

    return torch.cuda.is_available()


def current_device() -> Any:
    import torch

    return torch.device("cuda", torch.cuda.current_device())


class _Launcher:
    def __init__(self, source: str, interface: Interface) -> None:
        self.source, self.interface = source, interface
        self.module: ModuleType | None = None
        self.turn = threading.Lock()
        """Triton's autotuner keeps a call's arguments, and its copies of them, in itself."""
        self.passed: dict[Hashable, Sequence[Any]] = {}
        """The calls whose checks held, with the tables whose identities are in their keys."""

    def __call__(
        self, threads: int, sizes: Sequence[int], inputs: Sequence[Any], out: Sequence[Any]
    ) -> None:
        arrays = [*inputs, *out]
        devices = {x.tensor.device for x in arrays if isinstance(x, TorchArray)}
        if len(devices) > 1:
            raise BadTypeError(f"the tensors are on {' and '.join(sorted(map(str, devices)))}")
        if devices or has_gpu():
            self._on_gpu(sizes, arrays, next(iter(devices), None))
        else:
            self._interpreted(arrays)

    def _with_numbers(self, arrays: Sequence[Any]) -> list[Any]:
        """A scalar of the host's that is only read is passed by value."""
        return [
            array.item()
            if isinstance(array, np.ndarray) and not (array.shape or self._is_written(number))
            else array
            for number, array in enumerate(arrays)
        ]

    def _is_written(self, number: int) -> bool:
        assert self.module
        return number in self.module.WRITTEN or number >= len(self.interface.inputs)

    def _run(self, arrays: Sequence[Any], **options: bool) -> None:
        assert self.module
        count = len(self.interface.inputs)
        try:
            self.module.run(*arrays[:count], *[arrays[count:]] * (len(arrays) > count), **options)
        except getattr(self.module, "Fault", ()) as fault:
            site, index, extent = fault.args
            if site > len(self.interface.sites):
                raise Error(
                    f"a temporary has {index} elements, a size that the kernel computes, but on "
                    f"the triton target it has room for {extent - 1}"
                ) from None
            raise self.interface.sites[site - 1].error(index, extent) from None
        except getattr(self.module, "Waits", ()) as problem:
            raise Error(str(problem)) from None

    def _interpreted(self, arrays: Sequence[Any]) -> None:
        from . import interpreter

        if self.module is None:
            message = "there is no GPU, so the triton target runs in Triton's slow interpreter"
            warnings.warn(message, stacklevel=user_frame()[1])
            self.module = load_module(self.source, interpreter.STAND_INS)
        arrays = self._with_numbers(arrays)
        with interpreter.interpreting():
            self._run([interpreter.window(x) if isinstance(x, np.ndarray) else x for x in arrays])

    def _check_key(self, sizes: Sequence[int], arrays: Sequence[Any]) -> Hashable:
        """All that the checks depend on, or None if that includes memory which may change."""
        key: list[Hashable] = list(sizes)
        for value in (arrays[number] for number in getattr(self.module, "INDEXING", ())):
            if isinstance(value, TorchArray) or (
                isinstance(value, np.ndarray) and not is_frozen(value)
            ):
                return None
            key.append(id(value) if isinstance(value, np.ndarray) else value)
        return tuple(key)

    def _on_gpu(self, sizes: Sequence[int], arrays: Sequence[Any], device: Any) -> None:
        """Reading the checks waits for the card, so those of a call that passed are not read."""
        import torch
        from triton.runtime.errors import OutOfResources

        from .transfers import download, upload

        self.module = self.module or load_module(self.source)
        arrays = self._with_numbers(arrays)
        device = device or current_device()
        on_host = {n: array for n, array in enumerate(arrays) if isinstance(array, np.ndarray)}
        key, can_fail = self._check_key(sizes, arrays), hasattr(self.module, "INDEXING")
        try:
            with self.turn, torch.cuda.device(device):
                is_captured = torch.cuda.is_current_stream_capturing()
                windows = upload(on_host, device, is_captured)
                given = [windows.get(n, getattr(x, "tensor", x)) for n, x in enumerate(arrays)]
                self._run(given, **{"check": key not in self.passed} if can_fail else {})
        except torch.cuda.OutOfMemoryError:
            raise MemoryError from None
        except OutOfResources as error:
            smaller = "inputs" if error.name == "programs" else "tiles or chunks"
            raise Error(
                f"a kernel needs more {error.name} than this GPU has, {error.required} against "
                f"{error.limit}: give it smaller {smaller}"
            ) from None
        download([(array, windows[n]) for n, array in on_host.items() if self._is_written(n)])
        if can_fail and key is not None and not is_captured:
            if len(self.passed) >= _REMEMBERED_CALLS:
                self.passed.clear()
            # Once a table is freed, another may get its id.
            forget = partial(self.passed.pop, key)
            self.passed[key] = [ref(x, forget) for x in on_host.values() if is_frozen(x)]


def load(source: str, interface: Interface) -> Launch:
    if "triton" not in sys.modules and find_spec("triton") is None:
        raise Error("the triton target needs Triton: install kopt with its `triton` extra")
    return _Launcher(source, interface)

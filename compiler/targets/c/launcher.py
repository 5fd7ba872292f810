"""Build generated C through the cache, and call it through ctypes."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence

import numpy as np

from ...errors import Error
from ..base import Cache, Launch
from ..interface import Interface
from . import toolchain

_MAX_ARGUMENTS = 1024  # The limit of ctypes.


def load(source: str, interface: Interface, cache: Cache) -> Launch:
    strided = [buffer.strided_axes for buffer in interface.inputs]
    kinds: list[type] = [ctypes.c_int, *[ctypes.c_int64] * len(interface.symbols)]
    for axes in strided:
        kinds += [ctypes.c_void_p, *[ctypes.c_int64] * len(axes)]
    kinds += [ctypes.c_void_p] * (len(interface.outputs) + bool(interface.sites))
    if len(kinds) > _MAX_ARGUMENTS:
        raise Error(f"a call passes at most {_MAX_ARGUMENTS} tensors, strides and sizes in all")
    compiler = toolchain.require_compiler()
    key = f"{toolchain.fingerprint(compiler)}\n{source}"
    library = cache(key, lambda path: toolchain.build(compiler, source, path))
    try:
        entry = ctypes.CDLL(str(library)).kopt_run
    except (OSError, AttributeError) as error:
        raise Error(f"cannot load the compiled kernel: {error}") from None
    entry.argtypes = kinds

    def launch(
        threads: int, sizes: Sequence[int], inputs: Sequence[np.ndarray], out: Sequence[np.ndarray]
    ) -> None:
        arguments = [threads, *sizes]
        for array, axes in zip(inputs, strided, strict=True):
            arguments += [
                array.ctypes.data,
                *(array.strides[axis] // array.itemsize for axis in axes),
            ]
        fault = [(ctypes.c_int64 * 3)()] if interface.sites else []
        site = entry(*arguments, *(array.ctypes.data for array in out), *fault)
        if site:
            raise interface.sites[site - 1].error(*fault[0][1:]) if site > 0 else MemoryError

    return launch

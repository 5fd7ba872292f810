"""The memory of torch's tensors, where a kernel may go to it behind torch's back."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from ..dialects.float8s import FLOAT8S
from ..errors import BadTypeError, Error

_REMEDY = "call an operator from Kernel.as_torch_op() instead"
_untraced: dict[Callable[..., Any], Callable[..., Any]] = {}


class _Memory(ctypes.c_char * sys.maxsize):
    """The bytes from an address on. `Tensor.numpy` would leave a storage unresizable for good."""

    base: Any
    """The tensor, which an array over it keeps alive."""


@cache
def dtypes() -> dict[Any, np.dtype]:
    narrow = ml_dtypes.bfloat16, *FLOAT8S.values()
    known = [*(np.dtype(code) for code in "?bhilBHILefd"), *(np.dtype(each) for each in narrow)]
    return {getattr(sys.modules["torch"], dtype.name, None): dtype for dtype in known}


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """After a break in its graph, `torch.compile` goes on tracing all Python that is called."""
    if function not in _untraced and "torch._dynamo" in sys.modules:
        _untraced[function] = sys.modules["torch"].compiler.disable(function)
    return _untraced.get(function, function)


def _has_tracing_mode() -> bool:
    """Other modes, such as those that count or log, lose nothing if they miss a kernel."""
    torch = sys.modules["torch"]
    keys = torch._C._TorchDispatchModeKey
    modes = map(torch._C._get_dispatch_mode, (keys.PROXY, keys.FAKE, keys.FUNCTIONAL))
    is_early = torch._C._dispatch_tls_is_dispatch_key_included(torch.DispatchKey.PreDispatch)
    return is_early or any(modes)


@cache
def mode_reader() -> Callable[[], bool | None]:
    """What tells whether autograd is on, or gives None while a tensor may not be as it looks."""
    torch = sys.modules["torch"]
    native, forward_ad, is_grad_enabled = torch._C, torch.autograd.forward_ad, torch.is_grad_enabled
    is_tracing, is_transforming = native._is_tracing, native._are_functorch_transforms_active
    count_modes, dispatch = native._len_torch_dispatch_stack, torch.utils._python_dispatch

    def read_mode() -> bool | None:
        if is_tracing() or is_transforming() or forward_ad._current_level >= 0:
            return None
        # A mode that comes before autograd is on no stack.
        if (count_modes() or dispatch._is_in_torch_dispatch_mode) and _has_tracing_mode():
            return None
        return is_grad_enabled()

    return read_mode


def _refuse_tracing_and_tangents(tensor: Any, role: str) -> None:
    torch = sys.modules["torch"]
    if torch._C._is_tracing() or _has_tracing_mode():
        raise Error(f"{role} is being traced by torch, which cannot see a kernel: {_REMEDY}")
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        raise BadTypeError(f"{role} is under a transform of torch.func: {_REMEDY}")
    refuse_tangent(tensor, role)


def refuse_tangent(tensor: Any, role: str) -> None:
    if sys.modules["torch"].autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise Error(f"{role} needs a gradient in forward mode, which kopt does not compute")


def _has_memory(tensor: Any) -> bool:
    """A storage may have been freed, or only stand for values, as a zero tensor's does."""
    last = tensor.storage_offset()
    for size, step in zip(tensor.shape, tensor.stride(), strict=True):
        last += (size - 1) * step
    storage = tensor.untyped_storage()
    return last * tensor.itemsize < storage.nbytes() and storage.data_ptr() != 0


def plain(tensor: Any, role: str) -> Any:
    """The tensor, if its memory holds its values and only autograd would miss a read of it.

    For a negated view it is a copy, which `write_back` takes.
    """
    torch = sys.modules["torch"]
    if mode_reader()() is None:
        _refuse_tracing_and_tangents(tensor, role)
    if (kind := type(tensor)).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise BadTypeError(f"{role} is a {kind.__name__}, whose values only torch can reach")
    if tensor.layout != torch.strided or tensor.is_nested or tensor.dtype not in dtypes():
        raise BadTypeError(f"{role} is not a dense tensor of real numbers")
    try:
        has_memory = not tensor.numel() or _has_memory(tensor)
    except (RuntimeError, ValueError):
        has_memory = False
    if not has_memory:
        raise BadTypeError(f"{role} has no memory for its elements")
    return tensor.resolve_neg() if tensor.is_neg() else tensor


def view(tensor: Any, role: str) -> np.ndarray:
    if not tensor.is_cpu:
        raise BadTypeError(f"{role} is on {tensor.device}, but must be on the CPU")
    tensor = plain(tensor, role)
    dtype = dtypes()[tensor.dtype]
    if not tensor.numel():
        return np.empty(tensor.shape, dtype)
    memory: Any = _Memory.from_address(tensor.data_ptr())
    memory.base, size = tensor, dtype.itemsize
    return np.ndarray(tensor.shape, dtype, memory, 0, [size * step for step in tensor.stride()])


def write_back(tensor: Any, copy: Any) -> None:
    with sys.modules["torch"].inference_mode():  # In which any tensor may be written.
        tensor.copy_(copy)

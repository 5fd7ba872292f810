"""Users' arrays as NumPy views, and results as the users' kind of array."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

from ..dialects.float8s import ENCODINGS
from ..dialects.frozen import is_frozen
from ..errors import BadTypeError, BadValueError, Error
from ..targets.addresses import address
from ..targets.devices import DeviceArray
from ..targets.tenstorrent.tensors import TtnnArray
from ..targets.triton.tensors import TorchArray
from . import torch_tensors
from .recycling import new_bytes
from .rules import Rule

Array = np.ndarray | DeviceArray
Shape = tuple[int, ...]

_FLOATS = {
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
}
DTYPES = {
    **_FLOATS,
    **{f"i{8 * size}": np.dtype(f"i{size}") for size in (1, 2, 4, 8)},
    "index": np.dtype(np.int64),
    "i1": np.dtype(np.bool_),
}
ELEMENTS = {dtype: name for name, dtype in _FLOATS.items()}
_LARGEST_HALF = 65504
_MOST_OVERLAP_WORK = 10**6
_LINE_BYTES, _WORTH_ALIGNING = 64, 2**16


class Deferred:
    """A lazy tensor, as a compiled kernel sees it. It is no ABC, whose isinstance is slow."""

    def _memory(self, is_written: bool = False) -> np.ndarray:
        raise NotImplementedError

    @classmethod
    def _adopt(cls, array: np.ndarray) -> Any:
        raise NotImplementedError

    def _needs_gradient(self) -> bool:
        return False

    @classmethod
    def _differentiated(cls, rule: Rule, inputs: Sequence[Any]) -> Sequence[Any]:
        """The outputs of `rule.forward` on the detached inputs, wired to `rule.backward`.

        Each input is a lazy tensor, a number, or a NumPy array that never changes. A later write
        to one of the tensors, or to an output, must not change what `rule.backward` is given.
        """
        raise NotImplementedError


def needs_gradient(value: Any) -> bool:
    if is_torch(value):
        return value.requires_grad and sys.modules["torch"].is_grad_enabled()
    return isinstance(value, Deferred) and value._needs_gradient()


def like(inputs: Sequence[Any], result: Array) -> Any:
    """A new array, as the kind that the inputs are."""
    if isinstance(result, DeviceArray):
        return result.tensor
    if lazy := [value for value in inputs if isinstance(value, Deferred)]:
        return lazy[0]._adopt(result)
    return to_torch(result) if any(map(is_torch, inputs)) else result


def will_write(value: Any) -> None:
    """Tell those who depend on a tensor beforehand, since a kernel may write and then fail."""
    if isinstance(value, Deferred):
        value._memory(is_written=True)
    elif is_torch(value):
        sys.modules["torch"].autograd.graph.increment_version(value)


def store(value: Any, array: Array, result: Array) -> None:
    """Bring a result to the user's value, whose `memory` is `array`. Either may be a copy."""
    if array is not result:
        array[...] = result
    if is_torch(value) and value.is_neg():
        torch_tensors.write_back(value, like([value], array))


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_distributed(value: object) -> bool:
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(value, module.DTensor)


def is_tensor(value: object) -> bool:
    """Whether it is of a library that has gradients."""
    return is_torch(value) or isinstance(value, Deferred)


def _is_ttnn(value: object) -> bool:
    ttnn = sys.modules.get("ttnn")
    return ttnn is not None and isinstance(value, ttnn.Tensor)


def is_array(value: object) -> bool:
    return isinstance(value, Array) or hasattr(value, "__dlpack__") or _is_ttnn(value)


def view(value: Any, role: str) -> np.ndarray:
    """An array of real numbers over the same memory, where there is any."""
    if needs_gradient(value):
        raise Error(f"{role} needs a gradient, which would be lost here: detach it")
    return _view(value, role)


def _view(value: Any, role: str) -> np.ndarray:
    if type(value) in (np.ndarray, int, float):
        array = np.asarray(value)
    elif isinstance(value, np.ma.MaskedArray):
        raise BadTypeError(f"{role} is a masked array: fill it first")
    elif isinstance(value, Deferred):
        array = value._memory()
    elif is_torch(value):
        array = torch_tensors.view(value, role)
    elif not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        try:
            array = np.from_dlpack(value)
        except (BufferError, RuntimeError) as error:
            raise BadTypeError(f"{role} cannot be read from the CPU: {error}") from None
    else:
        try:
            array = np.asarray(value)
        except ValueError:
            raise BadValueError(f"{role} is ragged: its rows differ in length") from None
    if array.dtype.kind not in "biuf" and array.dtype not in (*ELEMENTS, *ENCODINGS):
        what = array.dtype if isinstance(value, np.ndarray) else type(value).__name__
        raise BadTypeError(f"{role} must hold real numbers, not {what}")
    return array


def _refuse_float8(dtype: np.dtype, role: str) -> None:
    if dtype in ENCODINGS:
        raise BadTypeError(
            f"{role} is {dtype}, which only Intent kernels and lazy tensors take: cast it first"
        )


def memory(value: Any, role: str) -> Array:
    """Like `view`, but a device's tensor stays where it is, and the caller sees to gradients."""
    _refuse_float8((array := any_memory(value, role)).dtype, role)
    return array


def any_memory(value: Any, role: str) -> Array:
    """Like `memory`, but it may hold 8-bit floats."""
    if is_torch(value) and value.is_cuda:
        return TorchArray.of(torch_tensors.plain(value, role), role)
    if _is_ttnn(value):
        return TtnnArray.of(value, role)
    return value if isinstance(value, DeviceArray) else _view(value, role)


def dtype_of(value: Any) -> np.dtype | None:
    """That of a NumPy array or of a torch or lazy tensor, with no view made."""
    if is_torch(value):
        return torch_tensors.dtypes().get(value.dtype)
    return value.dtype if type(value) is np.ndarray or is_tensor(value) else None


def outline(value: Any, role: str) -> tuple[tuple[Any, ...], str | None]:
    """Its shape and `own_element`. A tensor's memory is not asked for, so it may have none yet."""
    is_plain = is_tensor(value) and not getattr(value, "is_nested", False)
    if is_plain and (dtype := dtype_of(value)) is not None:
        _refuse_float8(dtype, role)
        return tuple(value.shape), ELEMENTS.get(dtype)
    return (array := memory(value, role)).shape, own_element(value, array)


def on_devices(values: Sequence[Any]) -> list[Array]:
    """Those that are not on the host, unchecked, to choose a target by."""
    return [
        TorchArray.of(value) if is_torch(value) else memory(value, "an input")
        for value in values
        if getattr(value, "is_cuda", False) or _is_ttnn(value)
    ]


def writable_copy(value: Any) -> Any:
    """Of the same kind of array. Gradients flow through it."""
    if is_tensor(value):
        return value.clone()
    array = any_memory(value, "an input")
    return np.copy(array) if isinstance(array, np.ndarray) else array.astype(array.dtype).tensor


def snapshot(value: Any) -> Any:
    """What no later write to the value changes. A broadcast stays small."""
    if is_tensor(value) or _is_ttnn(value):
        return writable_copy(value)
    if isinstance(value, list | tuple):
        return deepcopy(value)
    if not is_array(value) or _never_changes(array := view(value, "an input")):
        return value
    distinct = array[(*(slice(None) if step else slice(1) for step in array.strides), ...)]
    return np.broadcast_to(np.copy(distinct), array.shape)


def _never_changes(array: np.ndarray) -> bool:
    """As a table of live blocks, or a `kopt.constant`."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return is_frozen(array) or (isinstance(array.base, memoryview) and array.base.readonly)


def on_host(array: Array, role: str) -> np.ndarray:
    if isinstance(array, np.ndarray):
        return array
    if not is_torch(array.tensor):
        raise BadTypeError(f"{role} must be on the host")
    return view(array.tensor.cpu(), role)


def own_element(value: Any, array: Array) -> str | None:
    """The float type that an input brings. Integers, lists and Python's numbers bring none."""
    is_typed = hasattr(value, "dtype") or hasattr(value, "__dlpack__")
    if not is_typed or (array.dtype.kind != "f" and array.dtype not in ELEMENTS):
        return None
    return ELEMENTS.get(array.dtype if array.dtype.isnative else array.dtype.newbyteorder(), "f64")


def readable(array: Array, element: str | np.dtype) -> Any:
    """The array itself, if native code can read it as it lies; otherwise a converted copy."""
    dtype = DTYPES[element] if isinstance(element, str) else element
    if array.dtype == dtype and (isinstance(array, DeviceArray) or array.flags.aligned):
        return array
    return copied(array, dtype)


def copied(array: Array, dtype: np.dtype) -> Array:
    if isinstance(array, DeviceArray):
        return array.astype(dtype)
    return converted(array.item() if array.ndim == 0 and dtype.kind == "f" else array, dtype)


def converted(value: Any, dtype: np.dtype) -> np.ndarray:
    """A row-major copy, in which a float that is too large is infinite, with no warning."""
    if isinstance(value, int | float) and abs(value) < _LARGEST_HALF:
        return np.array(value, dtype)
    with np.errstate(over="ignore"):
        return np.array(value, dtype, order="C")


def signless(array: Array) -> Array:
    """The same memory, as generated code takes it: that has no unsigned types of its own."""
    is_foreign = array.dtype.kind == "u" or array.dtype in ENCODINGS
    return array.view(np.dtype(f"i{array.itemsize}")) if is_foreign else array


def as_codes(array: Any) -> Any:
    """The same memory, with 8-bit floats as the unsigned integers that a kernel declares."""
    return array.view(np.dtype(np.uint8)) if array.dtype in ENCODINGS else array


def overlap(a: Array, b: Array, *, is_exact: bool = False) -> bool:
    """Whether they may share an element, or with `is_exact` whether they do."""
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.shares_memory(a, b) if is_exact else np.may_share_memory(a, b)
    return (
        isinstance(a, DeviceArray)
        and isinstance(b, DeviceArray)
        and a.overlaps(b, is_exact=is_exact)
    )


def is_beside(array: Array, others: Sequence[Array]) -> bool:
    """Whether it is on a device if any of the others is, and otherwise on the host."""
    return isinstance(array, DeviceArray) == any(isinstance(each, DeviceArray) for each in others)


def is_row_major(array: Array) -> bool:
    if isinstance(array, np.ndarray):
        return array.flags.c_contiguous and array.flags.aligned
    shape = array.shape
    dense = (array.itemsize * prod(shape[axis + 1 :]) for axis in range(array.ndim))
    return all(n == 1 or a == b for n, a, b in zip(shape, array.strides, dense, strict=True))


def _overlaps_itself(shape: Shape, strides: Sequence[int], itemsize: int) -> bool:
    """Two positions that meet first differ on some axis, and one can be moved to 0 there."""
    if 0 in shape:
        return False
    # Only addresses are compared, so this memory is never touched.
    rest = np.lib.stride_tricks.as_strided(np.empty(1, f"V{itemsize}"), shape, strides)
    for _ in shape:
        try:
            if np.shares_memory(rest[:1], rest[1:], _MOST_OVERLAP_WORK):  # pyright: ignore
                return True
        except np.exceptions.TooHardError:
            return True
        rest = rest[0, ...]
    return False


def write_problem(value: Any, array: Array) -> str | None:
    """Why a value, whose `memory` is `array`, cannot take results."""
    if isinstance(array, np.ndarray) and not array.flags.writeable:
        return "is read-only"
    if is_torch(value):
        is_dense, strides = value.is_contiguous(), [n * array.itemsize for n in value.stride()]
    else:
        is_dense, strides = is_row_major(array), array.strides
    if not is_dense and _overlaps_itself(array.shape, strides, array.itemsize):
        return "overlaps itself, as a broadcast does"
    return None


def allocation(array: Any) -> int | None:
    """Where the memory starts that an array is a view of, if that can be told."""
    if isinstance(array, DeviceArray):
        return array.allocation
    while not is_torch(array) and getattr(array, "base", None) is not None:
        array = array.base
    if is_torch(array):
        return array.untyped_storage().data_ptr()
    return address(array) if isinstance(array, np.ndarray) else None


def unit_stride_axis(array: Array) -> int | None:
    """The axis along which elements are adjacent; the last, where that fits."""
    if array.ndim == 0:
        return None
    if array.strides[-1] == array.itemsize or array.shape[-1] == 1 or array.size == 0:
        return array.ndim - 1
    adjacent = (n for n, stride in enumerate(array.strides) if stride == array.itemsize)
    return next((axis for axis in adjacent if array.shape[axis] > 1), None)


def empty_beside(others: Iterable[Array | None], shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """On the device of any of the others, or else on the host."""
    for other in others:
        if isinstance(other, DeviceArray):
            return other.empty(shape, dtype)
    return empty(shape, dtype)


def empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    return allocator(shape, dtype)()


def allocator(shape: Shape, dtype: np.dtype) -> Callable[[], np.ndarray]:
    """A large array starts on a cache line, so that no vector store straddles two."""
    size = prod(shape) * dtype.itemsize
    if size > sys.maxsize // 2:
        raise MemoryError
    if size < _WORTH_ALIGNING:
        return partial(np.empty, shape, dtype)

    def aligned() -> np.ndarray:
        padded = new_bytes(size + _LINE_BYTES)
        return np.ndarray(shape, dtype, padded, -address(padded) % _LINE_BYTES)

    return aligned


def torch_wrapper(dtype: np.dtype) -> Callable[[np.ndarray], Any]:
    import torch

    if dtype == DTYPES["bf16"] or dtype in ENCODINGS:
        bits, own = np.dtype(f"i{dtype.itemsize}"), getattr(torch, dtype.name)
        return lambda array: torch.from_numpy(array.view(bits)).view(own)
    return torch.from_numpy


def to_torch(array: np.ndarray) -> Any:
    return torch_wrapper(array.dtype)(array)


def none_one_or_tuple(values: Sequence[Any]) -> Any:
    return tuple(values) if len(values) > 1 else next(iter(values), None)


def as_tuple(result: Any) -> tuple[Any, ...]:
    """The reverse of `none_one_or_tuple`."""
    return result if isinstance(result, tuple) else () if result is None else (result,)

"""A tensor's storage: making it, writing it, and getting at its values."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar

import numpy as np

from ..errors import BadTypeError, Error
from ..frontends.lazy.storage import Expression, Read, Storage, Write, caller, clock, waiting
from ..frontends.lazy.variables import Bound, value_of
from ..frontends.lazy.views import Shape, View
from ..runtime import arrays
from .dtypes import as_dtype, default_for, dtypes, holds, kind_of, promoted
from .exports import is_exposed, note_export, read_copy
from .realize import allocate, forbid_replay, lock, realize, save_readers, tracing

T = TypeVar("T", bound="TensorBase")
Number = bool | int | float | Bound


class TensorBase(arrays.Deferred):
    __array_ufunc__: ClassVar = None

    _storage: Storage
    _view: View

    def __init__(self, data: Any, dtype: Any = None) -> None:
        """A copy of an array, of nested lists, or of a number."""
        forbid_replay()
        array = arrays.view(data, "a Tensor's data")
        if not hasattr(data, "dtype"):
            is_whole = kind_of(array.dtype) == 1 and array.size
            ends = [int(array.min()), int(array.max())] if is_whole else []
            if dtype is None:
                default = (dtypes.bool, dtypes.int32, dtypes.float32)[kind_of(array.dtype)]
                dtype = default if holds(default, *ends) else array.dtype
            elif not holds(as_dtype(dtype), *ends):
                raise Error(f"{as_dtype(dtype)} cannot hold numbers from {ends[0]} to {ends[1]}")
        memory = allocate(array.shape, as_dtype(array.dtype if dtype is None else dtype), {})
        memory.reshape(array.shape)[...] = array
        self._storage, self._view = (
            Storage(array.shape, memory.dtype, memory),
            View.whole(array.shape),
        )

    @classmethod
    def _of(cls: type[T], storage: Storage, view: View | None = None) -> T:
        tensor = cls.__new__(cls)
        tensor._storage, tensor._view = storage, view or View.whole(storage.shape)
        return tensor

    @classmethod
    def _adopt(cls: type[T], array: np.ndarray) -> T:
        return cls._of(Storage(array.shape, array.dtype, array.reshape(-1)))

    @classmethod
    def _scalar(cls: type[T], number: Number, dtype: np.dtype) -> T:
        value = value_of(number, {})  # pyright: ignore[reportArgumentType]
        if not holds(dtype, number):
            raise Error(f"{dtype} cannot hold {value}")
        with np.errstate(over="ignore"):
            return cls._of(Storage((), dtype, np.array([value], dtype), constant=number))

    @classmethod
    def _computed(
        cls: type[T],
        kind: str,
        function: str,
        dtype: np.dtype,
        sizes: dict[int, Any],
        *operands: tuple[TensorBase, Any],
    ) -> T:
        """`sizes` names the result's axes, and each operand comes with the names of its own."""
        reads = tuple((tensor._read(), tuple(names)) for tensor, names in operands)
        definition = Expression(kind, function, reads, tuple(sizes), caller())
        return cls._of(Storage(tuple(sizes.values()), dtype, definition=definition))

    @classmethod
    def _mapped(
        cls: type[T], function: str, dtype: np.dtype, shape: Shape, *operands: TensorBase
    ) -> T:
        stretched = [(x._viewed(x._view.expanded(shape)), range(len(shape))) for x in operands]
        return cls._computed("map", function, dtype, dict(enumerate(shape)), *stretched)

    def _viewed(self: T, view: View) -> T:
        return self._of(self._storage, view)

    def _read(self) -> Read:
        if is_exposed(self._storage):
            return read_copy(self._storage, self._view)
        return self._storage.read(self._view)

    def _operand(self: T, value: Any) -> T:
        """A tensor, or a number, which takes this one's dtype unless it is of a wider kind."""
        if isinstance(value, type(self)):
            return value
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, Number):
            return type(self)(value)
        own = default_for(value)
        return self._scalar(
            value, self.dtype if kind_of(own) <= kind_of(self.dtype) else promoted(own, self.dtype)
        )

    def _copy(self: T) -> T:
        return self._mapped("cast", self.dtype, self.shape, self)

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        return self._storage.dtype

    @property
    def lazydata(self) -> Any:
        """tinygrad's way to the buffer: `tensor.lazydata.base.realized`."""
        return type("LazyData", (), {"base": self._storage})

    def __repr__(self) -> str:
        return f"<Tensor {self.shape} {self.dtype}>"

    def assign(self: T, value: Any) -> T:
        """Write a value, broadcast, into this tensor and so into its base. Nothing runs yet."""
        self._write(self._operand(value))
        if is_exposed(self._storage):  # The other library's reads and writes come after it.
            forbid_replay()
            self.realize()
        return self

    def _write(self, source: TensorBase, is_defining: bool = False) -> None:
        if kind_of(source.dtype) > kind_of(self.dtype):
            raise BadTypeError(f"cannot assign {source.dtype} to {self.dtype}: cast it first")
        storage, view = self._storage, source._view
        while len(view.shape) > self.ndim and view.shape[0] == 1:
            view = view.arranged(range(1, len(view.shape)))
        view = view.expanded(self.shape)
        if source._storage is storage and view == self._view:
            return
        read, version = source._viewed(view)._read(), storage.version + 1
        waiting.add(storage)  # First, so that an interrupt leaves no write that nobody knows of.
        if trace := tracing.get():
            trace.written.add(storage)
        storage.writes.append(Write(self._view, read, caller(), next(clock), version, is_defining))

    def contiguous(self: T) -> T:
        """End a kernel here. A whole, dense tensor keeps its storage, and any other is copied."""
        result = (
            self._viewed(self._view) if self._view.covers(self._storage.shape) else self._copy()
        )
        if result._storage.definition:
            waiting.add(result._storage)
            result._storage.is_boundary = True
        return result

    def realize(self: T, *others: TensorBase) -> T:
        """Run what this tensor and the others need."""
        if not all(isinstance(other, TensorBase) for other in others):
            raise BadTypeError("realize takes tensors")
        realize([tensor._storage for tensor in (self, *others)])
        return self

    def _memory(self, is_written: bool = False) -> np.ndarray:
        forbid_replay()
        with lock:
            storage = self.realize()._storage
            if is_written:
                save_readers({storage})
                storage.done += 1
        assert storage.memory is not None
        return self._view.at({}).onto(storage.memory)

    def numpy(self) -> np.ndarray:
        """A copy of the values."""
        return self._memory().copy()

    def tolist(self) -> Any:
        return self._memory().tolist()

    def item(self) -> Any:
        if (array := self._memory()).size != 1:
            raise Error(f"expected one element, but the tensor has shape {self.shape}")
        return array.item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self._memory().astype(dtype or self.dtype)

    def __getstate__(self) -> dict[str, Any]:
        """For `pickle` and `copy`, which take its values and nothing that is recorded."""
        forbid_replay()
        return vars(self.realize()) | {"_view": self._view.at({})}

    def __dlpack__(self, **options: Any) -> Any:
        """Its own memory, unless it is flipped."""
        array = self._memory()
        # A negative stride makes torch abort the process.
        if min(array.strides, default=0) < 0 and options.get("copy") is not False:
            array = array.copy()
        elif not options.get("copy"):
            note_export(self._storage, array)
        return array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0

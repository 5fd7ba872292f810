"""A tensor's storage: making it, writing it, and getting at its values."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from ..compiling.cache import compiler
from ..compiling.jobs import Job
from ..errors import BadTypeError, Error
from ..explain import explain
from ..frontends.lazy.history import History, Leaf, add_user
from ..frontends.lazy.storage import Node, Storage, Write, caller, clock, locate_site
from ..frontends.lazy.variables import Bound, Size, is_one, value_of
from ..frontends.lazy.views import Shape, View
from ..runtime import arrays
from ..runtime.settings import find_target
from ..runtime.variants import Plan
from ..targets.c.constants import frozen_copy
from .dtypes import as_dtype, default_for, dtypes, holds, kind_of, promoted
from .exports import is_exposed, note_export, snapshot
from .launches import allocate, job_for
from .realize import lock, plan_of, realize, save_readers, settle_if_old
from .strided import updated, viewed
from .tracing import forbid_replay, tracing

if TYPE_CHECKING:
    from ..explain.explanation import Explanation

T = TypeVar("T", bound="TensorBase")
Number = bool | int | float | Bound
_TELLING = (0, 1, inf, -inf)
"""The numbers that masks are made of. The compiler is told of them, and of no others."""


def is_same_size(a: Size, b: Size) -> bool:
    """Whether one kernel's axis can stand for both."""
    return is_one(a) == is_one(b) and a == b


def expansion(source: Node, shape: Shape) -> Node:
    """A value broadcast to a shape."""
    repeats = View(source.shape, (), 0).stretched_axes(shape)
    hows = (
        "one" if is_one(n) else "new" if each else "kept"
        for n, each in zip(shape, repeats, strict=True)
    )
    return Node("expand", tuple(hows), source.dtype, shape, (source,), shape) if shape else source


class TensorBase(arrays.Deferred):
    __array_ufunc__: ClassVar = None

    _is_strict: ClassVar = False
    """Whether to refuse the writes that would need a copy."""

    _storage: Storage
    _view: View
    _moved: tuple[Node, Node] | None = None
    """For a view of a storage that is only defined: that definition, and the view of it."""
    _is_detached = False
    """Whether it ignores its storage's history."""

    def __init__(self, data: Any, dtype: Any = None) -> None:
        forbid_replay()
        array = arrays.view(data, "a Tensor's data")
        if not hasattr(data, "dtype") or (dtype is not None and as_dtype(dtype) != array.dtype):
            is_whole = kind_of(array.dtype) == 1 and array.size
            ends = [int(array.min()), int(array.max())] if is_whole else []
            if dtype is None:
                default = (dtypes.bool, dtypes.int32, dtypes.float32)[kind_of(array.dtype)]
                dtype = default if holds(default, *ends) else array.dtype
            elif not holds(as_dtype(dtype), *ends):
                raise Error(f"{as_dtype(dtype)} cannot hold numbers from {ends[0]} to {ends[1]}")
        memory = allocate(array.shape, as_dtype(array.dtype if dtype is None else dtype))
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
    def _computed(cls: type[T], node: Node) -> T:
        node.site = caller()
        return cls._of(Storage(node.shape, node.dtype).define(node))

    @classmethod
    def _scalar(cls: type[T], number: Number, dtype: np.dtype) -> T:
        if not holds(dtype, number):
            raise Error(f"{dtype} cannot hold {value_of(number, {})}")  # pyright: ignore[reportArgumentType]
        return cls._of(Storage((), dtype).define(Node("number", number, dtype, ())))

    def _told(self: T) -> T:
        """A number that is compiled in, if it is one of those that masks are made of."""
        node = self._storage.definition
        if (
            not node
            or node.kind != "number"
            or type(node.detail) is Bound
            or node.detail not in _TELLING
        ):
            return self
        constant = Node("constant", (node.detail, repr(node.detail)), node.dtype, ())
        return self._of(Storage((), node.dtype).define(constant))

    @classmethod
    def _mapped(
        cls: type[T], function: str, dtype: np.dtype, shape: Shape, *operands: TensorBase
    ) -> T:
        return cls._computed(
            Node("map", function, dtype, shape, [x._read_for(shape) for x in operands])
        )

    def _read_for(self, shape: Shape) -> Node:
        """Only an axis that is 1 whatever the variables are can be left to broadcast."""
        node, own = self._read(), self._view.shape
        if (
            own is shape
            or not own
            or (Bound not in map(type, own) and Bound not in map(type, shape))
        ):
            return node
        pairs = zip(own, shape[len(shape) - len(own) :], strict=True)
        return expansion(node, shape) if any(not is_one(a) and a != b for a, b in pairs) else node

    def _viewed(self: T, view: View, move: Callable[[Node], Node]) -> T:
        """`move` does to a value what the new view does to memory."""
        tensor = self._of(self._storage, view)
        if (definition := self._storage.definition) and (source := self._defined()):
            tensor._moved = definition, (moved := move(source))
            moved.site = moved.site if moved is source else definition.site
        if self._is_detached:
            tensor._is_detached = True
        return tensor

    def _alias(self: T) -> T:
        """The same elements, detached."""
        tensor = self._viewed(self._view, lambda x: x)
        tensor._is_detached = True
        return tensor

    def _defined(self) -> Node | None:
        storage = self._storage
        if tracing.get():
            settle_if_old(storage)
        if not (definition := storage.definition) or not self._moved:
            return definition
        if self._moved[0] is not definition:  # The storage has been written since.
            storage.settle()
            return None
        return self._moved[1]

    def _reading(self, view: View) -> Node:
        storage = self._storage
        if is_exposed(storage):
            return Node.reading(*snapshot(storage, view))
        return Node.reading(storage, view)

    def _whole(self: T) -> T:
        """All of the storage as a value, with its history."""
        storage, history = self._storage, self._storage.history
        if storage.definition:
            return self._of(storage)
        read = self._reading(View.whole(history.shape if history else storage.shape)).track(None)
        if not isinstance(history, Leaf):
            return self._computed(read.copy("stored").track(history))
        node = read.copy("leaf")
        add_user(history.reads, own := History(node, (read,), history))
        return self._computed(node.track(own))

    def _read(self) -> Node:
        storage, view = self._storage, self._view
        if storage.definition and (node := self._defined()):
            return node.detached() if self._is_detached else node
        if (history := storage.history) and not self._is_detached:
            if isinstance(history, History) and history.is_released:
                return self._alias()._read().track(history)
            return viewed(self._whole(), view)._read()
        varying = view.varying if 0 in [n for n in view.strides if type(n) is int] else None
        if varying is not None:
            shape = tuple([n if axis in varying else 1 for axis, n in enumerate(view.shape)])
            varying = (
                None
                if all(a is b or is_one(b) for a, b in zip(shape, view.shape, strict=True))
                else varying
            )
            view = view._replace(shape=shape)
        node = self._reading(view)
        return node if varying is None else expansion(node, self.shape)

    def _operand(self: T, value: Any) -> T:
        """A tensor, or a number, which takes this one's dtype unless it is of a wider kind."""
        if isinstance(value, TensorBase):
            return value  # pyright: ignore[reportReturnType]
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
        """The size of each axis."""
        return self._view.shape

    @property
    def ndim(self) -> int:
        """How many axes it has."""
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        """One of `kopt.dtypes`."""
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

    def _assignable(self, source: T, rank: int | None = None) -> T:
        """Without the axes of 1 that it has before `rank` others."""
        if kind_of(source.dtype) > kind_of(self.dtype):
            raise BadTypeError(f"cannot assign {source.dtype} to {self.dtype}: cast it first")
        extra = 0 if rank is None else source.ndim - rank
        is_idle = extra > 0 and all(size == 1 for size in source.shape[:extra])
        return source._arranged(range(extra, source.ndim)) if is_idle else source

    def _write(self, source: TensorBase) -> None:
        storage, view, source = self._storage, self._view, self._assignable(source, self.ndim)
        if source._storage is storage and source._view.expanded(view.shape) == view:
            return
        storage.refuse_if_constant()
        if len(view.varying) < len(view.without_ones().shape) and 0 not in view.shape:
            problem = "this assign writes elements twice, since its target is expanded"
            raise Error(f"{problem}: call .contiguous() on the target", locate_site(caller()))
        value = source._read()
        if len(value.shape) != self.ndim or not all(map(is_same_size, value.shape, view.shape)):
            value = expansion(value, view.shape)
        is_new = self._defined() is not None and not self._moved and not self._is_strict
        if is_new or value.dtype != self.dtype:
            value = Node("map", "cast", self.dtype, view.shape, (value,))
            value.site = caller()
        if storage.history or value.history:
            is_new, value = self._track_write(is_new, value)
        if is_new:  # No memory has the old value, so nothing needs to be overwritten.
            storage.define(value)
            return
        storage.settle(self._is_strict)
        if trace := tracing.get():
            trace.written[storage] = None
        value.holders += 1
        storage.writes.append(
            Write(view, value, caller(), next(clock), storage.version + 1, self._is_strict)
        )

    def _track_write(self, is_new: bool, value: Node) -> tuple[bool, Node]:
        """Whether the storage is to be defined anew, and the value for that or for the write."""
        storage = self._storage
        if isinstance(storage.history, Leaf):
            storage.will_change()
        elif self._is_detached and value.history:
            problem = "this value needs a gradient, which a detached tensor would lose"
            raise Error(f"{problem}: write to a .clone() of it", locate_site(caller()))
        elif is_new or self._view.covers(storage.shape):
            storage.history = value.history
        elif storage.has_graph or not storage.history:
            whole = updated(
                self._whole(), self._view, self._computed(value.copy("written"))
            )._copy()
            storage.history = whole._storage.history
            if storage.definition and not self._is_strict:
                return True, whole._read()
        return is_new, value

    def _arranged(self: T, order: Iterable[int | None]) -> T:
        """These of its axes, with a new one of size 1 for each None."""
        view = self._view.arranged(order := tuple(order))
        return self._viewed(view, lambda x: Node("arrange", order, x.dtype, view.shape, (x,)))

    def contiguous(self: T) -> T:
        """End a kernel here. A whole, dense tensor keeps its storage, and any other is copied."""
        is_dense = self._view.covers(self._storage.shape)
        source = self if is_dense else self._copy()
        storage, view = source._storage, source._view
        if storage.definition and storage.has_graph and not (self._is_strict or self._is_detached):
            # As a step and not a write, it is part of the forward that the backward shares.
            return viewed(self._of(storage.define(storage.definition.copy("alone"))), view)
        storage.settle(self._is_strict, is_boundary=True)
        return source._alias() if source._is_detached else self._of(storage, view)

    def constant(self: T) -> T:
        """A copy that cannot be written, and that a product packs once and not in every call."""
        history, copy = self._history(), self._adopt(frozen_copy(self._memory()))
        copy._storage.history = history
        return copy

    def _history(self) -> History | None:
        return self._read().history if self._storage.history else None

    def realize(self: T, *others: TensorBase) -> T:
        """Run what this tensor and the others need."""
        if not all(isinstance(other, TensorBase) for other in others):
            raise BadTypeError("realize takes tensors")
        realize([tensor._storage for tensor in (self, *others)])
        return self

    def _waits(self, others: Iterable[TensorBase]) -> bool:
        return any(x._storage.writes or x._storage.definition for x in (self, *others))

    def _job(self, others: Iterable[TensorBase]) -> Job:
        with lock:
            plan, _ = plan_of([tensor._storage for tensor in (self, *others)])
        if not plan.steps:
            raise Error("this tensor is realized, so there is nothing left to compute")
        return job_for(plan, find_target(None))

    @property
    def mlir(self) -> str:
        """What `realize` would compile, as IR before any pass."""
        return compiler().print_module(self._job(()).module()) if self._waits(()) else ""

    def plan(self, *others: TensorBase) -> Plan:
        """What `realize` would do with these tensors. Nothing is built or run."""
        return self._job(others).plan() if self._waits(others) else Plan(0, 0)

    def explain(self, *others: TensorBase) -> Explanation:
        """What the compiler would make of a `realize` of these tensors."""
        return explain(self._job(others))

    def _memory(self, is_written: bool = False) -> np.ndarray:
        forbid_replay()
        with lock:
            storage = self.realize()._storage
            if is_written:
                storage.refuse_if_constant()
                storage.will_change()
                save_readers([storage])
                storage.done += 1
        assert storage.memory is not None
        return self._view.at({}).onto(storage.memory)

    def numpy(self) -> np.ndarray:
        """A copy of the values."""
        return self._memory().copy()

    def tolist(self) -> Any:
        """The values, as nested lists."""
        return self._memory().tolist()

    def item(self) -> Any:
        """The value of its one element, as a number."""
        if (array := self._memory()).size != 1:
            raise Error(f"expected one element, but the tensor has shape {self.shape}")
        return array.item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self._memory().astype(dtype or self.dtype)

    def __getstate__(self) -> dict[str, Any]:
        """For `pickle` and `copy`, which take its values and nothing that is recorded."""
        if self._storage.has_graph and not self._is_detached:
            raise Error("a copy of this tensor would lose its gradient: use .clone() or .detach()")
        forbid_replay()
        return {**vars(self.realize()), "_view": self._view.at({}), "_moved": None}

    def __dlpack__(self, **options: Any) -> Any:
        """Its own memory, unless it is flipped or constant."""
        if self._needs_gradient():
            problem = "another library would lose this tensor's gradient: give it the .detach()"
            raise Error(problem, locate_site(caller()))
        array = self._memory()
        # A negative stride makes torch abort the process.
        is_flipped = min(array.strides, default=0) < 0 and options.get("copy") is not False
        if self._storage.is_constant and options.get("copy") is False:
            raise BufferError("a constant tensor does not share its memory")
        if is_flipped or self._storage.is_constant:
            array = array.copy()
        elif not options.get("copy"):
            note_export(self._storage, array)
        return array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0

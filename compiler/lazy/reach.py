"""All that a function can get at, described so that two descriptions differ if it has changed.

The walk starts at the function and its arguments. It follows the variables that code names, the
items of containers, and of any object the attributes that any of the code names. A description
holds no object of the user's but classes and storages, so a recording keeps no model alive.
"""

from __future__ import annotations

import marshal
import sys
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from operator import is_
from types import (
    BuiltinFunctionType,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, cast
from weakref import ref

import numpy as np

from ..calling.kernel import Kernel
from ..component import Component
from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bound
from .arguments import ATOMS, Arguments, atom_label, has_attributes
from .bytecode import ANY_NAME, CONSTRUCTORS, UNTRACEABLE, Path, uses_of
from .leaves import role_of
from .libraries import (
    CONTENTS,
    IDENTITIES,
    IMPLICIT,
    PURE,
    STATELESS_MODULES,
    WIDENING,
    is_native,
    is_own,
)
from .tensor import OWN_MEMBERS, Tensor

_MOST_VALUES, _MOST_BYTES = 50_000, 2**20
"""Comparing more would take longer than a plain call."""
_SPELLED = int, float, complex, str, bytes, range, bytearray, array, deque, ref
"""Their contents may be new objects each time, or must not be held."""
MISSING = b"missing"
_TITLES = "__name__", "__qualname__", "__module__", "__doc__"
"""Functions that share their code may differ in these, as the wrappers of one decorator do."""


Lookup = tuple[str, Any, Any, Any]
"""An expression, its two operands, and the object that it gave."""
_GET, _ATTRIBUTE = "{}.get({}, MISSING)", "getattr({}, {}, None)"


class _UnknownError(Exception):
    """The function can get at something whose state cannot be compared."""


def _still_holds(contents: Callable[[Any], Iterable[Any]], items: list[Any], value: Any) -> bool:
    return len(now := list(contents(value))) == len(items) and all(map(is_, now, items))


@lru_cache(1024)
def _with_implicit(names: frozenset[str]) -> frozenset[str]:
    return names | IMPLICIT


@lru_cache(1024)
def _python_bases(kind: type, order: tuple[type, ...]) -> list[tuple[type, bool]] | None:
    """Those that can have state, and whether each is kopt's. None if one in C may have effects."""
    bases = [base for base in order if base.__module__ not in STATELESS_MODULES]
    if not all(id(base) in PURE or base in CONTENTS or not is_native(base) for base in bases):
        return None
    unknown = (base for base in bases if not is_native(base) and base not in CONTENTS)
    return [(base, is_own(base.__module__)) for base in unknown]


class Reach:
    def __init__(self, function: Any, arguments: Arguments, names: frozenset[str]) -> None:
        self.names = names
        """Of the attributes that the code uses. A walk that finds more has to be made again."""
        self.labels: list[Any] = []
        self.objects = list(arguments.objects.values())
        """Those that have an identity, in an order that equal descriptions share."""
        self.numbers = {identity: number for number, identity in enumerate(arguments.objects)}
        self._given = len(self.objects)
        self.captured: set[Storage] = set()
        self.tensors: list[Tensor] = []
        self.has_arrays = False
        self.lookups: list[Lookup] | None = []
        """While they all give the same objects, a walk finds the same. None if none can tell."""
        self._slots, self._explicit, self._watched = (
            arguments.storages,
            names,
            _with_implicit(names),
        )
        self._classes: set[tuple[type, bool]] = set()
        self._pending, self._bytes = [function, *arguments.others], 0
        self._class(Tensor)  # Users add methods to it.
        for holder in arguments.holders:
            self.labels.append(self._attributes(holder))
        self._walk()

    @staticmethod
    def of(function: Any, arguments: Arguments, names: frozenset[str]) -> Reach | None:
        """None where it cannot be established. `names` are those that an earlier walk found."""
        try:
            while (reach := Reach(function, arguments, names)).names is not names:
                names = reach.names
        except _UnknownError:
            return None
        return reach

    @property
    def can_tell_variables(self) -> bool:
        """Whether the code may ask for a size's `type` or `id`."""
        return any((id, id(each)) in self.labels for each in (type, id))

    def _note(self, template: str, holder: Any, key: Any, found: Any) -> None:
        if self.lookups is not None:
            self.lookups.append((template, holder, key, found))

    def is_same(self, other: Reach) -> bool:
        """Whether it has the very same objects, and not just equal ones."""
        return self.labels == other.labels and self.numbers == other.numbers

    def _walk(self) -> None:
        add, numbers, objects = self.labels.append, self.numbers, self.objects
        for value in self._pending:
            if (kind := type(value)) in ATOMS:
                add(atom_label(value))
            elif (identity := id(value)) in numbers:
                add(numbers[identity])
                if numbers[identity] < self._given:
                    self.lookups = None  # They cannot tell that it is still an argument.
            elif identity in PURE:
                add((id, identity))
                self._widen(WIDENING.get(identity, frozenset()))
            elif kind is tuple:
                add((kind, self._follow(value)))
            else:
                numbers[identity] = len(objects)
                objects.append(value)
                add(_reader(kind)(self, value))
        if IDENTITIES in self.names:
            add(tuple(numbers))
        if IDENTITIES in self.names or ANY_NAME in self.names:
            self.lookups = None

    def _widen(self, names: frozenset[str]) -> None:
        if not names <= self.names:
            if UNTRACEABLE in names:
                raise _UnknownError
            self.names |= names

    def _count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > _MOST_BYTES:
            raise _UnknownError

    def _follow(self, values: Iterable[Any]) -> Any:
        items = list(values)
        if len(self._pending) + len(items) > _MOST_VALUES:
            raise _UnknownError
        if len(items) > 4 and ATOMS.issuperset(map(type, items)):
            return marshal.dumps(items, 2)  # Later versions also tell equal strings apart.
        self._pending += items
        return len(items)

    def _members(self, space: Mapping[str, Any], wanted: frozenset[str]) -> list[str]:
        if ANY_NAME in wanted:
            names = [n for n in list(space) if n in wanted or not str(n).startswith(("__", "_abc"))]
        else:
            names = sorted(space.keys() & wanted)
        self._note("(len({}.keys() & {}))", space, wanted, len(names))
        for name in names:
            self._pending.append(found := space.get(name, MISSING))
            self._note(_GET, space, name, found)
        return names

    def _class(self, kind: type, is_called: bool = False) -> Any:
        if (kind, is_called) in self._classes:
            return kind
        self._classes.add((kind, is_called))
        if (bases := _python_bases(kind, kind.__mro__)) is None:
            raise _UnknownError
        watched = self._watched | CONSTRUCTORS if is_called else self._watched
        for base, is_kopts in bases:
            space = base.__dict__
            if space.get("_is_runtime_protocol"):  # `isinstance` looks for its members.
                self._widen(frozenset([ANY_NAME]))
            if is_kopts:
                names = space.keys() if ANY_NAME in watched else space.keys() & self._explicit
                added = {name: space[name] for name in names if id(space[name]) not in OWN_MEMBERS}
                for name in self._explicit if base is kind else ():
                    found = getattr(kind, name, None)
                    if type(found) is not MethodType:
                        self._note(_ATTRIBUTE, kind, name, found)
                    else:  # A class method is bound anew each time.
                        self._note(f"{_ATTRIBUTE}.__func__", kind, name, found.__func__)
                self.labels.append((base, added and self._members(added, self._explicit)))
                continue
            self._note(_ATTRIBUTE, kind, "__mro__", kind.__mro__)
            self.labels.append((base, names := self._members(space, watched)))
            if classmethod in map(type, map(space.get, names)):
                self._class(kind, is_called=True)
        if type(kind) is not type:
            self._note("type({})", kind, None, type(kind))
            self._class(type(kind))
        return kind

    def _called_class(self, kind: type) -> Any:
        return type, self._class(kind, is_called=True)

    def _attributes(self, value: Any) -> Any:
        kind = self._class(type(value))
        for name, slot in _slots(kind):
            if name in self._watched or ANY_NAME in self._watched:
                try:
                    self._pending.append(found := slot.__get__(value))
                    self._note("{}.__get__({})", slot, value, found)
                except AttributeError:
                    self.lookups = None
                    self._pending.append(MISSING)
        self._note("type({})", value, None, kind)
        if not kind.__dictoffset__:
            return kind, []
        space = object.__getattribute__(value, "__dict__")
        self._note("object.__getattribute__({}, {})", value, "__dict__", space)
        return kind, self._members(space, self._watched)

    def _contents(self, value: Any, contents: Callable[[Any], Iterable[Any]]) -> Any:
        items = list(contents(value))
        if items and isinstance(value, _SPELLED):
            self.lookups = None
        elif not isinstance(value, tuple):
            self._note("{1}({0})", value, partial(_still_holds, contents, items), True)
        return self._follow(items)

    def _instance(self, value: Any, contents: Callable[[Any], Iterable[Any]]) -> Any:
        return self._attributes(value), self._contents(value, contents)

    def _container(self, value: Any) -> Any:
        return type(value), self._contents(value, CONTENTS[type(value)])

    def _dict(self, value: dict[Any, Any]) -> Any:
        return dict, self._contents(value, dict.keys), self._contents(value, dict.values)

    def _tensor(self, tensor: Tensor) -> Any:
        storage = tensor._storage
        if (slot := self._slots.get(storage)) is None:
            self.captured.add(storage)
        else:
            self.lookups = None
        self.tensors.append(tensor)
        attributes = has_attributes(tensor) and self._attributes(tensor)
        self._note("len(vars({}))", tensor, None, len(vars(tensor)))
        self.lookups = None if attributes else self.lookups
        return Tensor, storage if slot is None else slot, tensor._view, attributes, role_of(tensor)

    def _array(self, array: np.ndarray) -> Any:
        self.has_arrays, self.lookups = True, None
        self._count(array.nbytes)
        if array.dtype.hasobject or type(array) is not np.ndarray:
            raise _UnknownError
        if "base" in self.names:
            self._pending.append(array.base)
        return np.ndarray, array.dtype, array.shape, array.strides, array.tobytes()

    def _module(self, module: ModuleType) -> Any:
        return ModuleType, id(module), self._members(vars(module), self._watched)

    def _builtin(self, function: Any) -> Any:
        owner = getattr(function, "__self__", getattr(function, "__objclass__", None))
        if owner is None or isinstance(owner, ModuleType):
            raise _UnknownError
        return type(function), function.__qualname__, self._follow([owner])

    def _function(self, function: FunctionType) -> Any:
        code, module = function.__code__, function.__globals__.get("__name__")
        if module in STATELESS_MODULES or is_own(module):
            return FunctionType, function
        if module in ("dataclasses", "reprlib") and "__wrapped__" in vars(function):
            return FunctionType, self._follow([vars(function)["__wrapped__"]])  # A `__repr__`.
        paths, names = uses_of(code)
        self._widen(names)
        self._pending += function.__defaults__, function.__kwdefaults__
        for name in ("__code__", "__defaults__", "__kwdefaults__", *self._explicit):
            self._note(_ATTRIBUTE, function, name, getattr(function, name, None))
        attributes = self._members(vars(function), self._explicit) if vars(function) else []
        self._pending += [getattr(function, name) for name in _TITLES if name in self._explicit]
        followed = [self._path(function, path) for path in paths]
        return FunctionType, code, followed, attributes

    def _path(self, function: Any, path: Path) -> Any:
        """Where a path shows that little of a module or a class is used, the rest is left out."""
        value, attributes = self._variable(function, path), list(path.attributes)
        while attributes and type(value) is ModuleType and not attributes[0].startswith("__"):
            module, name = value, attributes.pop(0)
            self._note(_GET, vars(module), name, vars(module).get(name, MISSING))
            if (value := vars(module).get(name, MISSING)) is MISSING:
                hook = vars(module).get("__getattr__", MISSING)
                self._note(_GET, vars(module), "__getattr__", hook)
                is_kopts = type(hook) is FunctionType and is_own(hook.__module__)
                value = getattr(module, name, MISSING) if is_kopts else hook
        if attributes or path.is_harmless:
            if id(value) in PURE:
                return id, id(value)
            if issubclass(type(value), type):
                return self._class(cast("type", value))
        self._pending.append(value)
        return None

    def _variable(self, function: Any, path: Path) -> Any:
        if path.scope == "cell":
            cell = function.__closure__[function.__code__.co_freevars.index(path.name)]
            try:
                self._note("{}.cell_contents", cell, None, value := cell.cell_contents)
            except ValueError:
                self.lookups, value = None, MISSING
            return value
        is_global = path.scope == "global"
        for space in (function.__globals__, function.__builtins__) if is_global else [sys.modules]:
            self._note(_GET, space, path.name, space.get(path.name, MISSING))
            if (value := space.get(path.name, MISSING)) is not MISSING:
                return value
        if not is_global:
            raise _UnknownError
        return MISSING


@lru_cache(1024)
def _slots(kind: type) -> list[tuple[str, MemberDescriptorType]]:
    bases = [base for base, is_kopts in _python_bases(kind, kind.__mro__) or () if not is_kopts]
    members = (member for base in bases for member in vars(base).items())
    return [(name, value) for name, value in members if type(value) is MemberDescriptorType]


def _unknown(reach: Reach, value: Any) -> Any:
    raise _UnknownError


_BUILTINS = BuiltinFunctionType, MethodWrapperType, MethodDescriptorType, WrapperDescriptorType
_READERS: list[tuple[Any, Callable[[Reach, Any], Any]]] = [
    (Tensor, Reach._tensor),
    (FunctionType, Reach._function),
    (type, Reach._called_class),
    (np.ndarray, Reach._array),
    (_BUILTINS, Reach._builtin),
    ((Kernel, Component, np.dtype), lambda _, constant: (type(constant), constant)),
    (np.generic, lambda _, number: (type(number), number.tobytes())),
    (Bound, lambda _, number: (Bound, number.form, number.at({}))),
]


@lru_cache(1024)
def _reader(kind: type) -> Callable[[Reach, Any], Any]:
    """The function that describes a value of this type, and queues what that holds."""
    if kind in (dict, ModuleType):
        return Reach._dict if kind is dict else Reach._module
    if reader := next((reader for kinds, reader in _READERS if issubclass(kind, kinds)), None):
        return reader
    if kind is cached_property or (kind in CONTENTS and not kind.__dictoffset__):
        return Reach._container
    for base in kind.__mro__:
        if base in CONTENTS:
            return partial(Reach._instance, contents=CONTENTS[base])
        if is_own(base.__module__) or (
            is_native(base) and base.__module__ not in STATELESS_MODULES
        ):
            break
    return _unknown

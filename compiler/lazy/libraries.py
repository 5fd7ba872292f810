"""What is known of the code that `reach` does not look into: Python's, NumPy's and kopt's own."""

from __future__ import annotations

import builtins
import cmath
import itertools
import math
import operator
import re
from array import array
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial, reduce
from operator import attrgetter
from types import (
    GenericAlias,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    SimpleNamespace,
)
from typing import Any
from weakref import ref

import ml_dtypes
import numpy as np

from ..frontends.lazy.variables import Variable
from ..frontends.lazy.views import View
from .bytecode import ANY_NAME, CONSTRUCTORS

IDENTITIES = "<identities>"
"""Among the names of attributes: the code can tell equal objects apart by their addresses."""
STATELESS_MODULES = frozenset({"abc", "enum", "numbers", "typing", "_typing"})

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_PYTHONS_EFFECTS = re.compile(r"_.*|breakpoint|eval|exec|globals|input|print")
_NUMPYS_EFFECTS = re.compile(
    r"_.*|(load|save|set_|seterr|setbuf|get|show|printoptions|datetime).*"
    r"|genfromtxt|fromfile|fromregex|memmap|info|test|DataSource"
)


def _pure() -> Iterable[Any]:
    yield from (reduce, partial, OrderedDict, defaultdict, deque, SimpleNamespace, GenericAlias)
    for name, value in vars(builtins).items():
        is_pythons = getattr(value, "__module__", None) == "builtins"
        if is_pythons and not _PYTHONS_EFFECTS.fullmatch(name):
            yield value
    for module in (math, cmath, operator, itertools, np, np.linalg, ml_dtypes):
        yield from (x for name, x in vars(module).items() if not _NUMPYS_EFFECTS.fullmatch(name))
    yield operator.getitem


PURE = {id(each): each for each in _pure() if callable(each)}
"""The functions and classes that touch nothing but their arguments."""

WIDENING: dict[int, frozenset[str]] = {
    id(each): frozenset(names)
    for names, functions in (
        ([ANY_NAME], (getattr, hasattr, setattr, delattr, vars, dir)),
        ([ANY_NAME], (operator.attrgetter, operator.methodcaller)),
        ([IDENTITIES], (id,)),
        (CONSTRUCTORS, (type,)),
    )
    for each in functions
}
"""The names that some of those can get at."""

_OPERATORS = {
    name
    for kind in (int, float, list, dict, property, np.ndarray)
    for name in dir(kind)
    if name.startswith("__") and name not in dir(object)
} - {"__copy__", "__deepcopy__", "__setstate__", "__getnewargs__"}
IMPLICIT = frozenset(
    {*_OPERATORS, "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__hash__"}
    | {"__call__", "__getattr__", "__getattribute__", "__missing__", "__next__", "__length_hint__"}
    | {"__repr__", "__str__", "__format__", "__enter__", "__exit__", "__instancecheck__"}
    | {"__subclasscheck__", "keys", "_value_", "_member_map_"}
)
"""The attributes that operators, builtins and enums use, though the user's code names none."""


def _nothing(value: Any) -> tuple[()]:
    return ()


def _spelled(kind: Any) -> Callable[[Any], Iterable[Any]]:
    return lambda value: [kind.__repr__(value)]


CONTENTS: dict[type, Callable[[Any], Iterable[Any]]] = {
    **dict.fromkeys((object, type(...), type(NotImplemented)), _nothing),
    **dict.fromkeys((MemberDescriptorType, GetSetDescriptorType, type(View.shape)), _nothing),
    **{kind: _spelled(kind) for kind in (int, float, complex, str, bytes, range)},
    **{kind: kind.__iter__ for kind in (tuple, list, set, frozenset)},
    **dict.fromkeys((staticmethod, classmethod), lambda method: [method.__func__]),
    dict: lambda value: [*dict.keys(value), *dict.values(value)],
    OrderedDict: lambda value: [*OrderedDict.keys(value), *OrderedDict.values(value)],
    defaultdict: lambda value: [value.default_factory, *dict.keys(value), *dict.values(value)],
    deque: lambda value: [value.maxlen, *deque.__iter__(value)],
    SimpleNamespace: lambda value: [vars(value)],  # Its `==` and `repr` read every attribute.
    MappingProxyType: lambda value: [*value, *value.values()],
    bytearray: lambda value: [bytes(value)],
    array: lambda value: [value.typecode, value.tobytes()],
    slice: attrgetter("start", "stop", "step"),
    property: attrgetter("fget", "fset", "fdel"),
    cached_property: lambda value: [value.func],
    partial: attrgetter("func", "args", "keywords"),
    MethodType: attrgetter("__func__", "__self__"),
    ref: lambda value: [ref.__call__(value)],
    Variable: tuple.__iter__,
}
"""All that an instance of each holds, besides its attributes."""


@cache
def is_own(module: Any) -> bool:
    """Whether a module of this name is kopt's. The tools use it as any user does."""
    package, _, rest = str(module).partition(".")
    return package == "kopt" and not rest.startswith("tools")


def is_native(kind: type) -> bool:
    """Whether a class is written in C, so that its instances may hold more than attributes."""
    has_own_allocator = getattr(vars(kind).get("__new__"), "__self__", None) is kind
    return kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE or has_own_allocator

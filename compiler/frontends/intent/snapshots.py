"""A kernel with all that it refers to, copied, and a text that tells it from every other.

The tracer is given the copy, so it can read nothing that the text leaves out, however late it runs.
"""

from __future__ import annotations

import ast
import copy
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, IntEnum
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ..common.dtypes import DType
from .definitions import Annotation, Builtin, Constraints, Definition, KernelDefinition

_Path = tuple[str, ...]
_SELF_DESCRIBING = (type(None), type(...), bool, str, DType, Builtin)
_VALUES = (*_SELF_DESCRIBING, int, float, tuple, list, np.generic)
"""Things whose attributes the tracer refuses, or that follow from the value."""
_KNOWN_TYPES = (bool, int, float, range, slice)


class Snapshot(NamedTuple):
    kernel: KernelDefinition
    constexprs: Mapping[str, object]
    text: str | None
    """None if the kernel uses a thing that cannot be described. It is then not copied either."""


def take_snapshot(kernel: KernelDefinition, constexprs: Mapping[str, object]) -> Snapshot:
    copier = _Copier()
    try:
        copied = copier.value(kernel), dict(copier.value(list(constexprs.items())))
    except Exception:  # This runs users' properties and annotations. The tracer will report it.
        return Snapshot(kernel, dict(constexprs), None)
    return Snapshot(*copied, repr(copier.words))


def _paths(node: ast.AST) -> Iterator[_Path]:
    """Each name that is read, with the attributes that follow it."""
    attributes, root = list[str](), node
    while isinstance(root, ast.Attribute):
        attributes.insert(0, root.attr)
        root = root.value
    if isinstance(root, ast.Name):
        yield (root.id, *attributes)
    else:
        for child in ast.iter_child_nodes(root):
            yield from _paths(child)


def _grouped(paths: Sequence[_Path]) -> dict[str, list[_Path]]:
    groups: dict[str, list[_Path]] = {}
    for first, *rest in paths:
        groups.setdefault(first, []).append(tuple(rest))
    return groups


class _Copier:
    def __init__(self) -> None:
        self.words: list[object] = []
        self._copies: dict[Any, Any] = {}

    def value(self, value: Any, *, is_annotation: bool = False) -> Any:
        kind = type(value)
        self.words.append(kind.__name__)
        if kind in _SELF_DESCRIBING or any(value is each for each in _KNOWN_TYPES):
            self.words.append(value)
        elif kind is int:
            self.words.append(hex(value))
        elif kind is float:
            self.words.append(struct.pack("d", value))
        elif isinstance(value, np.number | np.bool_):
            self.words.append(value.tobytes())
        elif isinstance(value, IntEnum):
            self._is_new(kind, kind)
            self.words += [value.name, int(value)]
        elif is_annotation and kind is type(Enum):
            self._is_new(value, value)
        elif kind in (tuple, list):
            self.words.append(len(value))
            return kind(self.value(each, is_annotation=is_annotation) for each in value)
        elif kind in (Annotation, Constraints):
            fields = self.value(list(vars(value).items()), is_annotation=is_annotation)
            return replace(value, **dict(fields))
        elif isinstance(value, Definition) and not value.has_users_attributes:
            if self._is_new(value, copy.copy(value)):
                self._fill(self._copies[value], value)
            return self._copies[value]
        else:
            raise TypeError
        return value

    def _is_new(self, thing: Any, copied: Any) -> bool:
        """Helpers and enumerations are told apart by identity, so each gets a number."""
        is_new = thing not in self._copies
        self._copies.setdefault(thing, copied)
        self.words.append(list(self._copies).index(thing))
        return is_new

    def _reached(self, owner: Any, paths: Sequence[_Path]) -> Any:
        """A value; or for a module or the like, a stand-in with the attributes that are read."""
        if isinstance(owner, _VALUES) or not any(paths):
            return self.value(owner)
        if not all(paths):
            raise TypeError
        stand_in = SimpleNamespace()
        for name, rest in _grouped(paths).items():
            self.words.append(name)
            setattr(stand_in, name, self._reached(getattr(owner, name), rest))
        return stand_in

    def _fill(self, copied: Definition, original: Definition) -> None:
        self.words.append(original.identity)
        names, annotations, parameters = dict[str, Any](), dict[str, Any](), list[Any]()
        paths = [path for statement in original.tree.body for path in _paths(statement)]
        for name, rest in _grouped(paths).items():
            if name not in original.function.__code__.co_varnames:
                try:
                    found = original.look_up(name)
                except KeyError:
                    continue
                self.words.append(name)
                names[name] = self._reached(found, rest)
        for name, parameter in original.signature.parameters.items():
            self.words += [name, int(parameter.kind)]
            if isinstance(original, KernelDefinition):
                annotations[name] = self.value(original.annotation(name), is_annotation=True)
            if parameter.default is not parameter.empty:
                parameter = parameter.replace(default=self.value(parameter.default))
            parameters.append(parameter)
        copied.fix(names, annotations, original.signature.replace(parameters=parameters))

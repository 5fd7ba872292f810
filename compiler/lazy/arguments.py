"""A jitted call's arguments: the tensors and variables that a replay may exchange, and the rest."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..frontends.lazy.storage import Storage
from ..frontends.lazy.variables import Bound
from .leaves import role_of
from .tensor import PLAIN_TENSORS, Tensor

ATOMS = frozenset({type(None), bool, int, float, str, bytes})


def atom_label(value: Any) -> Hashable:
    """Equal only for values that act alike, as 1 and 1.0, or 0.0 and -0.0, do not."""
    return type(value), value.hex() if type(value) is float else value


def has_attributes(tensor: Tensor) -> bool:
    """Whether it has more than a storage and a view."""
    return type(tensor) not in PLAIN_TENSORS or len(vars(tensor)) > 2 + ("_moved" in vars(tensor))


def _is_tuple(value: Any) -> bool:
    """A named one counts, unless it can have attributes too."""
    return isinstance(value, tuple) and not hasattr(value, "__dict__")


def is_individual(value: Any) -> bool:
    """Whether it is an object such as a model, and not a value that a call may make anew."""
    own_hash = type(value).__hash__
    return own_hash is object.__hash__ or (own_hash is None and hasattr(value, "__dict__"))


def _bucket(value: Any) -> Hashable:
    """It keeps the recordings of different objects apart. Their reach decides if one fits."""
    try:
        return id(value) if is_individual(value) else hash(value)
    except TypeError:
        return None


class Arguments:
    """Tensors and variables are found in tuples, lists and dicts, however those are nested."""

    def __init__(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.positional, self.keywords = positional, keywords
        self.labels: list[Hashable] = [tuple(keywords)]
        self.objects: dict[int, Any] = {}
        """The tensors, lists and dicts, by identity."""
        self.tensors: list[Tensor] = []
        self.storages: dict[Storage, int] = {}
        self.variables: dict[int, Bound] = {}
        self.others: list[Any] = []
        """What `reach` has to look into."""
        self.holders: list[Any] = []
        """The tensors and tuples whose attributes it has to look into."""
        self._places: dict[int, int] = {}
        for value in (*positional, *keywords.values()):
            self._add(value)

    def _add(self, value: Any) -> None:
        kind, labels = type(value), self.labels
        if kind in ATOMS:
            labels.append(atom_label(value))
        elif (identity := id(value)) in self._places:
            labels.append(self._places[identity])
        elif isinstance(value, Tensor):
            self._places[identity], self.objects[identity] = len(labels), value
            storage = value._storage
            slot = self.storages.setdefault(storage, len(self.storages))
            labels.append((kind, slot, storage.dtype, len(value._view.shape), role_of(value)))
            self.tensors.append(value)
            if has_attributes(value):
                self.holders.append(value)
        elif kind is Bound:
            self._places[identity], self.variables[identity] = len(labels), value
            labels.append(Bound)
        elif kind is list or kind is dict or _is_tuple(value):
            if kind is list or kind is dict:
                self._places[identity], self.objects[identity] = len(labels), value
            elif kind is not tuple:
                self.holders.append(value)
            labels.append((kind, len(value)))
            if kind is dict:
                self.others += value
            for item in value.values() if kind is dict else value:
                self._add(item)
        else:
            labels.append((kind, _bucket(value)))
            self.others.append(value)

    def is_same(self, other: Arguments) -> bool:
        mine, theirs = ((each.labels, list(each._places)) for each in (self, other))
        return mine == theirs

    @contextmanager
    def standing_in(self, stand_ins: Mapping[int, Bound]) -> Iterator[tuple[Any, Any]]:
        """The arguments with other variables. Lists and dicts stay the caller's, who sees edits."""

        def exchanged(value: Any) -> Any:
            if not _is_tuple(value):
                return stand_ins.get(id(value), value)
            items = list(map(exchanged, value))
            is_same = all(new is old for new, old in zip(items, value, strict=True))
            return value if is_same else tuple.__new__(type(value), items)

        def entries() -> Iterator[tuple[Any, Any, Any]]:
            for each in self.objects.values() if stand_ins else ():
                if not isinstance(each, Tensor):
                    items = each.items() if isinstance(each, dict) else enumerate(each)
                    yield from [(each, key, item) for key, item in items]

        replaced: dict[tuple[int, Any], tuple[Any, Any]] = {}
        try:
            for container, key, old in entries():
                if (new := exchanged(old)) is not old:
                    replaced[id(container), key] = new, old
                    container[key] = new
            keywords = {name: exchanged(value) for name, value in self.keywords.items()}
            yield exchanged(self.positional), keywords
        finally:
            for container, key, item in entries():
                new, old = replaced.get((id(container), key), (None, item))
                if new is item:
                    container[key] = old

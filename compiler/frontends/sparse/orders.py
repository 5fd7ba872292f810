"""The order in which an einsum multiplies its operands, from NumPy's `optimize=`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from ...errors import BadTypeError, BadValueError, counted

Path = tuple[tuple[int, ...], ...]
"""Positions in a list from which each step takes its sources, and to which it appends."""

_METHODS = ("greedy", "optimal")
_EXPECTED = "optimize must be False, True, 'greedy', 'optimal' or a path such as [(1, 2), (0, 1)]"


class Search(NamedTuple):
    """Arguments of opt_einsum's."""

    method: str
    most_elements: int | None = None


def _is_position(value: Any, count: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and 0 <= int(value) < count


def _checked_path(groups: Sequence[Any], count: int) -> Path:
    for number, group in enumerate(groups):
        is_group = isinstance(group, list | tuple) and all(_is_position(x, count) for x in group)
        if not is_group or not group or len(set(group)) < len(group):
            raise BadValueError(
                f"step {number} of the path in optimize must be a tuple of distinct positions "
                f"from 0 to {count - 1}, not {group!r}"
            )
        count -= len(group) - 1
    if count > 1:
        raise BadValueError(f"the path in optimize leaves {counted(count, 'operand')}, not one")
    return tuple(tuple(map(int, group)) for group in groups)


def _searched(method: str, most_elements: Any = None) -> Search:
    if method not in _METHODS:
        raise BadValueError(f"{_EXPECTED}, not {method!r}")
    if most_elements is None:
        return Search(method)
    if not 1 <= most_elements < float("inf"):
        raise BadValueError(f"the limit in optimize must be 1 or more, not {most_elements!r}")
    return Search(method, int(most_elements))


def read_order(optimize: Any, count: int) -> Path | Search:
    if optimize is True:
        return Search("auto")
    if optimize is False or optimize is None:
        return tuple((0, left - 1 if left < count else 1) for left in range(count, 1, -1))
    if isinstance(optimize, str):
        return _searched(optimize)
    if not isinstance(optimize, list | tuple):
        raise BadTypeError(f"{_EXPECTED}, not {type(optimize).__name__}")
    name, *rest = optimize or [None]
    if not isinstance(name, str):
        return _checked_path(optimize, count)
    if name == "einsum_path":
        return _checked_path(rest, count)
    if len(rest) != 1 or not isinstance(rest[0], Real):
        raise BadValueError(f"{_EXPECTED}, not {optimize!r}")
    return _searched(name, rest[0])


def _found(search: Search, patterns: Sequence[str], result: str, sizes: Mapping[str, int]) -> Path:
    from opt_einsum import contract_path  # It takes as long to import as all of kopt.

    shapes = [tuple(max(1, sizes[letter]) for letter in pattern) for pattern in patterns]
    options: Any = {"optimize": search.method, "memory_limit": search.most_elements}
    return tuple(
        contract_path(f"{','.join(patterns)}->{result}", *shapes, shapes=True, **options)[0]
    )


def in_pairs(
    order: Path | Search, patterns: Sequence[str], result: str, sizes: Mapping[str, int]
) -> Iterator[tuple[int, ...]]:
    """A path whose steps have one source or two."""
    if (count := len(patterns)) < 3:
        yield tuple(range(count))
        return
    for group in _found(order, patterns, result, sizes) if isinstance(order, Search) else order:
        *rest, last = sorted(group)
        yield (*rest[-1:], last)
        count -= bool(rest)
        for position in reversed(rest[:-1]):
            yield position, count - 1
            count -= 1
        if count == 1:
            return

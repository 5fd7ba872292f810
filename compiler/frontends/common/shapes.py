"""NumPy's rules for broadcasting and for subscripts, on sizes of any kind."""

from collections.abc import Sequence
from typing import Any


def broadcast(shapes: Sequence[tuple[Any, ...]]) -> tuple[Any, ...] | None:
    """None if two sizes clash. A symbolic size is compared only where that cannot be avoided."""
    rank, result = max(map(len, shapes), default=0), []
    for sizes in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True):
        size, *rest = [size for size in sizes if not (type(size) is int and size == 1)] or [1]
        for other in rest:
            if other != size and other != 1:
                if size != 1:
                    return None
                size = other
        result.append(size)
    return tuple(result)


def subscript_terms(index: Any) -> tuple[Any, ...]:
    return index if isinstance(index, tuple) else (index,)


def without_ellipsis(terms: Sequence[Any], rank: int) -> list[Any] | None:
    """A term for each axis, and the Nones between. None if there are too many, or two `...`."""
    ellipses = [number for number, term in enumerate(terms) if term is ...]
    missing = rank - sum(term is not None and term is not ... for term in terms)
    if missing < 0 or ellipses[1:]:
        return None
    at = ellipses[0] if ellipses else len(terms)
    return [*terms[:at], *[slice(None)] * missing, *terms[at + 1 :]]

"""Quick `isinstance` for ops and attributes, which the passes ask more than anything else."""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Iterable

from xdsl.ir import Dialect


class _ByInheritance(ABCMeta):
    """`ABCMeta` would also look for classes that were only registered, and no op is."""

    __instancecheck__ = type.__instancecheck__  # pyright: ignore[reportAssignmentType]


def check_by_inheritance(dialects: Iterable[Dialect]) -> None:
    """xDSL's own bases stay as they are: others' classes derive from them and from protocols."""
    for dialect in dialects:
        for kind in (*dialect.operations, *dialect.attributes):
            for each in kind.__mro__:
                is_own = each.__module__.startswith("kopt.")
                if type(each) is ABCMeta and (each is kind or is_own):
                    each.__class__ = _ByInheritance  # pyright: ignore[reportAttributeAccessIssue]

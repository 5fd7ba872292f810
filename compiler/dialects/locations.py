"""Where the user wrote an op."""

from __future__ import annotations

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, NameLoc, StringAttr
from xdsl.ir import Operation

from ..errors import Location


def set_location(op: Operation, where: Location) -> None:
    position = FileLineColLoc(StringAttr(where.origin), IntAttr(where.line), IntAttr(where.column))
    op.location = NameLoc(StringAttr(where.line_text), position)


def locate(op: Operation) -> Location | None:
    """Where the user wrote this op, or else the nearest op around it."""
    current: Operation | None = op
    while current is not None:
        name = current.location
        if isinstance(name, NameLoc) and isinstance(at := name.location, FileLineColLoc):
            return Location(at.filename.data, at.line.data, at.column.data, name.desc.data)
        current = current.parent_op()
    return None

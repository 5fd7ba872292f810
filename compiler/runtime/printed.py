"""A module as plain data, which can be pickled, as ops and users' Python functions cannot."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..errors import Location

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


class Printed(NamedTuple):
    text: str
    locations: tuple[Location | None, ...]
    """Each op's place in the user's own text, at which errors go on pointing."""

    @staticmethod
    def of(module: ModuleOp) -> Printed:
        from ..dialects.text import locate, print_module

        return Printed(print_module(module), tuple(map(locate, module.walk())))

    def parse(self) -> ModuleOp:
        from ..dialects.text import parse_module, set_location

        module = parse_module(self.text, "<mlir>")
        for op, location in zip(module.walk(), self.locations, strict=True):
            if location:
                set_location(op, location)
        return module

"""Reading and printing modules. Every op that is read remembers its line of the user's text."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from io import StringIO
from itertools import accumulate

from xdsl.context import Context
from xdsl.dialects.arith import Arith
from xdsl.dialects.builtin import (
    Builtin,
    ModuleOp,
)
from xdsl.dialects.cf import Cf
from xdsl.dialects.func import Func
from xdsl.dialects.math import Math
from xdsl.dialects.scf import Scf
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.lexer import Span

from ..errors import Error, Location
from .ein.ops import Ein
from .graph import Graph
from .instances import check_by_inheritance
from .intent import Intent
from .lazy import Lazy
from .limits import MAX_CHARACTERS, MAX_NESTING
from .linalg import Affine, Linalg, Tensor
from .locations import set_location
from .sparse import Sparse
from .tile import Tile
from .tt import Tt
from .upstream import UpstreamParser, without_blobs
from .weights import lift_weights

DIALECTS = [Ein, Intent, Sparse, Lazy, Graph, Tile, Tt]
_UPSTREAM = Builtin, Func, Arith, Math, Scf, Cf, Affine, Linalg, Tensor
check_by_inheritance((*_UPSTREAM, *DIALECTS))
_PLAINER_MESSAGES = {"Could not parse entire input!": "expected an op, such as func.func"}
_COMMENT_OR_STRING = re.compile(r'//.*|"(?:[^"\\\n\v\f]|\\["nt\\]|\\[0-9A-Fa-f]{2})*(")?')


def new_context() -> Context:
    context = Context()
    for dialect in (*_UPSTREAM, *DIALECTS):
        context.load_dialect(dialect)
    return context


class _LocatingParser(UpstreamParser):
    def __init__(self, text: str, origin: str, blobs: Sequence[str]) -> None:
        super().__init__(new_context(), text, origin, blobs)
        self.origin, self.depth, self.lines = origin, 0, text.split("\n")
        self.starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))
        self.first_uses: dict[str, Span] = {}

    def here(self) -> Location:
        line = bisect_right(self.starts, self.pos)
        column = self.pos - self.starts[line - 1] + 1
        return Location(self.origin, line, column, self.lines[line - 1])

    def resolve_operand(self, operand: UnresolvedOperand, type: Attribute) -> SSAValue:
        self.first_uses.setdefault(operand.operand_name, operand.span)
        return super().resolve_operand(operand, type)

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        """xDSL would report an undefined value at the end of the text."""
        try:
            return super().parse_module(allow_implicit_module)
        except ParseError as error:
            if not error.msg.startswith("values used but not defined"):
                raise
            use = self.first_uses[next(iter(self.forward_ssa_references))]
            self.raise_error(f"{use.text} is not defined here", use)

    def parse_operation(self) -> Operation:
        where = self.here()
        self.depth += 1
        try:
            if self.depth > MAX_NESTING:
                raise VerifyException(f"ops nest at most {MAX_NESTING} deep")
            op = super().parse_operation()
        except VerifyException as error:
            raise Error(str(error), where) from None
        self.depth -= 1
        set_location(op, where)
        return op


def _check_strings(text: str, origin: str) -> None:
    """xDSL's lexer takes exponential time to find that a string is malformed."""
    for match in _COMMENT_OR_STRING.finditer(text):
        if match[0][0] == '"' and not match[1]:
            is_escape = text.startswith("\\", match.end())
            problem = "has an unknown escape" if is_escape else "has no closing quote"
            raise Error(f"this string {problem}", Location.in_text(origin, text, match.start()))


def parse_module(text: str, origin: str) -> ModuleOp:
    """Parse, without verifying. Constant tensors whose elements differ become arguments."""
    text, blobs = without_blobs(text)
    if len(text) > MAX_CHARACTERS:
        where = Location.in_text(origin, text, MAX_CHARACTERS)
        raise Error(f"IR has at most {MAX_CHARACTERS:,} characters", where)
    text = StringIO(text.removeprefix("\ufeff"), newline=None).read()
    _check_strings(text, origin)
    parser = None
    try:
        parser = _LocatingParser(text, origin, blobs)
        lift_weights(module := parser.parse_module())
        return module
    except Error:
        raise
    except ParseError as error:
        message, found = _PLAINER_MESSAGES.get(error.msg, error.msg), error.span.text[:1]
        if message.startswith("Unexpected character"):
            message = f"unexpected character {found!r} {unicodedata.name(found, '')}".rstrip()
        raise Error(message, Location.in_text(origin, text, error.span.start)) from None
    except Exception as error:
        # xDSL's own parsers let assorted exceptions out on malformed text.
        where = Location.in_text(origin, text, parser.pos if parser else 0)
        problem = "this nests too deeply" if isinstance(error, RecursionError) else error
        raise Error(f"malformed IR: {problem}", where) from None


def print_module(module: ModuleOp) -> str:
    stream = StringIO()
    Printer(stream).print_op(module)
    return stream.getvalue() + "\n"

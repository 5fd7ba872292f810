"""Python source that keeps the user's names, and has no definition that nothing uses."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from xdsl.dialects.builtin import bf16, f16, f32, f64, i1
from xdsl.ir import Attribute

from ...dialects.graph import ELEMENT_BYTES
from ...dialects.graph.attributes import INTEGER_TYPES
from ..scalars import grouped
from ..writer import Names, Writer
from . import support

DTYPE_NAMES: dict[Attribute, str] = {
    f16: "float16",
    bf16: "bfloat16",
    f32: "float32",
    f64: "float64",
    i1: "int1",
    **{element: f"int{8 * ELEMENT_BYTES[element]}" for element in INTEGER_TYPES},
}
RESERVED = (
    *keyword.kwlist,
    *support.NAMES,
    *("torch", "triton", "tl", "libdevice", "run", "range", "min", "max", "int", "float", "bool"),
    *("fault", "ok", "workers", "program", "programs", "call", "EVEN", "INDEXING", "WRITTEN"),
    *("device", "results", "check", "meta", "point", "longest", "arguments", "functools"),
    *("getattr", "hasattr", "isinstance", "hash", "len", "type", "list", "tuple"),
    # A launch takes these as its own keywords.
    *(
        "grid",
        "warmup",
        "num_warps",
        "num_stages",
        "num_ctas",
        "enable_fp_fusion",
        "maxnreg",
        "debug",
        "self",
        "fn",
    ),
    *("options", "params", "backend", "specialization", "interpreter_semantic", "specialize_impl"),
)
_WORD = re.compile(r"(?<![.\w])[A-Za-z]\w*")


class PythonNames(Names):
    """Names keep their case and underscores, so every derived one must come from `fresh`."""

    def stem(self, hint: str) -> str:
        return re.sub(r"\W+", "_", hint, flags=re.ASCII).lstrip("0123456789_").rstrip("_")[:40]


def dtype_of(element: Attribute) -> str:
    return f"tl.{DTYPE_NAMES[element]}"


def product(factors: Iterable[str | int]) -> str:
    return " * ".join(grouped(str(each)) for each in factors if str(each) != "1") or "1"


def total(terms: Iterable[str | int]) -> str:
    return " + ".join(str(each) for each in terms if str(each) != "0") or "0"


def all_of(conditions: Iterable[str | None]) -> str | None:
    kept = list(dict.fromkeys(filter(None, conditions)))
    return kept[0] if len(kept) == 1 else " & ".join(map(grouped, kept)) or None


def words(lines: Iterable[str]) -> set[str]:
    return {word for line in lines for word in _WORD.findall(line)}


class PythonWriter(Writer):
    def __init__(self) -> None:
        super().__init__("    ")
        self._offers: dict[int, str] = {}

    def offer(self, name: str, expression: str) -> str:
        """Define a name, unless nothing comes to use it."""
        self._offers[len(self.lines)] = name
        self.line(f"{name} = {expression}")
        return name

    @contextmanager
    def block(self, opening: str, closing: str | None = None) -> Iterator[None]:
        with super().block(opening):
            first = len(self.lines)
            yield
            if all(number in self._offers for number in range(first, len(self.lines))):
                self.line("pass")

    def needed_lines(self) -> list[str]:
        used: set[str] = set()
        kept: list[str] = []
        for number, line in reversed(list(enumerate(self.lines))):
            if number not in self._offers or self._offers[number] in used:
                used |= words([line])
                kept += reversed(_folded(line))
        return kept[::-1]


def _folded(line: str, width: int = 96) -> list[str]:
    """A line that ends in a call, with the arguments on lines of their own if it is too long."""
    depth, cuts, opening = 0, list[int](), 0
    for at, character in enumerate(line):
        depth += (character in "([") - (character in ")]")
        if depth == 1 and character == "(":
            opening, cuts = at + 1, []
        cuts += [at] * (depth == 1 and character == ",")
    if len(line) <= width or not line.endswith(")") or not cuts:
        return [line]
    ends = zip([opening - 1, *cuts], [*cuts, len(line) - 1], strict=True)
    items = [item for start, stop in ends if (item := line[start + 1 : stop].strip())]
    if len(items) == 1:  # It may be a tuple, which must keep its comma.
        return [line]
    indent = line[: len(line) - len(line.lstrip())]
    return [
        indent + row for row in wrapped(line[:opening].lstrip(), items, ")", width - len(indent))
    ]


def wrapped(opening: str, items: Sequence[str], closing: str, width: int = 96) -> list[str]:
    """A call or a signature, on one line if it fits."""
    if len(line := f"{opening}{', '.join(items)}{closing}") <= width:
        return [line]
    rows = [""]
    for item in items:
        if rows[-1] and len(rows[-1]) + len(item) + 6 > width:
            rows.append("")
        rows[-1] += f" {item},"
    return [opening, *(f"   {row}" for row in rows), closing]

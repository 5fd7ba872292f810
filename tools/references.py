"""`python -m kopt.tools.references FOLDER` writes the references of ops and passes there."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from xdsl.passes import ModulePass

from kopt.dialects import linalg
from kopt.dialects.graph.arithmetic import PURE_SCALAR_OPS
from kopt.dialects.text import DIALECTS
from kopt.passes.pipelines import PASSES
from kopt.targets import TARGETS

_GENERATED = "<!-- Generated from the code by `make docs`: edit the docstrings, not this page. -->"


def _entry(heading: str, kind: Any) -> str:
    text = inspect.cleandoc(kind.__doc__ or "")
    text = re.sub(r"(?ms)^```\n(.*?^```)$", r"```text\n\1", text)
    return f"{heading} `{kind.name}`\n\n{text}".strip()


def _scalar_ops(ops: set[Any]) -> Iterator[str]:
    for dialect in ("arith", "math"):
        names = sorted(op.name.partition(".")[2] for op in ops if op.dialect_name() == dialect)
        yield f"- `{dialect}`: {', '.join(f'`{name}`' for name in names)}"


def _ops() -> Iterator[str]:
    yield "# Op reference"
    yield "[The IR](ir.md) explains the ideas that these ops share."
    dialects = (linalg.Linalg, *DIALECTS)
    yield " · ".join(f"[{each.name}](#{each.name})" for each in dialects)
    for dialect in dialects:
        yield f"## {dialect.name}"
        yield from (_entry("###", each) for each in (*dialect.operations, *dialect.attributes))
    yield "## Scalar ops"
    yield "These ops of upstream MLIR may stand in a body, or outside one:"
    yield "\n".join(_scalar_ops(set(PURE_SCALAR_OPS)))
    yield "In `linalg`, these may too:"
    yield "\n".join(_scalar_ops(set(linalg.SCALAR_OPS) - set(PURE_SCALAR_OPS)))


def _values(hint: Any) -> list[str]:
    """An option's choices, or else its type. None is no choice, but an option that was left out."""
    if get_origin(hint) in (Union, UnionType):
        return [x for each in get_args(hint) if each is not NoneType for x in _values(each)]
    if get_origin(hint) is Literal:
        return list(map(str, get_args(hint)))
    return [inspect.formatannotation(hint)]


def _options(kind: type[ModulePass]) -> Iterator[str]:
    hints = get_type_hints(kind)
    for option in fields(kind):
        values = " or ".join(f"`{each}`" for each in _values(hints[option.name]))
        default = "unset" if option.default is None else f"`{option.default}`"
        yield f"- `{option.name}`: {values}, by default {default}"


def _passes() -> Iterator[str]:
    yield "# Pass reference"
    yield (
        "`kopt FILE -p 'PASS,PASS{OPTION=VALUE}'` runs passes by name. A pass skips what is\n"
        "already past it. [Architecture](../internals/architecture.md#passes) gives\n"
        "the reasons behind them."
    )
    yield "## Pipelines"
    rows = ["| Target | Its passes, in order |", "|---|---|"]
    for name, kind in TARGETS.items():
        passes = (*kind().passes(None, "sequential"), *kind().final_passes())
        rows.append(f"| `{name}` | {', '.join(f'[{x.name}](#{x.name})' for x in passes)} |")
    yield "\n".join(rows)
    for kind in PASSES.values():
        yield _entry("##", kind)
        if fields(kind):
            yield "\n".join(_options(kind))


def pages() -> dict[str, str]:
    parts = {"ops.md": _ops(), "passes.md": _passes()}
    return {name: "\n\n".join([_GENERATED, *each]) + "\n" for name, each in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")

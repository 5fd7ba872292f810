"""`python -m kopt.tools.references FOLDER` writes the generated references there."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from xdsl.passes import ModulePass

from kopt import Tensor
from kopt.dialects import linalg
from kopt.dialects.graph.arithmetic import PURE_SCALAR_OPS
from kopt.dialects.text import DIALECTS
from kopt.frontends.intent.definitions import Builtin
from kopt.intent import language
from kopt.intent.language import _elementwise, _memory, _packed, _products, _reductions, _shapes
from kopt.passes.pipelines import PASSES
from kopt.targets import TARGETS

_GENERATED = "<!-- Generated from the code by `make docs`: edit the docstrings, not this page. -->"


def _entry(heading: str, kind: Any) -> str:
    text = inspect.cleandoc(kind.__doc__ or "")
    text = re.sub(r"(?ms)^```\n(.*?^```)$", r"```text\n\1", text)
    return f"{heading} `{kind.name}`\n\n{text}".strip()


def _scalar_ops(ops: set[Any]) -> Iterator[str]:
    for dialect in ("arith", "math", "affine"):
        names = sorted(op.name.partition(".")[2] for op in ops if op.dialect_name() == dialect)
        if names:
            yield f"- `{dialect}`: {', '.join(f'`{name}`' for name in names)}"


def _ops() -> Iterator[str]:
    yield "# Op reference"
    yield "[The IR](ir.md) explains the ideas that these ops share."
    dialects = (linalg.Linalg, *DIALECTS)
    yield " · ".join(f"[{each.name}](#{each.name})" for each in dialects)
    for dialect in dialects:
        yield f"## {dialect.name}"
        kinds = (x for x in (*dialect.operations, *dialect.attributes) if x not in linalg.NAMED_OPS)
        yield from (_entry("###", each) for each in kinds)
        if dialect is linalg.Linalg:
            yield "### Named products, convolutions and poolings"
            yield ", ".join(f"`{op.name.partition('.')[2]}`" for op in linalg.NAMED_OPS)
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


def _parameters(function: Any, skipped: int = 0) -> str:
    listed = list(inspect.signature(function).parameters.values())[skipped:]
    plain = str(inspect.Signature([each.replace(annotation=each.empty) for each in listed]))
    return re.sub(r"dtype\('(\w+)'\)", r"dtypes.\1", plain)


def _table(entries: Iterable[tuple[str, str, Any]]) -> str:
    """Of names, their parameters, and what has their docstring. Equal ones share a row."""
    rows: dict[tuple[str, str], list[str]] = {}
    for name, parameters, documented in entries:
        if not documented.__doc__:
            raise ValueError(f"{name} has no docstring")
        rows.setdefault((parameters, " ".join(documented.__doc__.split())), []).append(name)
    lines = ["| Name | Meaning |", "|---|---|"]
    for (parameters, text), (*others, last) in rows.items():
        alike = "(…)" if len(parameters) > 2 else parameters
        names = ", ".join([*(f"`{each}{alike}`" for each in others), f"`{last}{parameters}`"])
        lines.append(f"| {names} | {text} |")
    return "\n".join(lines)


def builtins_in(owner: object) -> Iterator[Builtin]:
    """Intent's functions, formats and groups in a module, each group followed by its members."""
    for each in vars(owner).values():
        if isinstance(each, Builtin):
            yield from (each, *builtins_in(each))


def _intent_entry(each: Builtin) -> tuple[str, str, Any]:
    is_function = {"__wrapped__", "__signature__"} & vars(each).keys()
    return repr(each), _parameters(each) if is_function else "", each


def _intent() -> Iterator[str]:
    yield "# Intent's functions"
    yield (
        f"These are in `{language.__name__}`, which is imported as `I`, and `help` shows them.\n"
        "[Intent kernels](../using/intent.md) explains the language."
    )
    for module in (_elementwise, _shapes, _reductions, _products, _packed, _memory):
        heading, _, text = (module.__doc__ or "").partition(". ")
        yield from (f"## {heading}", text, _table(map(_intent_entry, builtins_in(module))))


_TENSOR_PARTS = {
    "TensorBase": "Values and writes",
    "Tensor": "Constructors, reductions, products and layers",
    "Elementwise": "Elementwise operations",
    "Movement": "Views and copies",
    "Indexing": "By position",
    "Gradients": "Gradients",
}


def _members(kind: type) -> Iterator[tuple[str, str, Any]]:
    for name, member in vars(kind).items():
        if name.startswith("_"):
            continue
        if isinstance(member, property):
            yield f"x.{name}", "", member
        elif isinstance(member, classmethod | staticmethod):
            yield f"Tensor.{name}", _parameters(getattr(kind, name)), getattr(kind, name)
        else:
            yield f"x.{name}", _parameters(member, skipped=1), member


def _tensor() -> Iterator[str]:
    yield "# `kopt.Tensor`"
    yield (
        "Here `x` is a tensor. Whatever takes `axis=` also takes `dim=`,\n"
        "and `keepdim=` may be spelled `keepdims=`.\n"
        "[Lazy tensors](../using/lazy.md) explains operators, subscripts, types and what runs when."
    )
    yield _table([("Tensor", _parameters(Tensor), Tensor.__init__)])
    kinds = {kind.__name__: kind for kind in Tensor.__mro__ if any(_members(kind))}
    for name in sorted(kinds, key=list(_TENSOR_PARTS).index):
        yield from (f"## {_TENSOR_PARTS[name]}", _table(_members(kinds[name])))


def pages() -> dict[str, str]:
    parts = {
        "ops.md": _ops(),
        "passes.md": _passes(),
        "intent.md": _intent(),
        "tensor.md": _tensor(),
    }
    return {name: "\n\n".join([_GENERATED, *each]) + "\n" for name, each in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")

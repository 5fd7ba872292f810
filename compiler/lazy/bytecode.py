"""The variables and attributes that a function's code can use."""

from __future__ import annotations

import dis
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any, Literal, NamedTuple

ANY_NAME, UNTRACEABLE = "<any>", "<untraceable>"
"""Among the names of attributes: the code computes names, or gets at more than its own data."""
CONSTRUCTORS = frozenset({"__new__", "__init__"})

_IMPLIED = {
    **dict.fromkeys(("__dict__", "__getattribute__", "__setattr__", "__delattr__"), ANY_NAME),
    **dict.fromkeys(("__getstate__", "__reduce__", "__reduce_ex__"), ANY_NAME),
    **dict.fromkeys(("__globals__", "__closure__", "__subclasses__", "__traceback__"), UNTRACEABLE),
    **dict.fromkeys(("gi_frame", "ctypes", "tofile"), UNTRACEABLE),
}
_IMPLIED_BY_OP = {
    "STORE_ATTR": "__setattr__",
    "DELETE_ATTR": "__delattr__",
    "MATCH_CLASS": ANY_NAME,
}
_NO_EFFECT = ("PRECALL", "PUSH_NULL", "EXTENDED_ARG", "NOP", "MAKE_CELL", "LOAD_CLOSURE")
_FORMATTED = re.compile(r"\{[^{}]*\}")

# Code is matched as a string. A variable with its attributes is `v`, or the letter of a builtin
# here. An attribute of anything else is `a`, a string `s`, another constant `k`, the operator `is`
# is `=`, and a call is the count of its arguments.
_BUILTINS = {"getattr": "G", "hasattr": "G", "isinstance": "I", "type": "T"}
_HARMLESS = re.compile(r"G(?=vs(2|[vsk]3))|T(?=v1(a|v?=))|(?<=Iv)v(?=2)|v(?=v?=)")


class Path(NamedTuple):
    """A variable and the attributes that are taken from it at once, as in `np.linalg.norm`."""

    scope: Literal["global", "cell", "module"]
    name: str
    attributes: tuple[str, ...]
    is_harmless: bool
    """It is a class that is only compared, `type` for such a class, or `getattr` with a literal."""


class Uses(NamedTuple):
    paths: tuple[Path, ...]
    names: frozenset[str]
    """Of attributes, whatever they are taken from."""


@dataclass
class _Token:
    letter: str
    value: Any = None
    scope: Any = None
    attributes: list[str] = field(default_factory=list)


def _with_implied(name: str) -> tuple[str, str]:
    return name, _IMPLIED.get(name, name)


def _tokens(code: CodeType, names: set[str]) -> list[_Token]:
    tokens = [_Token(" ")]
    for instruction in dis.get_instructions(code):
        op, value = instruction.opname, instruction.argval
        if op in _IMPLIED_BY_OP:
            names.add(_IMPLIED_BY_OP[op])
        if op in _NO_EFFECT:
            continue
        token = _Token(" ")
        if op.endswith(("_ATTR", "_METHOD", "IMPORT_FROM")) and instruction.opcode in dis.hasname:
            names.update(_with_implied(value))
            if value in ("format", "format_map") and tokens[-1].letter != "s":
                names.add(ANY_NAME)  # Only a literal shows which attributes its fields name.
            if op in ("LOAD_ATTR", "LOAD_METHOD"):
                if tokens[-1].letter == "v" and not instruction.is_jump_target:
                    tokens[-1].attributes.append(value)
                    continue
                token = _Token("a", attributes=[value])
        elif op == "IMPORT_NAME":
            if tokens[-2].value != 0:  # It is relative.
                names.add(UNTRACEABLE)
            tokens.append(_Token(" ", value.partition(".")[0], "module"))
            token = _Token(" ", value, "module")
        elif instruction.opcode in dis.hasname or instruction.opcode in dis.hasfree:
            letter = _BUILTINS.get(value, "v") if op.startswith("LOAD") else " "
            token = _Token(letter, value, "global" if instruction.opcode in dis.hasname else "cell")
        elif op == "LOAD_FAST":
            token = _Token("v")
        elif op == "LOAD_CONST":
            token = _Token("s" if isinstance(value, str) else "k", value)
        elif op in ("CALL", "CALL_FUNCTION") and value < 10:
            token = _Token(str(value))
        elif op == "IS_OP":
            token = _Token("=")
        tokens.append(token)
    return tokens


def _paths(code: CodeType, names: set[str]) -> Iterator[Path]:
    tokens = _tokens(code, names)
    harmless = {found.start() for found in _HARMLESS.finditer("".join(t.letter for t in tokens))}
    for number, token in enumerate(tokens):
        if token.letter == "G" and number in harmless:
            names.update(_with_implied(tokens[number + 2].value))
        if token.attributes[-1:] == ["__class__"] and number not in harmless:
            names.update(CONSTRUCTORS)
        if token.scope:
            is_harmless = number in harmless or token.value == "__class__"  # That is `super`'s.
            yield Path(token.scope, token.value, tuple(token.attributes), is_harmless)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _paths(constant, names)
        elif isinstance(constant, str):  # As in "{0.rate}".format(self).
            names.update(re.findall(r"\.(\w+)", "".join(_FORMATTED.findall(constant))))


@lru_cache(4096)
def uses_of(code: CodeType) -> Uses:
    """Those of the functions and classes that it defines are included."""
    names: set[str] = set()
    paths = dict.fromkeys(_paths(code, names))
    outer = (path for path in paths if path.scope != "cell" or path.name in code.co_freevars)
    return Uses(tuple(outer), frozenset(names))

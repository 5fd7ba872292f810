"""The hand-written C that generated code calls: only the parts that it uses are included."""

from __future__ import annotations

import re
from pathlib import Path
from string import Template

from xdsl.dialects.builtin import IndexType, bf16, f16, f32, f64, i1
from xdsl.ir import Attribute

C_TYPES: dict[Attribute, str] = {
    f16: "uint16_t",
    bf16: "uint16_t",
    f32: "float",
    f64: "double",
    i1: "int",
    IndexType(): "int64_t",
}

_PARTS = {
    "base": "kopt_run",
    "select": r"kopt_(?:select|maximum|minimum)_$F",
    "reduce": "KOPT_REDUCE|KOPT_ADD|KOPT_MUL",
    "exp": "kopt_exp",
    "log": "kopt_log",
    "half": "kopt_(?:to|from)_b?f16",
    "transpose": "kopt_transpose",
    "dot": "kopt_dot_$F",
}
"""Each file, and what calls it. For f32, $T is `float`, $F `f32` and $U `uint32_t`."""


def support_for(code: str) -> str:
    parts: dict[str, None] = {}
    for name, calls in _PARTS.items():
        text = (Path(__file__).parent / "runtime" / f"{name}.h").read_text(encoding="utf-8")
        for element in (f32, f64):
            spelling = {"T": C_TYPES[element], "F": element.name, "U": f"uint{element.bitwidth}_t"}
            if re.search(Template(calls).substitute(spelling), code):
                parts[Template(text).substitute(spelling)] = None
    return "\n".join(parts)

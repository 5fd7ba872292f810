"""The hand-written C that generated code calls: only the parts that it uses are included."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from xdsl.dialects.builtin import bf16, f16, f32, f64, i1
from xdsl.ir import Attribute

from ...dialects.graph.attributes import ARITHMETIC_TYPES, ELEMENT_BYTES, INTEGER_TYPES

C_TYPES: dict[Attribute, str] = {
    f16: "uint16_t",
    bf16: "uint16_t",
    f32: "float",
    f64: "double",
    i1: "int",
    **{element: f"int{8 * ELEMENT_BYTES[element]}_t" for element in INTEGER_TYPES},
}
STORED_TYPES = C_TYPES | {i1: "uint8_t"}

_PARTS: dict[str, tuple[str, Sequence[Attribute]]] = {
    "base": ("kopt_run", [f32]),
    "fault": ("KOPT_CHECK|KOPT_FAIL", [f32]),
    "buffers": ("kopt_buffer", [f32]),
    "select": (r"kopt_(?:select|max[a-z]+|min[a-z]+)_$F", ARITHMETIC_TYPES),
    "integers": (r"kopt_[a-z]+_$F\b", (*INTEGER_TYPES, i1)),
    "reduce": ("KOPT_REDUCE|KOPT_ADD|KOPT_MUL", [f32]),
    "exp": ("kopt_exp|kopt_tanh|kopt_erf", [f32]),
    "sigmoids": ("kopt_tanh|kopt_erf", [f32]),
    "log": ("kopt_log", [f32]),
    "special": ("kopt_i0|KOPT_BITCAST", [f32]),
    "half": ("kopt_(?:to|from)_b?f16", [f32]),
    "transpose": ("kopt_transpose", [f32]),
    "dot": ("kopt_dot_$F", ARITHMETIC_TYPES),
}
"""Each file, what calls it, and its types. For f32, $T is `float`, $F `f32` and $U `uint32_t`."""


def unsigned_type(element: Attribute) -> str:
    return f"uint{8 * ELEMENT_BYTES[element]}_t"


def support_for(code: str) -> str:
    parts: list[str] = []
    for name, (calls, elements) in _PARTS.items():
        for element in elements:
            spelling = {"T": C_TYPES[element], "F": str(element), "U": unsigned_type(element)}
            if re.search(Template(calls).substitute(spelling), code):
                text = (Path(__file__).parent / "runtime" / f"{name}.h").read_text(encoding="utf-8")
                parts.append(Template(text).substitute(spelling))
    return "\n".join(parts)

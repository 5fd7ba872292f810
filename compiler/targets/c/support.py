"""The hand-written C that generated code calls: only the parts that it uses are included."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template

from xdsl.dialects.builtin import bf16, f16, f32, f64, i1
from xdsl.ir import Attribute

from ...dialects.graph.attributes import ARITHMETIC_TYPES, ELEMENT_BYTES, FLOAT_TYPES, INTEGER_TYPES
from ...passes.c.microkernels import MICROKERNELS
from ..interface import Unit

_ROUTINE = re.compile(r"(?ms)^KOPT_ROUTINE (.*?\)) \{$.*?^\}$")
C_TYPES: dict[Attribute, str] = {
    f16: "uint16_t",
    bf16: "uint16_t",
    f32: "float",
    f64: "double",
    i1: "int",
    **{element: f"int{8 * ELEMENT_BYTES[element]}_t" for element in INTEGER_TYPES},
}
STORED_TYPES = C_TYPES | {i1: "uint8_t"}


def unsigned_type(element: Attribute) -> str:
    return f"uint{8 * ELEMENT_BYTES[element]}_t"


def _spellings(elements: Iterable[Attribute]) -> list[dict[str, str]]:
    """For f16, $F is `f16`, $T and $U `uint16_t` and $B 16. It is summed as $V, in C $W."""
    return [
        {
            "F": str(element),
            "B": str(8 * ELEMENT_BYTES[element]),
            "U": unsigned_type(element),
            **dict.fromkeys("TA", C_TYPES[element]),
            "V": str(wide),
            "W": C_TYPES[wide],
            "WIDENED": "x" if wide == element else f"kopt_from_{element}(x)",
            "INSTRUCTIONS": _WIDENING.get(element, ""),
            "NEON_INSTRUCTION": _NEON_WIDENING.get(element, ""),
            "X86": "pd" if wide == f64 else "ps",
            "NEON": "v2df" if wide == f64 else "v4sf",
            "TAG": "_f64" if wide == f64 else "",
            "LIBM": "" if wide == f64 else "f",
        }
        for element in elements
        for wide in [f32 if element in _WIDENING else element]
    ]


_WIDENING = {f16: "vcvtph2ps %1, %0", bf16: "vpmovzxwd %1, %0; vpslld $16, %0, %0"}
_NEON_WIDENING = {f16: "fcvtl %0.4s, %1.4h", bf16: "shll %0.4s, %1.4h, #16"}
_ONCE, _ARITHMETIC, _FLOATS = map(_spellings, ([f32], ARITHMETIC_TYPES, FLOAT_TYPES))
_SIZED = _spellings([f16, f32, f64])
_PAIRS = {**_ONCE[0], "F": "pairs", "A": "kopt_pair"}
_WORDS = {**_ONCE[0], "F": "words", "A": "kopt_word", "T": "int32_t", "V": "i32"}
_PARTS = {
    "base": ("", _ONCE),
    "poll": ("KOPT_FUEL|KOPT_WATCH", _ONCE),
    "pages": ("KOPT_LARGE_PAGES", _ONCE),
    "team": ("kopt_team", _ONCE),
    "launch": ("kopt_launch", _ONCE),
    "levels": ("kopt_levels_due", _ONCE),
    "fault": ("KOPT_CHECK|KOPT_FAIL", _ONCE),
    "clip": ("kopt_clip", _ONCE),
    "buffers": ("kopt_buffer", _ONCE),
    "select": (r"kopt_(?:select|max[a-z]+|min[a-z]+)_$F", _ARITHMETIC),
    "within": ("kopt_within_$F", _ARITHMETIC),
    "integers": (r"kopt_[a-z]+_$F\b", _spellings((*INTEGER_TYPES, i1))),
    "reduce": ("KOPT_REDUCE|KOPT_ADD[ ,(]|KOPT_MUL[ ,(]", _ONCE),
    "floats": ("kopt_(?:bits|blend|flipped|is_positive_finite)_$F|KOPT_POLYNOMIAL_$F", _ARITHMETIC),
    "exact": ("kopt_twofold|KOPT_ROUNDER|KOPT_LN2", _ONCE),
    "exp": (r"kopt_exp2?(?:_flushing)?\b", _ONCE),
    "exp_f64": (r"kopt_exp\w*_f64", _ONCE),
    "exp_wide": ("kopt_wide_power_of_two", _ONCE),
    "sigmoids": (r"kopt_(?:tanh|erf)\b", _ONCE),
    "sigmoids_f64": ("kopt_(?:tanh|erfc?)_f64", _ONCE),
    "erfc": (r"kopt_erfc\b", _ONCE),
    "log": (r"kopt_log\b", _ONCE),
    "log_f64": ("kopt_log_f64|kopt_octave", _ONCE),
    "log1p": (r"kopt_log1p$TAG\b", _ARITHMETIC),
    "pow": (r"kopt_pow$TAG\b", _ARITHMETIC),
    "sine": (r"kopt_(?:sin|cos)\b", _ONCE),
    "sine_f64": ("kopt_(?:sin|cos)_f64", _ONCE),
    "asin": (r"kopt_asin$TAG\b", _ARITHMETIC),
    "bessel": ("kopt_i0", _ONCE),
    "bitcast": ("KOPT_BITCAST", _ONCE),
    "half": ("kopt_(?:to|from)_b?f16", _ONCE),
    "transpose": ("kopt_transpose_$B", _SIZED),
    "rows": ("kopt_(?:rows?|item)_$B", _SIZED),
    "sides": ("kopt_side", _ONCE),
    "box": ("kopt_box_$B", _SIZED),
    "strided": ("kopt_strided_$B", _SIZED),
    "axes": ("kopt_axis", _ONCE),
    "regroup": ("kopt_regroup_$B", _SIZED),
    "vector": ("kopt_vector_$F", _ARITHMETIC),
    "load": ("kopt_load_$F", _FLOATS),
    "lanes": ("kopt_lanes_(?!f[36])|KOPT_LANES", _ONCE),
    "pair_product": ("KOPT_ADD_PRODUCT_pairs", _ONCE),
    "words": ("KOPT_ADD_PRODUCT_words", _ONCE),
    "ahead": ("kopt_ahead", _ONCE),
    "few": ("KOPT_EACH_FEW", _ONCE),
    "left": ("kopt_left", _ONCE),
    "block": ("kopt_blocks?_$F", [*_ARITHMETIC, _PAIRS, _WORDS]),
    "packing": ("KOPT_PANEL_$F", _ARITHMETIC),
    "steps": ("kopt_even_steps", _ONCE),
    "sums": ("kopt_sum_each_$F", _ARITHMETIC),
    "dot": ("kopt_dot_$F", [*_ARITHMETIC, _PAIRS, _WORDS]),
    "turned": ("kopt_turned_$F", _ARITHMETIC),
    **{
        each.routine: (f"kopt_{each.routine}_$F", _spellings(each.types))
        for each in reversed(MICROKERNELS.values())
        if each.routine not in ("", "dot")
    },
    "panels": ("kopt_(?:panels|strips)_$F", _ARITHMETIC),
    "constants": ("kopt_copies", _ONCE),
    "kept": ("kopt_kept_$F", _ARITHMETIC),
}
"""Each file, what calls it, and the types that it comes in. It may call those before it."""


@cache
def _text(name: str, spelling: int) -> str:
    text = (Path(__file__).parent / "runtime" / f"{name}.h").read_text(encoding="utf-8")
    return Template(text).substitute(_PARTS[name][1][spelling])


_CALLS = {
    (name, number): re.compile(Template(calls).substitute(spelling))
    for name, (calls, spellings) in _PARTS.items()
    for number, spelling in enumerate(spellings)
}


def _called(code: str) -> list[tuple[str, int]]:
    called = re.findall(r"\b(?:kopt|KOPT)_\w+[ ,(]?", code)
    callers, parts = " ".join(set(called)), list[tuple[str, int]]()
    for part, calls in reversed(_CALLS.items()):
        if calls.search(callers):
            parts.insert(0, part)
            callers += _text(*part)
    return parts


def support_for(code: str) -> str:
    return "\n".join(_text(*part) for part in _called(code))


@cache
def _declared(part: tuple[str, int]) -> str:
    return _ROUTINE.sub(r"\1;", _text(*part))


def declarations_for(code: str) -> str:
    """The same without the routines' bodies, which `routine_units` has."""
    return "\n".join(map(_declared, _called(code)))


@cache
def _routine_unit(part: tuple[str, int]) -> Unit:
    earlier = list(_CALLS)[: list(_CALLS).index(part)]
    before = [_declared(each) for each in _called(_text(*part)) if each in earlier]
    return Unit(
        "\n".join([*before, _text(*part).replace("KOPT_ROUTINE ", "__attribute__((noinline)) ")])
    )


def routine_units(code: str) -> list[Unit]:
    """The routines that some code calls, which are the same for every program."""
    parts = (part for part in _called(code)[1:] if "KOPT_ROUTINE" in _text(*part))
    return list(map(_routine_unit, parts))

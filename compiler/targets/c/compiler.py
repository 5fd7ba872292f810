"""The half of the `c` target that needs xDSL."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from ...passes.pipelines import FINAL_FOR_C, for_c, lowering
from ..base import Form
from ..interface import Source
from . import emitter
from .standalone import standalone_files

_STRIP_VECTORS = 4


def passes(target: Any, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
    sizes = {"cache": target.second_cache, "strip": _STRIP_VECTORS * target.vector_bytes}
    return lowering("c", for_c(target.bf16), chunk, form, **sizes)


def final_passes() -> Sequence[ModulePass]:
    return FINAL_FOR_C


def emit(target: Any, function: FuncOp) -> Source:
    source = emitter.emit(function)
    return replace(source, files=standalone_files(function, source.text))

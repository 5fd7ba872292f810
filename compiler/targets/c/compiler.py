"""The half of the `c` target that needs xDSL."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from ...passes.hoist_tiles import HoistTiles
from ...passes.pack_operands import PackOperands
from ...passes.pipelines import lowering
from ..base import Form
from ..interface import Source
from . import emitter
from .standalone import standalone_files


def passes(target: Any, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
    return lowering("c", [PackOperands(target.bf16), HoistTiles()], chunk, form)


def emit(target: Any, function: FuncOp) -> Source:
    source = emitter.emit(function, target.bf16)
    return replace(source, files=standalone_files(function, source.text))

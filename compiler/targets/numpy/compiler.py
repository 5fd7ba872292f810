"""The half of the `numpy` target that needs xDSL."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from ...passes.pipelines import lowering
from ..base import Form
from ..interface import Source
from . import emitter


def passes(target: Any, chunk: int | None, form: Form | None) -> Sequence[ModulePass]:
    return lowering("numpy", (), chunk, form)


def emit(target: Any, function: FuncOp) -> Source:
    return emitter.emit(function)

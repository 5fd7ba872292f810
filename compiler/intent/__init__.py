"""Intent kernels: the decorators, and the language's own host API on top of `kopt.compile`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .. import api
from ..errors import Error
from ..frontends.intent.definitions import (
    CompilationStageError,
    Definition,
    FrontendError,
    Helper,
    KernelDefinition,
    LanguageUseError,
)
from . import language

if TYPE_CHECKING:
    from ..calling.kernel import Kernel

__all__ = [
    "CompilationStageError",
    "FrontendError",
    "LanguageUseError",
    "TritonTarget",
    "compile",
    "compile_ir",
    "fn",
    "generate",
    "kernel",
    "language",
    "lower_to_mlir",
]

_OPTIONS = ("chunk", "form", "tune")


def _define(kind: type[Definition], function: Callable[..., Any] | None) -> Any:
    around = sys._getframe(2).f_locals
    return kind(function, around) if function else lambda function: kind(function, around)


def kernel(function: Callable[..., Any] | None = None) -> Any:
    """Mark an entry point. Its body is compiled from its source, and never run by Python."""
    return _define(KernelDefinition, function)


def fn(function: Callable[..., Any] | None = None) -> Any:
    """Mark a helper, which is inlined and typed anew at each call."""
    return _define(Helper, function)


class TritonTarget(str):
    """The same as the target "triton"."""

    def __new__(cls) -> TritonTarget:
        return super().__new__(cls, "triton")


def compile(
    kernel: Any,
    target: str | None = None,
    constexprs: Mapping[str, object] | None = None,
    options: Mapping[str, Any] | None = None,
    tuning_config: object = None,
    compiler: object = None,
) -> Kernel:
    """`kopt.compile`, with its `chunk`, `form` and `tune` given as `options`."""
    if tuning_config is not None or compiler is not None:
        raise Error("kopt takes no tuning_config and no compiler")
    if unknown := [str(name) for name in options or () if name not in _OPTIONS]:
        raise Error(f"there is no option {', '.join(unknown)}: use {' or '.join(_OPTIONS)}")
    return api.compile(kernel, target, constexprs, **(options or {}))


def lower_to_mlir(kernel: Any, constexprs: Mapping[str, object] | None = None) -> str:
    """The kernel as verified IR, before any pass."""
    return api.compile(kernel, "numpy", constexprs).mlir


compile_ir = lower_to_mlir


def generate(
    kernel: Any, target: str | None = None, constexprs: Mapping[str, object] | None = None
) -> Kernel:
    """A kernel whose `source` is ready. Nothing is built before its first call."""
    return api.compile(kernel, target, constexprs)

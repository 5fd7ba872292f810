"""A kernel's parameters, and from them and its body the function of a module."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp

from ...dialects.derived_extents import substituted
from ...dialects.function import (
    Mark,
    set_derived_extents,
    set_encoding,
    set_mark,
    set_parameter_name,
    set_strides,
)
from ...dialects.graph import TensorType
from ...dialects.limits import MAX_EXTENT, MAX_RANK, MAX_TENSORS
from ...dialects.locations import set_location
from ..common.dtypes import DType
from ..common.formulas import element_of
from ..common.polynomials import Size
from ..common.refusal import Refusal
from . import indexing, pointwise
from .builder import Builder
from .definitions import Annotation, Constraints, FrontendError, KernelDefinition
from .statements import FunctionTracer
from .values import View

_MARKS = {"Out": Mark.OUT, "InOut": Mark.INOUT}


@dataclass(frozen=True)
class _Parameter:
    node: ast.arg
    role: str
    dtype: DType
    shape: tuple[int | str, ...] = ()
    constraints: Constraints = Constraints()  # noqa: RUF009


def _constexpr(name: str, annotation: Annotation, value: Any) -> Any:
    kind = annotation.items[0] if len(annotation.items) == 1 else None
    if kind not in (bool, int, float) and not (isinstance(kind, type) and issubclass(kind, Enum)):
        raise Refusal("I.Constexpr takes bool, int, float or a subclass of I.Enum")
    if value is inspect.Parameter.empty:
        raise Refusal(f"the constexpr {name} has no value: pass constexprs={{'{name}': ...}}")
    value = value.item() if isinstance(value, np.generic) else value
    if type(value) is not kind:
        raise Refusal(f"the constexpr {name} must be {kind.__name__}, not {value!r}")
    return value


def _is_formula(item: Any) -> bool:
    return isinstance(item, str) and not item.isidentifier()


def _view_parameter(
    node: ast.arg, annotation: Annotation, constexprs: Mapping[str, Any]
) -> _Parameter:
    match annotation.items:
        case (DType() as dtype, tuple(shape) | list(shape), *rest) if len(rest) < 2:
            constraints = rest[0] if rest else Constraints()
        case _:
            raise Refusal(f"expected I.{annotation.role}[dtype, shape], whose shape is a tuple")
    if not isinstance(constraints, Constraints):
        raise Refusal("the third item must be I.constraints(...)")
    if len(shape) > MAX_RANK:
        raise Refusal(f"a tensor has at most {MAX_RANK} axes")

    def resolve(item: Any, least: int) -> Any:
        size = constexprs[item] if type(constexprs.get(str(item))) is int else item
        size = int(size) if isinstance(size, np.integer) else size
        is_size = type(size) is int and least <= size <= MAX_EXTENT
        if not is_size and not (isinstance(size, str) and size.isidentifier()):
            raise Refusal(f"expected a size or the name of a symbol, not {size!r}")
        return size

    if (strides := constraints.strides) is not None:
        if not isinstance(strides, tuple | list) or len(strides) != len(shape):
            raise Refusal("strides needs one item for each axis")
        strides = [None if item is None else resolve(item, -MAX_EXTENT) for item in strides]
    sizes = tuple(item if _is_formula(item) else resolve(item, 0) for item in shape)
    return _Parameter(node, annotation.role, dtype, sizes, replace(constraints, strides=strides))


def _annotation(kernel: KernelDefinition, name: str) -> Any:
    try:
        annotation = kernel.annotation(name)
    except Exception as error:
        raise Refusal(f"cannot evaluate this annotation: {error}") from None
    if not isinstance(annotation, Annotation | DType):
        raise Refusal(f"{name} needs an annotation: I.In, I.Out, I.InOut, I.Constexpr or a dtype")
    return annotation


def _parameters(
    tracer: FunctionTracer, kernel: KernelDefinition, given: Mapping[str, Any]
) -> tuple[list[_Parameter], dict[str, Any]]:
    declared, arguments = kernel.signature.parameters, kernel.tree.args
    if starred := arguments.vararg or arguments.kwarg:
        with tracer.at(starred):
            raise Refusal("a kernel has no starred parameters")
    nodes = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
    if len(nodes) > MAX_TENSORS:
        raise Refusal(f"a kernel has at most {MAX_TENSORS} parameters")
    constexprs: dict[str, Any] = {}
    for node in nodes:
        with tracer.at(node):
            annotation, default = _annotation(kernel, node.arg), declared[node.arg].default
            if isinstance(annotation, Annotation) and annotation.role == "Constexpr":
                constexprs[node.arg] = _constexpr(
                    node.arg, annotation, given.get(node.arg, default)
                )
            elif default is not inspect.Parameter.empty:
                raise Refusal("only a constexpr may have a default")
    if unknown := [str(name) for name in given if name not in constexprs]:
        known = ", ".join(constexprs) or "none"
        raise Refusal(f"{kernel.name} has no constexpr {', '.join(unknown)}: it has {known}")
    parameters: list[_Parameter] = []
    for node in (node for node in nodes if node.arg not in constexprs):
        with tracer.at(node):
            if isinstance(annotation := _annotation(kernel, node.arg), DType):
                parameters.append(_Parameter(node, "scalar", annotation))
            else:
                parameters.append(_view_parameter(node, annotation, constexprs))
    if not any(parameter.role in _MARKS for parameter in parameters):
        raise Refusal("a kernel needs an I.Out or I.InOut parameter")
    return parameters, constexprs


def _symbol(name: Any) -> Any:
    """Python's identifiers may hold letters that the IR's cannot, but never a `$`."""
    if not isinstance(name, str):
        return name
    return re.sub(r"[^\x00-\x7f]", lambda match: f"u{ord(match[0]):x}$", name)


def _declare_symbols(b: Builder, parameters: Sequence[_Parameter]) -> None:
    """All before any parameter, whose derived extents may need those of a later one."""
    for item in (item for parameter in parameters for item in parameter.shape):
        if isinstance(item, str) and item.isidentifier():
            b.named_sizes[item] = b.declare(_symbol(item))


def _derivation(b: Builder, item: int | str, size: Size) -> str | None:
    """The text by which a call finds a size, unless that comes to a number or a symbol."""
    if isinstance(size, int) or size in b.named_sizes.values():
        return None
    in_ir = {n: each if isinstance(each, int) else _symbol(n) for n, each in b.named_sizes.items()}
    return substituted(str(item), in_ir).strip()


def _declare(function: FuncOp, b: Builder, parameter: _Parameter, may_alias: bool) -> Any:
    shape = tuple(
        n if isinstance(n, int) else pointwise.spelled_size(b, n) for n in parameter.shape
    )
    extents = list(map(b.symbol_for, shape))
    block, constraints = function.body.block, parameter.constraints
    argument = block.insert_arg(
        TensorType.of(extents, element_of(parameter.dtype)), len(block.args)
    )
    set_parameter_name(argument, parameter.node.arg)
    set_derived_extents(argument, list(map(partial(_derivation, b), parameter.shape, shape)))
    set_strides(argument, constraints.strides and list(map(_symbol, constraints.strides)))
    marks = {
        _MARKS.get(parameter.role): True,
        Mark.UNSIGNED: parameter.dtype.kind == "unsigned",
        Mark.NO_ALIAS: constraints.noalias,
        Mark.MAY_ALIAS: may_alias,
    }
    for mark in (mark for mark, applies in marks.items() if mark and applies):
        set_mark(argument, mark)
    if parameter.dtype.is_float8:
        set_encoding(argument, parameter.dtype.name)
    view = View(parameter.dtype, shape, argument, is_read_only=parameter.role not in _MARKS)
    return indexing.read(b, view, []) if parameter.role == "scalar" else view


def trace_kernel(
    kernel: KernelDefinition, constexprs: Mapping[str, Any], overlapping: Collection[int] = ()
) -> ModuleOp:
    """`overlapping` has the numbers of the run-time parameters that share memory."""
    function = FuncOp(kernel.name if kernel.name.isascii() else "kernel", ((), ()))
    function.body.block.add_op(ReturnOp())
    set_location(function, kernel.locate(kernel.tree))
    b = Builder(function.body.block)
    tracer = FunctionTracer(b, kernel, [])
    try:
        with tracer.at(kernel.tree):
            parameters, names = _parameters(tracer, kernel, constexprs)
            b.named_sizes = {name: size for name, size in names.items() if type(size) is int}
            _declare_symbols(b, parameters)
            for number, each in enumerate(parameters):
                with tracer.at(each.node):
                    names[each.node.arg] = _declare(function, b, each, number in overlapping)
            function.update_function_type()
            tracer.trace(names)
    except RecursionError:
        raise FrontendError("this kernel nests too deeply", kernel.locate(kernel.tree)) from None
    return ModuleOp([function])

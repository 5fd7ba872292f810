"""A kernel as a custom operator, which `torch.compile` can trace through."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from hashlib import sha256
from itertools import count
from typing import Any

import torch
from torch._library.custom_ops import CustomOpDef

from ..compiling.outputs import infer_outputs
from ..errors import Error
from ..runtime import arrays, torch_tensors
from .traced_gradients import HiddenOperators, OfFunction, OfKernel, Source, empty_beside

_NUMBERS = {"b": "bool", "i": "SymInt", "u": "SymInt"}
_PLAIN = (torch.Tensor, torch.nn.Parameter)
_unnamed = count()
_named: set[str] = set()


def _is_eager(arguments: Sequence[Any]) -> bool:
    """Whether nothing in torch would miss a direct call."""
    return (
        torch_tensors.mode_reader()() is not None
        and not torch._C._len_torch_dispatch_stack()
        and all(type(x) in _PLAIN and not x.is_meta for x in arguments if torch.is_tensor(x))
    )


def _register_autograd(
    operator: Any, names: Sequence[str], run: Callable[..., Any], hidden: HiddenOperators, key: str
) -> None:
    """torch's own way refuses an operator that mutates, and gives zeros for a tangent."""
    inner = torch.library.get_kernel(operator._opoverload, key)

    def call(keys: Any, *arguments: Any) -> Any:
        for name, x in zip(names, arguments, strict=False):
            if isinstance(x, torch.Tensor):
                torch_tensors.refuse_tangent(x, f"{name} of {operator._qualname}")
        wanted = [n for n, x in enumerate(arguments) if arrays.needs_gradient(x)]
        if not wanted or operator._backward_fn or not hidden.source.gives_floats():
            return inner.call_boxed(keys, *arguments)
        if _is_eager(arguments):
            return run(*arguments)
        return arrays.none_one_or_tuple(hidden(arguments, wanted))

    operator._lib.impl(operator._name, call, key, with_keyset=True)


def define_operator(
    name: str,
    parameters: Sequence[tuple[str, str]],
    output_count: int,
    run: Callable[..., Any],
    empty_outputs: Callable[..., Any],
    source: Source | None = None,
) -> Any:
    """Each parameter is a type of torch's schemas, or `Tensor!` if it is written, and a name.

    With no `source` of its derivative, `run` must be as `OfFunction` says.
    """
    written = [f"x{n}" for n, (kind, _) in enumerate(parameters) if kind == "Tensor!"]
    declared = (f"{kind.replace('!', f'(a{n}!)')} x{n}" for n, (kind, _) in enumerate(parameters))
    schema = f"({', '.join(declared)}) -> ({', '.join(['Tensor'] * output_count)})"
    operator = torch.library.custom_op(name, run, mutates_args=written, schema=schema)
    operator.register_fake(empty_outputs)
    kinds, names = [kind for kind, _ in parameters], [each for _, each in parameters]
    hidden = HiddenOperators(name, kinds, source or OfFunction(run, empty_outputs))
    for key in ("AutogradCPU", "AutogradCUDA", "AutogradMeta"):
        _register_autograd(operator, names, run, hidden, key)
    return operator


class _WithScalars(CustomOpDef):
    """torch reads a tensor for a `float` as a number, with no gradient. A twin takes those."""

    _scalars: dict[int, torch.dtype]
    _of_tensors: Any

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        given = [x for n, x in enumerate(arguments) if n in self._scalars]
        if self._backward_fn or not any(isinstance(x, torch.Tensor) for x in given):
            return self._opoverload(*arguments, **keywords)
        tensors = [
            torch.as_tensor(x, dtype=self._scalars[n]) if n in self._scalars else x
            for n, x in enumerate(arguments)
        ]
        return self._of_tensors(*tensors, **keywords)


def _parameter_type(parameter: Any) -> str:
    if parameter.role == "inout":
        return "Tensor!"
    return "Tensor" if parameter.shape else _NUMBERS.get(parameter.dtype.kind, "float")


def _signature(kernel: Any) -> tuple[list[tuple[str, str]], int]:
    if declared := getattr(kernel, "interface", None):
        inputs = [(_parameter_type(each), each.name) for each in declared if each.role != "out"]
        return inputs, len(declared) - len(inputs)
    program = kernel._program
    return [("Tensor", f"input {n}") for n in range(program.arity)], program.output_count


def _run(kernel: Any, *arguments: Any) -> Any:
    results = arrays.as_tuple(kernel.run(*arguments))
    # A kernel that is given only numbers gives NumPy's arrays.
    return arrays.none_one_or_tuple(
        [each if torch.is_tensor(each) else arrays.to_torch(each) for each in results]
    )


def _empty_outputs(kernel: Any, *arguments: Any) -> Any:
    return arrays.none_one_or_tuple(empty_beside(arguments, infer_outputs(kernel, arguments)))


@cache
def _unnamed_operator(kernel: Any) -> Any:
    # torch.compile keeps code on disk under the operator's name, which must so fix its shapes.
    digest = sha256(kernel.mlir.encode()).hexdigest()[:12]
    return register_torch_op(f"kopt::kernel_{digest}_{next(_unnamed)}", kernel)


def register_torch_op(name: str | None, kernel: Any) -> Any:
    if name is None:
        return _unnamed_operator(kernel)
    if not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", str(name), re.ASCII):
        raise Error(f"an operator's name has the form 'namespace::name', unlike {name!r}")
    namespace, own = name.split("::")
    if name not in _named and hasattr(getattr(torch.ops, namespace), own):
        raise Error(f"torch already has an operator {name}, which is not kopt's to replace")
    _named.add(name)
    parameters, output_count = _signature(kernel)
    rest = output_count, partial(_run, kernel), partial(_empty_outputs, kernel), OfKernel(kernel)
    operator = define_operator(name, parameters, *rest)
    if floats := [n for n, (kind, _) in enumerate(parameters) if kind == "float"]:
        declared = [each for each in kernel.interface if each.role != "out"]
        tensors = [("Tensor" if kind == "float" else kind, each) for kind, each in parameters]
        operator.__class__ = _WithScalars
        operator._scalars = {n: getattr(torch, declared[n].dtype.name) for n in floats}
        operator._of_tensors = define_operator(f"kopt::{namespace}__{own}__tensors", tensors, *rest)
    return operator

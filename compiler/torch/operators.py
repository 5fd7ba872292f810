"""A kernel as a custom operator, which `torch.compile` can trace through."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from hashlib import sha256
from itertools import count
from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual

from ..compiling.outputs import infer_outputs
from ..errors import Error
from ..runtime import arrays

_NUMBERS = {"b": "bool", "i": "SymInt", "u": "SymInt"}
_unnamed = count()
_named: set[str] = set()


def _refuse_gradients(operator: Any, names: Sequence[str], key: str) -> None:
    """torch would complain only in the backward pass, and not even then of what is written."""
    inner = torch.library.get_kernel(operator._opoverload, key)

    def checked(keys: Any, *arguments: Any) -> Any:
        is_cut = torch.is_grad_enabled() and operator._backward_fn is None
        for name, x in zip(names, arguments, strict=False):
            if isinstance(x, torch.Tensor) and (
                (is_cut and x.requires_grad) or unpack_dual(x).tangent is not None
            ):
                raise Error(
                    f"{name} of {operator._qualname} needs a gradient, which kopt does not "
                    "compute: detach it, or run under torch.no_grad()"
                )
        return inner.call_boxed(keys, *arguments)

    operator._lib.impl(operator._name, checked, key, with_keyset=True)


def define_operator(
    name: str,
    parameters: Sequence[tuple[str, str]],
    output_count: int,
    run: Callable[..., Any],
    empty_outputs: Callable[..., Any],
) -> Any:
    """Each parameter is a type of torch's schemas, or `Tensor!` if it is written, and a name."""
    written = [f"x{n}" for n, (kind, _) in enumerate(parameters) if kind == "Tensor!"]
    declared = (f"{kind.replace('!', f'(a{n}!)')} x{n}" for n, (kind, _) in enumerate(parameters))
    schema = f"({', '.join(declared)}) -> ({', '.join(['Tensor'] * output_count)})"
    operator = torch.library.custom_op(name, run, mutates_args=written, schema=schema)
    operator.register_fake(empty_outputs)
    for key in ("AutogradCPU", "AutogradCUDA"):
        _refuse_gradients(operator, [name for _, name in parameters], key)
    return operator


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
    results = kernel.run(*arguments)
    listed = results if isinstance(results, tuple) else () if results is None else (results,)
    # A kernel that is given only numbers gives NumPy's arrays.
    return arrays.none_one_or_tuple(
        [each if torch.is_tensor(each) else arrays.to_torch(each) for each in listed]
    )


def _empty_outputs(kernel: Any, *arguments: Any) -> Any:
    devices = (each.device for each in arguments if torch.is_tensor(each))
    device = next((each for each in devices if each.type != "cpu"), "cpu")
    return arrays.none_one_or_tuple(
        [
            torch.empty(shape, dtype=getattr(torch, dtype.name), device=device)
            for shape, dtype in infer_outputs(kernel, arguments)
        ]
    )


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
    run, empty_outputs = partial(_run, kernel), partial(_empty_outputs, kernel)
    return define_operator(name, *_signature(kernel), run, empty_outputs)

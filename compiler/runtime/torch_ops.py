"""A kernel as a custom operator, which `torch.compile` can trace through."""

from __future__ import annotations

import re
from typing import Any

from ..errors import Error
from . import arrays
from .parameters import Slot, Symbols

_NUMBERS = {"b": "bool", "i": "SymInt", "u": "SymInt"}


def _schema_type(number: int, slot: Slot) -> str:
    if slot.is_written:
        return f"Tensor(a{number}!)"
    return "Tensor" if slot.shape else _NUMBERS.get(slot.dtype.kind, "float")


def register_torch_op(name: str | None, kernel: Any) -> Any:
    import torch

    run, slots = kernel.run, kernel._slots
    if not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", str(name), re.ASCII):
        raise Error(f"an operator's name has the form 'namespace::name', unlike {name!r}")
    inputs = [slot for slot in slots if slot.role != "out"]
    outputs = [slot for slot in slots if slot.role == "out"]

    def empty_outputs(*arguments: Any) -> Any:
        shapes = (getattr(value, "shape", ()) for value in arguments)
        symbols = Symbols(zip(inputs, shapes, strict=True))
        return arrays.none_one_or_tuple(
            [torch.empty(symbols.shape_of(s), dtype=getattr(torch, s.dtype.name)) for s in outputs]
        )

    declared = ", ".join(f"{_schema_type(n, slot)} x{n}" for n, slot in enumerate(inputs))
    operator = torch.library.custom_op(
        name,
        lambda *arguments: run(*arguments, out=empty_outputs(*arguments)),
        mutates_args=[f"x{n}" for n, slot in enumerate(inputs) if slot.is_written],
        schema=f"({declared}) -> ({', '.join(['Tensor'] * len(outputs))})",
    )
    operator.register_fake(empty_outputs)
    return operator

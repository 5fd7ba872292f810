"""Give each product the routine that suits its tiles."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import FuncOp

from ...dialects import tile
from ...dialects.locations import locate
from ...dialects.tile.choices import Choice, forget
from ...errors import Error
from ..base import FunctionPass
from .microkernels import MICROKERNELS, MicroKernel
from .products import Product


def microkernel_of(op: tile.DotOp) -> MicroKernel:
    if not Choice.MICROKERNEL.holds(op):
        raise Error("this product has no micro-kernel: run select-microkernels first", locate(op))
    return MICROKERNELS[Choice.MICROKERNEL.get(op).data]


def _name_for(product: Product, bf16: bool) -> str:
    stated = Choice.MICROKERNEL.get(product.op)
    name = stated.data if isinstance(stated, StringAttr) else None
    if stated is not None and name not in MICROKERNELS:
        problem = f"expected one of the micro-kernels {', '.join(MICROKERNELS)}, got {stated}"
        raise Error(problem, locate(product.op))
    # A written one stays only if it fits: it may have been chosen for another processor.
    candidates = (*([name] if name else []), *MICROKERNELS)
    allowed = (name for name in candidates if bf16 or not MICROKERNELS[name].needs_bf16)
    return next(name for name in allowed if MICROKERNELS[name].fits(product))


@dataclass(frozen=True)
class SelectMicrokernels(FunctionPass):
    """Record on each product its micro-kernel, and on each map whose widening that one does."""

    name = "select-microkernels"

    bf16: bool = False
    """The processor multiplies bf16 as it is."""

    def run(self, function: FuncOp) -> None:
        forget(function, Choice.NARROW)
        for op in (op for op in function.walk() if isinstance(op, tile.DotOp)):
            name = _name_for(product := Product(op), self.bf16)
            Choice.MICROKERNEL.set(op, StringAttr(name))
            for factor in MICROKERNELS[name].narrow(product):
                assert isinstance(factor.owner, tile.MapOp)
                Choice.NARROW.set(factor.owner)

"""Give each product the routine that suits its tiles."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr, i8, i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import tile
from ...dialects.graph import AllocOp, BindOp, Monoid
from ...dialects.locations import locate
from ...dialects.narrow import narrow_factors
from ...dialects.tile.choices import Choice, forget
from ...errors import Error
from ..base import FunctionPass
from .decoding import Decoding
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


def _prepare_integers(op: tile.DotOp) -> None:
    """Its own widening maps, which it leaves out. With other factors it is a plain reduction."""
    if narrow_factors(op) != i8:
        new: list[Operation] = [tile.ReduceOp(op.inputs[:2], op.spans, arith.MuliOp, Monoid.ADD)]
        new += (
            [tile.MapOp([op.addend, *new[0].results], op.spans, arith.AddiOp)] if op.addend else []
        )
        Rewriter.replace_op(op, new)
        return
    for position, factor in enumerate(op.inputs[:2]):
        if isinstance(maker := factor.owner, tile.MapOp) and not factor.has_one_use():
            Rewriter.insert_op(own := maker.clone(), InsertPoint.after(maker))
            op.operands[position] = own.result


def _can_keep(product: Product) -> bool:
    """Whether the second factor is a tile of a matrix that the kernel is given."""
    load = product.right.owner
    if not isinstance(load, tile.LoadOp) or len(load.spans) != 2:
        return False
    source = load.source.owner
    is_given = isinstance(source, Block) or not tile.enclosing_kernel(source)
    kernel = tile.enclosing_kernel(load)
    if kernel is None or tile.enclosing_kernel(kernel):
        return False
    # The copy is looked up by the product's sizes as the kernel starts.
    bound = {op.symbol.data for op in kernel.walk() if isinstance(op, BindOp)}
    edges = {tile.span_of(x).extent for x in (product.rows, product.columns, product.depth)}
    return is_given and not edges & bound and not isinstance(source, AllocOp)


@dataclass(frozen=True)
class SelectMicrokernels(FunctionPass):
    """Record on each product its micro-kernel, and on each map whose widening that one does."""

    name = "select-microkernels"

    bf16: bool = False
    """The processor multiplies bf16 as it is."""

    def run(self, function: FuncOp) -> None:
        forget(function, Choice.NARROW, Choice.KEEPS, Choice.CELL, Choice.IN_REGISTERS)
        for op in [op for op in function.walk() if isinstance(op, tile.DotOp)]:
            if tile.element(op.result) == i32:
                _prepare_integers(op)
        for decoding in [*filter(None, map(Decoding.of, function.walk()))]:
            decoding.choose()
        for op in (op for op in function.walk() if isinstance(op, tile.DotOp)):
            name = _name_for(product := Product(op), self.bf16)
            Choice.MICROKERNEL.set(op, StringAttr(name))
            if "kept" in MICROKERNELS[name].parameters and _can_keep(product):
                Choice.KEEPS.set(op)
            for factor in MICROKERNELS[name].narrow(product):
                assert isinstance(factor.owner, tile.MapOp)
                Choice.NARROW.set(factor.owner)

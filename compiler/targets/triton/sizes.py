"""Arithmetic on sizes as the host does it, in Python's own integers."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ...dialects import graph, tile
from ...dialects.graph.arithmetic import constant_value, predicate_of
from ...dialects.scope import binding_of
from ...passes.machines.gpu import CARD
from ...passes.separate_host import host_computes
from ..scalars import grouped

_FORMS: dict[type[Operation], str] = {
    arith.AddiOp: "{} + {}",
    arith.SubiOp: "{} - {}",
    arith.MuliOp: "{} * {}",
    arith.FloorDivSIOp: "{} // ({} or 1)",
    arith.AndIOp: "{} & {}",
    arith.OrIOp: "{} | {}",
    arith.XOrIOp: "{} ^ {}",
    arith.SelectOp: "{1} if {0} else {2}",
    arith.IndexCastOp: "{}",
    arith.MaxSIOp: "max({}, {})",
    arith.MinSIOp: "min({}, {})",
}
_MAX_TERMS = 150
_RELATIONS = {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}


def host_expression(op: Operation, operands: Sequence[str]) -> str:
    form = _FORMS.get(type(op), "{}")
    if isinstance(op, arith.CmpiOp):
        predicate = predicate_of(op)
        form = f"{{}} {_RELATIONS[predicate[-2:]]} {{}}"
    elif isinstance(op, arith.FloorDivSIOp) and constant_value(op.rhs):
        form = "{} // {}"
    return form.format(*(operands if form.startswith("m") else map(grouped, operands)))


def _on_host(value: SSAValue, text: Callable[[SSAValue | str], str]) -> str | None:
    """A value of a kernel's as the host would compute it, if it can."""
    op = value.owner
    if not isinstance(op, Operation):
        return None if tile.enclosing_kernel(op.first_op or op) else text(value)  # pyright: ignore
    if isinstance(op, graph.ExtentOp):
        return _extent_on_host(op.symbol.data, op, text)
    if tile.enclosing_kernel(op) is None or constant_value(value) is not None:
        return text(value)
    if isinstance(op, graph.WorkersOp):
        return "workers"
    operands = [_on_host(each, text) for each in op.operands] if host_computes(op) else [None]
    return None if None in operands else host_expression(op, operands)  # pyright: ignore


def _is_short(value: SSAValue) -> bool:
    """Whether its arithmetic in the kernel fits one expression, in which shared parts repeat."""
    pending = [value]
    for _ in range(_MAX_TERMS):
        op = pending.pop().owner
        if isinstance(op, Operation) and tile.enclosing_kernel(op):
            pending += op.operands
        if not pending:
            return True
    return False


def _extent_on_host(
    symbol: str, at: Operation, text: Callable[[SSAValue | str], str]
) -> str | None:
    bind = binding_of(symbol, at)
    if bind is None or tile.enclosing_kernel(bind) is None:
        return text(symbol)
    size = _on_host(bind.size, text) if _is_short(bind.size) else None
    return size and (f"max(0, min({size}, {bind.largest}))" if bind.limit else f"max(0, {size})")


def upper_bound(
    extent: graph.Extent, at: Operation, text: Callable[[SSAValue | str], str]
) -> str | None:
    """The most that an extent can be at an op in a kernel, as the host computes it."""
    if isinstance(extent, int):
        return str(extent)
    bind = binding_of(extent, at)
    limit = str(bind.largest) if bind and bind.largest <= CARD.least_room else None
    return _extent_on_host(extent, at, text) or limit


def has_bound(extent: graph.Extent, at: Operation) -> bool:
    return upper_bound(extent, at, lambda _: "known") is not None

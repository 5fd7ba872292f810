"""Going back through one op that neither loops nor branches."""

from __future__ import annotations

from collections.abc import Container
from typing import cast

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import f32
from xdsl.ir import Operation, SSAValue

from ...dialects import graph
from ...dialects.graph import Access
from ...dialects.graph.arithmetic import constant, constant_value
from ...dialects.graph.attributes import working_type
from ...dialects.graph.formulas import converted
from ...dialects.graph.indexed import by_default, default_extents
from ...dialects.graph.partials import choose, divided, partials_of, times
from ...dialects.graph.scalar import yielded
from ...dialects.locations import locate
from ...dialects.narrow import narrow_factors
from ...dialects.scope import free_values
from ...errors import Error
from ..base import users, whole
from ..terms import Term
from .cotangents import Cotangents
from .symmetries import Symmetries, value_of
from .unfolding import operands_of, step_of


def refusal(op: Operation, what: str) -> Error:
    return Error(f"kopt cannot differentiate {what}", locate(op))


def _as_shown(quotient: Access, ops: Container[Operation]) -> Access:
    """After a guard that is its only reader. They differ only where the cotangent is 0.

    That may be an output, which the backward has for free.
    """
    (op, *others) = users(quotient.value)
    step = step_of(op) if isinstance(op, graph.MapOp) and op in ops and not others else None
    if isinstance(op, graph.MapOp) and isinstance(step, arith.SelectOp):
        is_zero = 0 in map(constant_value, step.operands[1:])
        if is_zero and op.keeps_positions_of(quotient.value):
            return quotient._replace(value=op.outputs[0])
    return quotient


def _through_step(
    new: Cotangents,
    op: Operation,
    cotangent: Term,
    result: Access | SSAValue,
    ops: Container[Operation],
) -> None:
    """A scalar op, alone or as a map. The results of `ops` are at hand."""
    step, extents = (step_of(op), op.extents) if isinstance(op, graph.MapOp) else (op, {})
    operands = operands_of(op, step) if isinstance(op, graph.MapOp) else list(op.operands)
    if isinstance(step, arith.ConstantOp):  # Its operands only give it a shape.
        return
    if step is None:
        new.give(operands[0], cotangent, extents)
    elif isinstance(step, math.ExpOp):
        new.give(operands[0], new.times_weight(cotangent, new.term_of(result), ops), extents)
    elif (partials := partials_of(step)) is None:
        raise refusal(op, step.function.data if isinstance(step, graph.SpecialOp) else step.name)
    else:
        if isinstance(step, arith.DivfOp) and isinstance(result, Access) and result.value.uses:
            result = _as_shown(result, ops)
        for operand, partial in zip(operands, partials, strict=True):
            if partial and new.wants(value_of(operand)):
                new.give(operand, new.apply(partial, cotangent, result, *operands), extents)


def _through_narrow_product(new: Cotangents, op: graph.ContractOp, cotangent: Term) -> None:
    """The cotangent is rounded like the factors, but without a divisor that would shrink it."""

    def rounded(part: Term) -> Term:
        return new.apply(lambda x: converted(converted(x, narrow_factors(op)), f32), part)

    whole, scale = new.opened(cotangent), None
    if whole.op is arith.DivfOp and len(whole.operands[1].indices) < len(whole.indices):
        cotangent, scale = whole.operands[0], new.apply(lambda x: divided(1, x), whole.operands[1])
    for factor, other in (op.accesses, op.accesses[::-1]):
        left, right, after = cotangent, new.term_of(other), None
        if scale and set(scale.indices) <= set(factor.indices):
            after = scale
        elif scale and set(scale.indices) <= set(other.indices):
            right = rounded(new.apply(times, right, scale))
        elif scale:
            left = whole
        part = new.apply(times, rounded(left), right)
        new.give(factor, new.apply(times, part, after) if after else part, op.extents)


def _through_read(new: Cotangents, op: graph.ReadOp, cotangent: Term) -> None:
    if op.valid and op.fill:
        new.give(op.fill, new.apply(lambda c, g: choose(c, 0, g), op.valid, cotangent), {})
    if op.indices or op.valid:
        guard = op.valid and new.tensor(op.valid)
        new.give_window(op.tensor, list(map(new.term, op.indices)), {}, cotangent, guard)
    else:
        new.give(by_default(op.tensor), cotangent, {})


def _take_shortcuts(
    new: Cotangents, op: graph.IndexedOp, cotangent: Term, symmetries: Symmetries
) -> None:
    for shortcut in symmetries.shortcuts.get(op.outputs[0], ()):
        statistic: Access | SSAValue = shortcut.statistic
        if isinstance(statistic.type, graph.TensorType):
            statistic = Access(statistic, tuple(op.kept[axis] for axis in shortcut.axes))
        part = new.apply(times, cotangent, op.result) if shortcut.change.is_scaled else cotangent
        part = new.apply(
            lambda x, k=shortcut.degree: arith.NegfOp(x) if k == -1 else times(x, k), part
        )
        part = new.apply(divided, part, statistic) if shortcut.is_divided else part
        new.give(statistic, part, {index: op.extents[index] for index in op.kept})


def pull_back(new: Cotangents, op: Operation, symmetries: Symmetries) -> None:
    if len(op.results) != 1:
        if any(new.take(result) for result in op.results):
            raise refusal(op, op.name)
        return
    (value,) = op.results
    result = whole(value) if isinstance(value.type, graph.TensorType) else value
    if not (cotangent := new.take(value, result.indices if isinstance(result, Access) else ())):
        return
    cancelled, bypassed = symmetries.cancelled, symmetries.bypassed
    new.ignored = {x for x in free_values(op) if x in cancelled or (op, x) in bypassed}
    if isinstance(op, graph.CutOp):
        window = new.of_cuts(op.source, op.cuts)
        dense = Access(new.spread(cotangent, default_extents(value)), window.indices)
        new.give_window(op.source, window.subscripts, window.extents, dense)
    elif isinstance(op, graph.Movement):
        op.pull_back(new, new.spread(cotangent, default_extents(value)))
    elif isinstance(op, graph.ReadOp):
        _through_read(new, op, cotangent)
    elif isinstance(op, graph.IndexedOp) and not isinstance(op, graph.MapOp):
        _take_shortcuts(new, op, cotangent, symmetries)
        is_product = isinstance(op, graph.ContractOp) and op.is_matrix_product
        if is_product and narrow_factors(op) and new.machine.rounds_cotangents:
            _through_narrow_product(new, cast(graph.ContractOp, op), cotangent)
        else:
            op.pull_back(new, cotangent)
    else:
        _through_step(new, op, cotangent, result, symmetries.order)
    new.ignored = set()


def _added_by(new: Cotangents, op: graph.AtomicOp) -> SSAValue:
    """What an atomic op adds, which must be all that it does."""
    (old,), (last,) = op.body.block.args, yielded(op.body)
    terms = {last}
    if isinstance(step := last.owner, arith.TruncFOp):
        terms = set(step.operands)
    if isinstance(step := terms.pop().owner, arith.AddfOp):
        terms = {x.owner.input if isinstance(x.owner, arith.ExtFOp) else x for x in step.operands}
    if old not in terms or len(terms) != 2 or new.take(op.old):
        raise refusal(op, "an atomic op, unless it only adds and its result is not used")
    (term,) = terms - {old}
    if op.is_ancestor(term.owner):
        raise refusal(op, "an atomic op that computes what it adds")
    return term


def unwrite(new: Cotangents, op: Operation, shadow: SSAValue, clears: bool) -> None:
    """What is written gets the cotangent of its place. With `clears`, what was there gets none."""
    assert isinstance(op, graph.StoreOp | graph.WriteOp | graph.AtomicOp)
    place = new.mirrored(op.destination, shadow)
    if not isinstance(op, graph.StoreOp) and op.indices:
        place = new.add(graph.ViewOp(place, list(map(graph.Cut, op.indices))))
    cotangent = new.widened(new.get(place))
    if isinstance(op, graph.AtomicOp):
        new.give(_added_by(new, op), cotangent, {})
        return
    if clears:
        new.put(constant(0, working_type(graph.tensor_type(place).element)), place)
    written = by_default(op.value) if isinstance(op, graph.StoreOp) else op.value
    new.give(written, cotangent, default_extents(place))

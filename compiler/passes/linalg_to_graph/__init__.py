"""From upstream `linalg` on tensors to `graph`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith, tensor
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, SSAValue

from ...dialects.graph import TensorType
from ...dialects.graph.arithmetic import constant_value, extent_value
from ...dialects.linalg import element_of, is_linalg, shape_of
from ..base import FunctionPass
from ..cleanup import erase_repeats, erase_unused
from .liveness import live_values
from .scalars import evaluate, refusals_at
from .sizes import Sizes
from .structured import Structured, term_of
from .terms import Term, TermBuilder


def _lower(
    op: Operation, block: Block, sizes: Sizes, known: dict[SSAValue, Term], live: set[SSAValue]
) -> None:
    builder = TermBuilder(block, op)
    if op.dialect_name() == "linalg":
        for result, term in Structured(op, block, sizes, known, live).lower().items():
            if term.is_tensor and term.value.owner is not block:
                term.value.name_hint = result.name_hint or term.value.name_hint
            known[result] = term
    elif isinstance(op, tensor.DimOp):
        axis = int(constant_value(op.index) or 0)
        known[op.result] = builder.scalar(extent_value(sizes.extent(op.source, axis)))
    elif isinstance(op, tensor.CastOp):
        if op.source in known:
            known[op.dest] = known[op.source]
    elif isinstance(op, ReturnOp):
        results: list[SSAValue] = []
        for value in op.arguments:
            term = builder.convert(arith.TruncFOp, term_of(known, value), element_of(value))
            results.append(builder.spread(term, dict(enumerate(sizes.shape(value)))).value)
        builder.add(ReturnOp(*results))
    elif not isinstance(op, tensor.EmptyOp):
        term = evaluate(builder, op, [term_of(known, each) for each in op.operands])
        known[op.results[0]] = term


@dataclass(frozen=True)
class LinalgToGraph(FunctionPass):
    """Lower upstream linalg on tensors to maps and reductions with symbolic extents.

    Sizes that must be equal get one symbol, and each scalar op of a body becomes a map of its own.
    Dead results are dropped. An arg-max becomes a maximum, then the first step that has it.
    """

    name = "linalg-to-graph"

    def run(self, function: FuncOp) -> None:
        if not is_linalg(function):
            return
        old, block, sizes = function.body.block, Block(), Sizes()
        for argument in old.args:
            sizes.declare(argument)
        for op in old.ops:
            with refusals_at(op):
                sizes.learn(op)
        known: dict[SSAValue, Term] = {}
        for argument in old.args:
            sizes.name_axes(argument)
            with refusals_at(function):
                kind = TensorType.of(sizes.shape(argument), element_of(argument))
            value = block.insert_arg(kind, argument.index)
            value.name_hint = argument.name_hint
            known[argument] = Term(value, tuple(range(len(shape_of(argument)))))
        live = live_values(old)
        for op in old.ops:
            with refusals_at(op):
                _lower(op, block, sizes, known, live)
        function.body.erase_block(old, safe_erase=False)
        function.body.add_block(block)
        function.update_function_type()
        erase_repeats(function)
        erase_unused(function)

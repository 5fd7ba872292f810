"""From upstream `linalg` on tensors to `graph`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import arith, cf, tensor
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, SSAValue

from ...dialects.assembly import require
from ...dialects.graph import TensorType
from ...dialects.graph.arithmetic import extent_value
from ...dialects.graph.formulas import affine_value, converted
from ...dialects.linalg import element_of, is_linalg, shape_of
from ..base import FunctionPass
from ..cleanup import erase_repeats, erase_unused
from .affine import expand_applies
from .liveness import live_values
from .movement import Movement
from .scalars import evaluate, refusals_at
from .sizes import Sizes
from .structured import Structured
from .terms import Term, TermBuilder, term_of


def _is_only_a_shape(op: Operation, live: set[SSAValue]) -> bool:
    return bool(shape_of(op.results[0])) and op.results[0] not in live


def _scalar(builder: TermBuilder, op: Operation, sizes: Sizes, known: dict[SSAValue, Term]) -> Term:
    size, kind = sizes.follow(op), op.results[0].type
    if isinstance(op, tensor.DimOp):
        return builder.scalar(extent_value(sizes.asked(op)))
    if size and size.number is not None:
        return builder.constant(size.number, kind)
    if size:
        return builder.scalar(converted(affine_value(size, extent_value), kind))
    return evaluate(builder, op, [term_of(known, each) for each in op.operands])


def _lower(
    op: Operation, block: Block, sizes: Sizes, known: dict[SSAValue, Term], live: set[SSAValue]
) -> None:
    builder = TermBuilder(block, op)
    if op.dialect_name() == "linalg":
        for result, term in Structured(op, block, sizes, known, live).lower().items():
            if term.is_tensor and term.value.owner is not block:
                term.value.name_hint = result.name_hint or term.value.name_hint
            known[result] = term
    elif isinstance(op, cf.AssertOp):
        builder.check_all(term_of(known, op.arg), op.msg.data)
    elif isinstance(op, ReturnOp):
        results: list[SSAValue] = []
        for value in op.arguments:
            require(
                all(type(extent) is int or extent in sizes.given for extent in sizes.shape(value)),
                "each size of a result must be a constant, or that of an argument's axis",
            )
            term = builder.convert(arith.TruncFOp, term_of(known, value), element_of(value))
            results.append(builder.spread(term, dict(enumerate(sizes.shape(value)))).value)
        builder.add(ReturnOp(*results))
    elif isinstance(op, tensor.FromElementsOp | arith.ConstantOp) and _is_only_a_shape(op, live):
        pass
    elif op.dialect_name() == "tensor" and not isinstance(op, tensor.DimOp | tensor.ExtractOp):
        require(op.results, "not supported outside a body")
        if term := Movement(builder, sizes, known).lower():
            known[op.results[0]] = term
    else:
        known[op.results[0]] = _scalar(builder, op, sizes, known)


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
        expand_applies(function)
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

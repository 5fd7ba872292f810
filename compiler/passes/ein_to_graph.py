"""From `ein` to `graph`: name the extents, spell out the operators, keep the written schedule."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from math import prod

from xdsl.dialects import arith, builtin, math
from xdsl.dialects.builtin import DYNAMIC_INDEX, f32, f64
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..dialects.ein.ops import ExprOp
from ..dialects.ein.syntax import Expression
from ..dialects.equal_sizes import EqualSizes
from ..dialects.function import is_ein, return_op
from ..dialects.graph import (
    Access,
    Extent,
    Loop,
    Monoid,
    Place,
    ReduceOp,
    Schedule,
    TensorType,
    tensor_type,
)
from ..dialects.graph.arithmetic import constant
from ..dialects.graph.formulas import converted
from ..dialects.graph.scalar import Formula, identity
from ..dialects.locations import locate
from ..errors import Error
from .base import FunctionPass, fresh_name, whole
from .builders import GraphBuilder, spread_schedule


def _nonzero(x: SSAValue) -> Operation:
    return arith.CmpfOp(x, constant(0, x.type), "une")


def _comparison(predicate: str) -> Formula:
    return lambda a, b: arith.UIToFPOp(arith.CmpfOp(a, b, predicate), a.type)


def _logical(op: Formula) -> Formula:
    return lambda a, b: arith.UIToFPOp(op(_nonzero(a), _nonzero(b)), a.type)


def _with_left(number: float, formula: Formula) -> Formula:
    return lambda x: formula(constant(number, x.type), x)


def _with_zero(formula: Formula) -> Formula:
    return lambda x: formula(x, constant(0, x.type))


_PREDICATES = {">>": "ogt", ">=": "oge", "<<": "olt", "<=": "ole", "==": "oeq", "!=": "une"}
_COMPARISONS = {operator: _comparison(predicate) for operator, predicate in _PREDICATES.items()}
_BINARY: dict[str, tuple[str, Formula]] = {
    "+": ("added", arith.AddfOp),
    "-": ("difference", arith.SubfOp),
    "*": ("product", arith.MulfOp),
    "/": ("quotient", arith.DivfOp),
    ">": ("larger", arith.MaximumfOp),
    "<": ("smaller", arith.MinimumfOp),
    "^": ("power", math.PowFOp),
    "$": ("log", lambda base, x: arith.DivfOp(math.LogOp(x), math.LogOp(base))),
    "&&": ("both", _logical(arith.AndIOp)),
    "||": ("either", _logical(arith.OrIOp)),
    "^^": ("one_of", _logical(arith.XOrIOp)),
    **{operator: ("test", formula) for operator, formula in _COMPARISONS.items()},
}
_UNARY: dict[str, tuple[str, Formula]] = {
    **dict.fromkeys(("+", "*", "&&", "||", "^^"), ("copy", identity)),
    "-": ("negated", _with_left(0, arith.SubfOp)),
    "/": ("inverse", _with_left(1, arith.DivfOp)),
    ">": ("positive", _with_zero(arith.MaximumfOp)),
    "<": ("negative", _with_zero(arith.MinimumfOp)),
    "^": ("exp", math.ExpOp),
    "$": ("log", math.LogOp),
    "!!": ("is_zero", _with_zero(_COMPARISONS["=="])),
    **{operator: ("test", _with_zero(formula)) for operator, formula in _COMPARISONS.items()},
}


def _sign(x: SSAValue) -> Operation:
    return arith.SelectOp(_nonzero(x), constant(-1, x.type), constant(1, x.type))


_TRUTH = _UNARY["!="][1]
_REDUCTIONS: dict[str, tuple[str, Formula | None, Monoid, Formula | None]] = {
    "+": ("total", None, Monoid.ADD, None),
    "*": ("product", None, Monoid.MUL, None),
    ">": ("peak", None, Monoid.MAX, None),
    "<": ("least", None, Monoid.MIN, None),
    "&&": ("all_of", _TRUTH, Monoid.MUL, None),
    "||": ("any_of", _TRUTH, Monoid.ADD, _TRUTH),
    "^^": ("parity", _sign, Monoid.MUL, _UNARY["<<"][1]),
}
"""A name, a map to apply first, the monoid, and a map to apply last."""


def _lower(builder: GraphBuilder, expression: Expression, inputs: list[SSAValue]) -> SSAValue:
    operands = [
        Access(value, tuple(pattern.text))
        for value, pattern in zip(inputs, expression.operands, strict=True)
    ]
    operator, indices = expression.operator.text, tuple(expression.result.text)
    if not expression.reduced:
        name, formula = (_BINARY if len(operands) == 2 else _UNARY)[operator]
        return builder.map(name, formula, *operands, indices=indices).value
    name, before, monoid, after = _REDUCTIONS[operator]
    source = builder.map("truth", before, *operands) if before else operands[0]
    result = builder.add(name, ReduceOp(monoid, source, indices))
    return (builder.map(name, after, result) if after else result).value


def _cast(builder: GraphBuilder, value: SSAValue, element: Attribute) -> SSAValue:
    if tensor_type(value).element == element:
        return value
    return builder.map("cast", lambda x: converted(x, element), whole(value)).value


def _written_loops(expression: Expression) -> tuple[Loop, ...] | None:
    """The loops over tiles. A split letter's last level runs inside a tile, so it is not one."""
    if not expression.is_scheduled:
        return None
    levels = [
        level[0]
        for level in expression.loops
        if len(level) <= max(1, len(expression.factors(level[0])))
    ]
    return tuple(
        Loop(letter, prod(factors[levels[:position].count(letter) :]) if factors else None)
        for position, letter in enumerate(levels)
        for factors in [expression.factors(letter)]
    )


def _written_place(op: ExprOp, expressions: dict[ExprOp, Expression]) -> Place | None:
    """A schedule on either end of an edge makes it a kernel boundary, unless a digit stages it."""
    places = set[Place]()
    for use in op.result.uses:
        consumer = expressions.get(use.operation) if isinstance(use.operation, ExprOp) else None
        if consumer and consumer.marker(str(use.index)):
            places.add(Place.FUSED)
        elif expressions[op].is_scheduled or (consumer and consumer.is_scheduled):
            places.add(Place.KERNEL)
    return Place.KERNEL if Place.KERNEL in places else next(iter(places), None)


def _ein_type(value: SSAValue) -> builtin.TensorType:
    assert isinstance(value.type, builtin.TensorType)
    return value.type


def _axes(value: SSAValue) -> list[Hashable]:
    shape = _ein_type(value).get_shape()
    return [(value, axis) if n == DYNAMIC_INDEX else n for axis, n in enumerate(shape)]


def _argument_types(function: FuncOp, expressions: dict[ExprOp, Expression]) -> list[TensorType]:
    """Equal sizes get one symbol, which is named after a letter of theirs."""
    sizes, letters = EqualSizes(), dict[Hashable, str]()
    for op, expression in expressions.items():
        by_letter: dict[str, Hashable] = {}
        patterns = (*expression.operands, expression.result)
        for value, pattern in zip((*op.inputs, op.result), patterns, strict=True):
            for letter, axis in zip(pattern.text, _axes(value), strict=True):
                ours, theirs = sizes.root(by_letter.setdefault(letter, axis)), sizes.root(axis)
                if not sizes.join(ours, theirs):
                    raise Error(f"'{letter}' has two sizes, {ours} and {theirs}", locate(op))
                letters[sizes.root(ours)] = letters.get(ours) or letters.get(theirs) or letter
    shapes, taken = [list(map(sizes.root, _axes(value))) for value in function.args], set[str]()
    extents: dict[Hashable, Extent] = {
        root: root if isinstance(root, int) else fresh_name(f"n{letters.get(root, '')}", taken)
        for root in dict.fromkeys(root for shape in shapes for root in shape)
    }
    return [
        TensorType.of((extents[root] for root in shape), _ein_type(value).element_type)
        for value, shape in zip(function.args, shapes, strict=True)
    ]


@dataclass(frozen=True)
class EinToGraph(FunctionPass):
    """Lower einsum expressions to maps and reductions on tensors with symbolic extents."""

    name = "ein-to-graph"

    def run(self, function: FuncOp) -> None:
        if not is_ein(function):
            return
        outputs = return_op(function).arguments
        old = function.body.block
        expressions = {op: op.expression for op in old.ops if isinstance(op, ExprOp)}
        block = Block(arg_types=_argument_types(function, expressions))
        values = (*old.args, *(op.result for op in expressions))
        working = f64 if any(_ein_type(value).element_type == f64 for value in values) else f32
        builder = GraphBuilder()
        lowered: dict[SSAValue, SSAValue] = {}
        for before, after in zip(old.args, block.args, strict=True):
            after.name_hint = before.name_hint
            lowered[before] = _cast(builder, after, working)
        results: dict[SSAValue, SSAValue] = dict(zip(old.args, block.args, strict=True))
        for op, expression in expressions.items():
            first = len(builder.ops)
            result = _lower(builder, expression, [lowered[value] for value in op.inputs])
            result.name_hint = op.result.name_hint or result.name_hint
            lowered[op.result] = result
            schedule = Schedule(_written_place(op, expressions), loops=_written_loops(expression))
            if op.result in outputs:
                results[op.result] = _cast(builder, result, _ein_type(op.result).element_type)
            spread_schedule(builder.ops[first:], schedule)
        block.add_ops([*builder.ops, ReturnOp(*(results[value] for value in outputs))])
        function.body.erase_block(old, safe_erase=False)
        function.body.add_block(block)
        function.update_function_type()

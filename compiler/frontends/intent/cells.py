"""Values that pass out of a branch, or from one iteration to the next, do so through buffers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from xdsl.dialects import scf

from ..common.dtypes import DType, Number
from ..common.refusal import Refusal
from . import indexing, pointwise
from .builder import Builder, Scope, suggest_name
from .values import Domain, Scalar, Shape, Tensor, View, map_leaves, shape_of


@dataclass(frozen=True)
class Kind:
    """The type of a scalar or of a tensor."""

    dtype: DType
    shape: Shape
    is_tensor: bool

    @staticmethod
    def of(b: Builder, *values: Any) -> Kind:
        """That of the first value that has one. Literals alone have their default."""
        typed = [value for value in values if isinstance(value, Scalar | Tensor | View)]
        if typed:
            return Kind(typed[0].dtype, shape_of(typed[0]), not isinstance(typed[0], Scalar))
        literals = [pointwise.operand(b, value) for value in values]
        return Kind(pointwise.common_dtype(b, literals), (), False)

    def check(self, b: Builder, value: Any, role: str) -> pointwise.Operand:
        value = pointwise.operand(b, value)
        if not pointwise.fits(value, self.dtype) or shape_of(value) != self.shape:
            expected = f"{self.dtype}{b.spell(self.shape) if self.is_tensor else ''}"
            raise Refusal(f"{role} must stay {expected}, but becomes {b.describe(value)}")
        return value


@dataclass(frozen=True)
class _Cell:
    kind: Kind
    buffer: View

    def read(self, b: Builder) -> Any:
        if self.kind.is_tensor:
            return pointwise.tensor(b, self.buffer)
        return indexing.read(b, self.buffer, [])


@dataclass(frozen=True)
class _DomainCell:
    bounds: Variable


@dataclass(frozen=True)
class _Fixed:
    """What is the same on every path needs no buffer, and stays a literal or a view."""

    value: Any


def are_same(values: Sequence[Any]) -> bool:
    """Not by `==` alone, for which 1 is 1.0 and 0.0 is -0.0."""

    def exactly(value: Any) -> Any:
        return map_leaves(lambda x: repr(x) if isinstance(x, Number) else x, value)

    first, *others = map(exactly, values)
    return all(first is other or first == other for other in others)


def _bounds(b: Builder, domain: Any) -> tuple[Scalar, Scalar]:
    if not isinstance(domain, Domain):
        raise Refusal(f"a domain cannot become {b.describe(domain)}")
    return Scalar.of_size(domain.start), Scalar.of_size(domain.stop)


class Variable:
    """A buffer for each scalar and tensor in a value."""

    def __init__(self, b: Builder, name: str, *examples: Any) -> None:
        self.b, self.name = b, name
        self.cells = map_leaves(self._allocate, *examples)

    def _allocate(self, *values: Any) -> _Cell | _DomainCell | _Fixed:
        b = self.b
        if isinstance(values[0], Domain) and values[0].members is None:
            return _DomainCell(Variable(b, self.name, *(_bounds(b, each) for each in values)))
        if len(values) > 1 and are_same(values):
            return _Fixed(values[0])
        kind = Kind.of(b, *values)
        buffer = b.buffer(kind.dtype, kind.shape)
        suggest_name(buffer.value, self.name)
        return _Cell(kind, buffer)

    def read(self) -> Any:
        def read_cell(cell: _Cell | _DomainCell | _Fixed) -> Any:
            if isinstance(cell, _Fixed):
                return cell.value
            if isinstance(cell, _Cell):
                return cell.read(self.b)
            return Domain(*(bound.value for bound in cell.bounds.read()))

        return map_leaves(read_cell, self.cells)

    def write(self, value: Any) -> None:
        def write_cell(cell: _Cell | _DomainCell | _Fixed, leaf: Any) -> None:
            if isinstance(cell, _DomainCell):
                cell.bounds.write(_bounds(self.b, leaf))
            elif isinstance(cell, _Cell):
                checked = cell.kind.check(self.b, leaf, self.name)
                indexing.write(self.b, cell.buffer, indexing.whole(cell.buffer), checked)

        map_leaves(write_cell, self.cells, value)


def carry(b: Builder, name: str, initial: Any) -> Variable:
    variable = Variable(b, name, initial)
    variable.write(initial)
    return variable


def join(b: Builder, name: str, branch: scf.IfOp, ends: Sequence[tuple[Scope, Any]]) -> Variable:
    """A variable for the values that the paths through a branch end with."""
    assert branch.parent
    map_leaves(partial(_require_one_type, b, name), *(value for _, value in ends))
    # Its buffers must be there before the branch, which is already in its block.
    with b.nested() as scratch:
        variable = Variable(b, name, *(value for _, value in ends))
    for op in list(scratch.block.ops):
        op.detach()
        branch.parent.insert_op_before(op, branch)
    for scope, value in ends:
        with b.inside(scope):
            variable.write(value)
    return variable


def _require_one_type(b: Builder, name: str, *values: Any) -> None:
    dtypes = {value.dtype for value in values if isinstance(value, Scalar | Tensor | View)}
    if len(dtypes) > 1 or len(set(map(shape_of, values))) > 1:
        described = " and ".join(dict.fromkeys(map(b.describe, values)))
        raise Refusal(f"{name} must have one type, but is {described} in different branches")

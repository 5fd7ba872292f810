"""Values that pass out of a branch, or from one iteration to the next, do so through buffers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import scf

from . import indexing, pointwise
from .builder import Builder, Scope, suggest_name
from .definitions import DType, Refusal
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


def _bounds(b: Builder, domain: Any) -> tuple[Scalar, Scalar]:
    if not isinstance(domain, Domain):
        raise Refusal(f"a domain cannot become {b.describe(domain)}")
    return Scalar.of_size(domain.start), Scalar.of_size(domain.stop)


class Variable:
    """A buffer for each scalar and tensor in a value."""

    def __init__(self, b: Builder, name: str, *examples: Any) -> None:
        self.b, self.name = b, name
        self.cells = map_leaves(self._allocate, *examples)

    def _allocate(self, *values: Any) -> _Cell | _DomainCell:
        b = self.b
        if isinstance(values[0], Domain) and values[0].members is None:
            return _DomainCell(Variable(b, self.name, *(_bounds(b, each) for each in values)))
        kind = Kind.of(b, *values)
        buffer = b.buffer(kind.dtype, kind.shape)
        suggest_name(buffer.value, self.name)
        return _Cell(kind, buffer)

    def read(self) -> Any:
        def read_cell(cell: _Cell | _DomainCell) -> Any:
            if isinstance(cell, _Cell):
                return cell.read(self.b)
            return Domain(*(bound.value for bound in cell.bounds.read()))

        return map_leaves(read_cell, self.cells)

    def write(self, value: Any) -> None:
        def write_cell(cell: _Cell | _DomainCell, leaf: Any) -> None:
            if isinstance(cell, _DomainCell):
                cell.bounds.write(_bounds(self.b, leaf))
            else:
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
    shapes = map_leaves(lambda *values: {shape_of(x) for x in values}, *(x for _, x in ends))
    map_leaves(lambda each: _require_one(b, name, each), shapes)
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


def _require_one(b: Builder, name: str, shapes: set[Shape]) -> None:
    if len(shapes) > 1:
        spelled = " and ".join(sorted(map(b.spell, shapes)))
        raise Refusal(f"{name} has the shapes {spelled} in different branches")

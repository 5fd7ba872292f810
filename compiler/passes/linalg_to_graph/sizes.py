"""The extent of each axis: sizes that an op needs to be equal get one symbol."""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr
from xdsl.utils.exceptions import VerifyException

from ...dialects.assembly import require
from ...dialects.equal_sizes import EqualSizes
from ...dialects.graph import Extent
from ...dialects.graph.arithmetic import constant_value
from ...dialects.linalg import indexing_maps, shape_of
from ..base import fresh_name


class Sizes:
    """Sets of equal sizes. A member is a number, an `index`, or a tensor or an op with an axis."""

    def __init__(self) -> None:
        self._sets = EqualSizes()
        self._symbols: dict[Hashable, str] = {}

    def _merge(self, first: Hashable, second: Hashable) -> None:
        if not self._sets.join(first, second):
            numbers = f"{self._sets.root(first)} and {self._sets.root(second)}"
            raise VerifyException(f"one axis has two sizes, {numbers}")

    def declare(self, value: SSAValue) -> None:
        for axis, size in enumerate(shape_of(value)):
            if size != DYNAMIC_INDEX:
                self._merge(size, (value, axis))

    def learn(self, op: Operation) -> None:
        for result in op.results:
            self.declare(result)
        if isinstance(op, tensor.DimOp):
            axis = constant_value(op.index)
            require(axis in range(len(shape_of(op.source))), "expected a constant axis")
            self._merge((op.source, axis), op.result)
        elif isinstance(op, tensor.EmptyOp):
            unknown = [axis for axis, n in enumerate(shape_of(op.tensor)) if n == DYNAMIC_INDEX]
            require(len(unknown) == len(op.dynamic_sizes), "expected one size for each ?")
            for axis, size in zip(unknown, op.dynamic_sizes, strict=True):
                number = constant_value(size)
                require(number is None or number >= 0, "a size cannot be negative")
                self._merge(size if number is None else int(number), (op.tensor, axis))
        elif op.dialect_name() == "linalg":
            for operand, each in zip(op.operands, indexing_maps(op), strict=True):
                for axis, position in enumerate(each.results):
                    if isinstance(position, AffineDimExpr):
                        self._merge((operand, axis), (op, position.position))
        if isinstance(op, tensor.CastOp) or op.dialect_name() == "linalg":
            for result, source in zip(reversed(op.results), reversed(op.operands), strict=False):
                for axis in range(len(shape_of(result))):
                    self._merge((source, axis), (result, axis))

    def name_axes(self, argument: SSAValue) -> None:
        for axis in range(len(shape_of(argument))):
            root = self._sets.root((argument, axis))
            if type(root) is not int and root not in self._symbols:
                self._symbols[root] = fresh_name("n", set(self._symbols.values()))

    def extent(self, owner: SSAValue | Operation, axis: int) -> Extent:
        """Of a tensor's axis, or of an op's loop."""
        root = self._sets.root((owner, axis))
        if type(root) is int:
            return root
        require(
            root in self._symbols, "each size must be a constant, or that of an argument's axis"
        )
        return self._symbols[root]

    def shape(self, value: SSAValue) -> list[Extent]:
        return [self.extent(value, axis) for axis in range(len(shape_of(value)))]

"""Where the tracer's ops go, and which of them exist already."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any

from xdsl.dialects import arith, cf, scf
from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from ...dialects import graph
from ...dialects.function import is_writable
from ...dialects.graph import Extent, TensorType
from ...dialects.graph.arithmetic import PURE_SCALAR_OPS, constant_value, extent_value
from ...dialects.limits import MAX_EXTENT, MAX_OPS, MAX_RANK
from ...dialects.locations import set_location
from ...errors import Location
from ..common.dtypes import I32, I64, INDEX, DType
from ..common.formulas import convert, element_of
from ..common.polynomials import Polynomial, Size, split_multiples
from ..common.refusal import Refusal
from .definitions import Builtin, Definition
from .values import Domain, Record, Scalar, Shape, Tensor, View

_MAX_TERMS, _MAX_DEGREE, _MOST_QUOTIENTS = 16, 6, 6
_RING: dict[type[Operation], Callable[[Any, Any], Size]] = {
    arith.AddiOp: operator.add,
    arith.SubiOp: operator.sub,
    arith.MuliOp: operator.mul,
}
_SPELLINGS: dict[type[Operation], str] = {
    arith.AddiOp: "({} + {})",
    arith.SubiOp: "({} - {})",
    arith.MuliOp: "({} * {})",
    arith.FloorDivSIOp: "({} // {})",
    arith.MaxSIOp: "maximum({}, {})",
    arith.MinSIOp: "minimum({}, {})",
}


@dataclass
class Scope:
    """A block that is being filled. The op that will own it joins its own block afterwards."""

    block: Block
    parent: Scope | None = None
    known: dict[Hashable, SSAValue] = field(default_factory=dict)
    is_parallel: bool = False
    is_open_arm: bool = False
    """Whether it is an arm of a branch that is not in its own block yet."""

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def region(self, terminator: Operation | None = None) -> Region:
        self.block.add_ops([terminator] if terminator else [])
        return Region(self.block)


def _identity(op: Operation) -> Hashable | None:
    """Equal for two ops that must give one value."""
    is_fixed = isinstance(op, graph.ReadOp) and not is_writable(op.tensor)
    if not is_fixed and not isinstance(op, (*PURE_SCALAR_OPS, graph.IotaOp, graph.ViewOp)):
        return None
    return op.name, tuple(op.operands), frozenset(op.properties.items()), op.result_types


def suggest_name(value: SSAValue, name: str) -> None:
    if name and not value.name_hint and SSAValue.is_valid_name(name):
        value.name_hint = name


def _spelling(value: SSAValue, depth: int = 3) -> str:
    """Roughly as the user wrote it."""
    op, number = value.owner, constant_value(value)
    if number is not None or value.name_hint:
        return str(value.name_hint if number is None else number)
    if isinstance(op, arith.IndexCastOp | arith.ExtSIOp | arith.ExtUIOp):
        return _spelling(op.input, depth)
    if isinstance(op, Block) or not depth:
        return "?"
    parts = [_spelling(each, depth - 1) for each in op.operands]
    if isinstance(op, graph.ReadOp):
        return parts[0] + f"[{', '.join(parts[1:])}]" * bool(op.indices)
    return _SPELLINGS.get(type(op), "?").format(*parts)


def _divisor(op: arith.FloorDivSIOp) -> int | None:
    """That of a quotient of sizes, if it is a positive constant."""
    number = constant_value(op.rhs) if op.result.type == element_of(INDEX) else None
    return int(number) if number and number > 0 else None


class Builder:
    def __init__(self, entry: Block) -> None:
        self.scope = Scope(entry)
        self.location: Location | None = None
        self._ops = 0
        self.written: list[SSAValue] = []
        """The target of each store that the user wrote."""
        self.named_sizes: dict[str, Size] = {}
        self._variables: list[tuple[SSAValue, Scope]] = []
        self._sizes: dict[SSAValue, Size] = {}
        self._symbols: dict[Size, str] = {}

    def add(self, op: Operation) -> None:
        """Append an op, after those of its operands' ops that are in no block yet."""
        for position in range(len(op.operands)):
            op.operands[position] = self.emit(op.operands[position])
        self._ops += 1
        if self._ops > MAX_OPS:
            raise Refusal(f"a kernel has at most {MAX_OPS:,} operations, with its helpers inlined")
        for each in op.walk() if isinstance(op, graph.MapOp) else [op]:
            if self.location and (each is op or isinstance(each, graph.ReadOp)):
                set_location(each, self.location)
        block = self.scope.block
        if block.last_op and block.last_op.has_trait(IsTerminator):
            block.insert_op_before(op, block.last_op)
        else:
            block.add_op(op)

    def emit(self, thing: Operation | SSAValue) -> SSAValue:
        """The value of an op, from an equal op in scope if there is one."""
        value = SSAValue.get(thing)
        op = value.owner
        if isinstance(op, Block) or op.parent:
            return value
        self.add(op)
        if (key := _identity(op)) is None:
            return value
        earlier = next((s.known[key] for s in self.scope.outwards() if key in s.known), None)
        if earlier is None:
            self.scope.known[key] = value
            return value
        value.replace_all_uses_with(earlier)
        op.detach()
        op.erase()
        return earlier

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[Scope]:
        outer, self.scope = self.scope, scope
        try:
            yield scope
        finally:
            self.scope = outer

    def nested(self, arguments: Sequence[Attribute] = ()) -> Any:
        return self.inside(Scope(Block(arg_types=arguments), self.scope))

    @contextmanager
    def loop(self, domain: Domain, is_parallel: bool = False, name: str = "") -> Iterator[Size]:
        with self.nested([element_of(INDEX)]) as scope:
            scope.is_parallel = is_parallel
            suggest_name(position := scope.block.args[0], name)
            yield self.size_of(position) + (domain.start if is_parallel else 0)
        if is_parallel:
            self.add(graph.ParallelOp(self.extent(domain.length), scope.region()))
        else:
            start, stop, step = map(self.index, (domain.start, domain.stop, 1))
            self.add(scf.ForOp(start, stop, step, [], scope.region(scf.YieldOp())))

    def require(self, condition: Operation, message: str) -> None:
        self.add(cf.AssertOp(condition, message))

    def require_sizes(self, left: Size, predicate: str, right: Size, message: str) -> None:
        """By `eq` or `sle`: now if the sizes can be compared, and otherwise in each call."""
        if not isinstance(gap := right - left, int):
            self.require(arith.CmpiOp(self.index(left), self.index(right), predicate), message)
        elif gap < 0 or (gap and predicate == "eq"):
            raise Refusal(message)

    def size_of(self, value: SSAValue) -> Size:
        """A value of type `index`, as a polynomial."""
        if (number := constant_value(value)) is not None:
            return int(number)
        if (value := self._hoisted(value)) not in self._sizes:
            self._sizes[value] = Polynomial.variable(len(self._variables))
            self._variables.append((value, self._home(value)))
        return self._sizes[value]

    def _home(self, value: SSAValue) -> Scope:
        block = value.owner if isinstance(value.owner, Block) else value.owner.parent
        return next(scope for scope in self.scope.outwards() if scope.block is block)

    def _hoisted(self, value: SSAValue) -> SSAValue:
        """Arithmetic moves before its branch where it can, so that both arms see one size."""
        scope = self._home(value)

        @cache
        def move(value: SSAValue) -> SSAValue | None:
            op = value.owner
            if (op if isinstance(op, Block) else op.parent) is not scope.block:
                return value
            if not isinstance(op, PURE_SCALAR_OPS) or not all(map(move, op.operands)):
                return None
            return self.emit(op.clone({each: move(each) or each for each in op.operands}))

        if not scope.is_open_arm or not scope.parent:
            return value
        with self.inside(scope.parent):
            return self._hoisted(moved) if (moved := move(value)) else value

    def expanded(self, size: Size) -> Size:
        """With sums and products of i32 and i64 multiplied out, so `x[n : n + 4]` has 4 items."""

        @cache
        def expand(value: SSAValue, quotients: int = _MOST_QUOTIENTS) -> Size:
            op = value.owner
            if (number := constant_value(value)) is not None:
                return int(number)
            if isinstance(op, Operation) and type(op) in _RING:
                return self.bounded(_RING[type(op)](*(expand(x, quotients) for x in op.operands)))
            if isinstance(op, arith.ExtSIOp) and op.input.type == i32:
                return expand(op.input, quotients)
            if isinstance(op, arith.FloorDivSIOp) and (divisor := _divisor(op)):
                if not quotients:
                    return self.size_of(value)
                return self.quotient(expand(op.lhs, quotients - 1), divisor)
            return self.size_of(self.emit(convert(value, I32 if value.type == i32 else I64, INDEX)))

        def meaning(number: int) -> Size:
            op = (value := self._variables[number][0]).owner
            if isinstance(op, arith.FloorDivSIOp):
                return expand(value)
            is_cast = isinstance(op, arith.IndexCastOp)
            return expand(op.input) if is_cast else Polynomial.variable(number)

        return size if isinstance(size, int) else self.bounded(size.substituted(meaning))

    def quotient(self, dividend: Size, divisor: int) -> Size:
        """Rounded down, and in one form, so that `(H - 3) // 2 + 1` is `(H - 1) // 2`."""
        whole, rest = split_multiples(dividend, divisor)
        if isinstance(rest, int):
            return whole
        with self.inside(self._where_known(rest)):
            op = arith.FloorDivSIOp(self.index(rest), self.index(divisor))
            return whole + self.size_of(self.emit(op))

    def scalar(self, dtype: DType, thing: Operation | SSAValue) -> Scalar:
        value = self.emit(thing)
        return Scalar(dtype, self.size_of(value) if dtype == INDEX else value)

    def bounded(self, size: Size) -> Size:
        """The same size, as one variable if further products would make it grow too large."""
        terms = () if isinstance(size, int) else size.terms
        if len(terms) > _MAX_TERMS or any(len(monomial) > _MAX_DEGREE for monomial, _ in terms):
            return self.size_of(self.index(size))
        return size

    def index(self, size: Size) -> SSAValue:
        if isinstance(size, int):
            return self.emit(extent_value(size))
        total: Any = None
        for monomial, factor in size.terms:
            subtracts = total is not None and -(2**63) < factor < 0
            factors: list[Any] = [self._variables[number][0] for number in monomial]
            if (scale := -factor if subtracts else factor) != 1 or not factors:
                factors.append(extent_value(scale))
            term = reduce(arith.MuliOp, factors)
            total = (
                term
                if total is None
                else (arith.SubiOp if subtracts else arith.AddiOp)(total, term)
            )
        return self.emit(total)

    def value(self, scalar: Scalar) -> SSAValue:
        return scalar.value if isinstance(scalar.value, SSAValue) else self.index(scalar.value)

    def fresh_symbol(self, stem: str) -> str:
        taken, number = set(self._symbols.values()), 0
        while (symbol := f"{stem}{number or ''}") in taken:
            number += 1
        return symbol

    def declare(self, symbol: str) -> Size:
        """The size that a symbol of an argument, or of a slice, stands for."""
        value = self.emit(graph.ExtentOp(symbol))
        suggest_name(value, symbol)
        self._symbols[size := self.size_of(value)] = symbol
        return size

    def symbol_for(self, size: Size) -> Extent:
        """The extent of an argument's axis that each call checks to have this size."""
        if isinstance(size, Polynomial) and size not in self._symbols:
            self._symbols[size] = self.fresh_symbol("size")
        return self.extent(size)

    def size_named(self, symbol: str) -> Size:
        if symbol not in self.named_sizes:
            raise Refusal(f"no parameter has the extent '{symbol}'")
        return self.named_sizes[symbol]

    def is_known_outside(self, size: Size) -> bool:
        """Whether a size comes from before the present block."""
        numbers = () if isinstance(size, int) else size.variables
        return all(self._variables[number][1] is not self.scope for number in numbers)

    def _where_known(self, size: Polynomial) -> Scope:
        """The outermost scope that has all of a size's variables."""
        homes = [self._variables[number][1] for number in size.variables]
        return next(s for s in self.scope.outwards() if any(s is each for each in homes))

    def extent(self, size: Size) -> Extent:
        """A computed size gets its symbol as far out as it is known, so that branches share it."""
        if isinstance(size, int):
            if size > MAX_EXTENT:
                raise Refusal(f"an axis has at most {MAX_EXTENT} elements")
            return max(size, 0)
        if size not in self._symbols:
            with self.inside(self._where_known(size)):
                symbol = self._symbols[size] = self.fresh_symbol("size")
                self.add(graph.BindOp(symbol, self.index(size)))
        return self._symbols[size]

    def tensor_type(self, dtype: DType, shape: Sequence[Size]) -> TensorType:
        if len(shape) > MAX_RANK:
            raise Refusal(f"a tensor has at most {MAX_RANK} axes")
        return TensorType.of(map(self.extent, shape), element_of(dtype))

    def buffer(self, dtype: DType, shape: Shape) -> View:
        return View(dtype, shape, self.emit(graph.AllocOp(self.tensor_type(dtype, shape))))

    def spell(self, shape: Shape) -> str:
        def spell_term(monomial: Sequence[int], factor: int) -> str:
            names = [_spelling(self._variables[number][0]) for number in monomial]
            return "*".join([str(factor)] * (factor != 1 or not names) + names)

        def spell_size(size: Size) -> str:
            terms = [((), size)] if isinstance(size, int) else size.terms
            return (
                " + ".join(spell_term(*term) for term in terms)
                .replace("+ -1*", "- ")
                .replace("+ -", "- ")
            )

        return f"[{', '.join(map(spell_size, shape))}]"

    def describe(self, value: Any) -> str:
        if isinstance(value, Tensor | View):
            return f"{value.dtype}{self.spell(value.shape)}"
        if isinstance(value, Scalar):
            return str(value.dtype)
        if isinstance(value, Definition):
            return value.name
        if isinstance(value, Domain | Record | tuple):
            return f"a {type(value).__name__.lower()}"
        is_plain = value is None or isinstance(value, int | float | str | DType | Builtin)
        return repr(value) if is_plain else f"a {type(value).__name__}"

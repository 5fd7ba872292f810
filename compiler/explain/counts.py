"""Flops and bytes, counted from `tile` IR as polynomials in the sizes that are not known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod

from xdsl.dialects import arith, scf
from xdsl.ir import Operation, SSAValue

from ..dialects import graph, tile
from ..dialects.folding import FOLDS, spelled
from ..dialects.graph import ELEMENT_BYTES, Extent, tensor_type
from ..dialects.graph.arithmetic import BINARY_FLOAT, FOLD_NAMES, UNARY_FLOAT, constant_value
from ..dialects.graph.attributes import FLOAT_TYPES
from ..dialects.nesting import inner_ops, ops_around

_FLOPS = (*UNARY_FLOAT, *BINARY_FLOAT, graph.SpecialOp)
_SHOWN_TERMS = 3
_STEPS = "steps"
"""Stands for the length of any loop that depends on data."""
_SPELLINGS = {"*": "{}·{}", "//": "⌊{}/{}⌋"}


@dataclass(frozen=True)
class Count:
    """A sum of products: the coefficient of each product of unknowns."""

    terms: Counter[tuple[str, ...]] = field(default_factory=Counter[tuple[str, ...]])

    @staticmethod
    def product(factors: Sequence[Extent]) -> Count:
        unknowns = tuple(sorted(each for each in factors if isinstance(each, str)))
        return Count(+Counter({unknowns: prod(each for each in factors if isinstance(each, int))}))

    def __add__(self, other: Count) -> Count:
        return Count(self.terms + other.terms)

    @property
    def number(self) -> int | None:
        return None if any(self.terms) else self.terms[()]

    def __str__(self) -> str:
        def weight(unknowns: tuple[str, ...]) -> tuple[int, int, int]:
            return sum(map(str.isidentifier, unknowns)), len(unknowns), self.terms[unknowns]

        products = [
            "·".join(each if self.terms[each] == 1 and each else (f"{self.terms[each]:,}", *each))
            for each in sorted(self.terms, key=weight, reverse=True)
        ]
        return " + ".join(products[:_SHOWN_TERMS] + ["…"] * (len(products) > _SHOWN_TERMS)) or "0"


@dataclass(frozen=True)
class Work:
    flops: Count = field(default_factory=Count)
    loaded: Count = field(default_factory=Count)
    stored: Count = field(default_factory=Count)
    """In bytes, as is what is loaded."""
    is_exact: bool = True
    """Otherwise it counts work that a branch, a skip or a short slice may leave out."""

    def __add__(self, other: Work) -> Work:
        return Work(
            self.flops + other.flops,
            self.loaded + other.loaded,
            self.stored + other.stored,
            self.is_exact and other.is_exact,
        )


class WorkCounter:
    def __init__(self, function: Operation, sizes: Mapping[str, int], workers: int) -> None:
        self._sizes: dict[str, Extent] = dict(sizes)
        self._workers = workers
        self._limited: set[Extent] = set()
        for op in function.walk():
            if isinstance(op, graph.BindOp):
                name, size = op.symbol.data, self._value(op.size)
                if isinstance(size, int):
                    self._sizes[name] = min(max(0, size), op.largest)
                elif op.limit:
                    self._sizes[name] = op.limit.data
                    self._limited.add(name)

    def _extent(self, extent: Extent) -> Extent:
        return self._sizes.get(extent, extent) if isinstance(extent, str) else extent

    def bytes_of(self, tensor: SSAValue) -> Count:
        shape, element = tensor_type(tensor).data
        return Count.product([ELEMENT_BYTES[element], *map(self._extent, shape)])

    def _value(self, index: SSAValue, depth: int = 8) -> Extent | None:
        """None if it depends on data, or on a loop's position."""
        op = index.owner
        if isinstance(op, graph.ExtentOp):
            return self._extent(op.symbol.data)
        if isinstance(op, graph.WorkersOp):
            return self._workers
        if isinstance(op, Operation) and (name := FOLD_NAMES.get(type(op))) and depth:
            a, b = (self._value(operand, depth - 1) for operand in op.operands)
            if isinstance(a, int) and isinstance(b, int):
                return FOLDS[name](a, b)
            if b == 0 and isinstance(op, arith.AddiOp | arith.SubiOp):
                return a
            if a is None or b is None:
                return None
            return _SPELLINGS[name].format(a, b) if name in _SPELLINGS else spelled(name, a, b)
        return None if (number := constant_value(index)) is None else int(number)

    def _steps(self, loop: scf.ForOp) -> Extent:
        first, end = self._value(loop.lb), self._value(loop.ub)
        if isinstance(first, int) and isinstance(end, int):
            return max(0, end - first)
        if first is None or end is None:
            return _STEPS
        return f"({end} - {first})" if first else end

    def _tiles(self, span: SSAValue) -> Extent:
        extent, size = self._extent(tile.span_of(span).extent), tile.span_of(span).size
        if isinstance(extent, str):
            return extent if size == 1 else f"⌈{extent}/{size}⌉"
        counts = Counter([extent])
        for each in reversed(list(tile.lineage(span))):
            size, whole, counts = tile.span_of(each).size, counts, Counter[int]()
            for length, count in whole.items():
                counts[size] += length // size * count
                counts[length % size] += count
        return sum(count for length, count in counts.items() if length)

    def _times(self, op: Operation, spans: Iterable[SSAValue]) -> list[Extent]:
        """The factors of how often an op is done, if once for each element of these spans."""
        own = set(spans)
        factors = [self._extent(tile.span_of(span).extent) for span in own]
        around: list[SSAValue] = []
        for parent in ops_around(op):
            if isinstance(parent, tile.KernelOp):
                around += parent.grid
            elif isinstance(parent, tile.SpanLoop):
                around.append(parent.span)
            elif isinstance(parent, scf.ForOp | scf.WhileOp):
                factors.append(self._steps(parent) if isinstance(parent, scf.ForOp) else _STEPS)
        covered = {outer for span in own for outer in tile.lineage(span)}
        for span in around:
            if span not in covered:
                lineage = list(tile.lineage(span))
                # A loop inside one of the op's own spans repeats it for each of its parts.
                cut = next((each for each in lineage if each in own), None)
                parts = cut and -(-tile.span_of(cut).size // tile.span_of(span).size)
                factors.append(parts or self._tiles(span))
                covered.update(lineage)
        return factors

    def _own_work(self, op: Operation) -> Work:
        holder = op.parent_op()
        holder = holder if isinstance(holder, tile.BodyOp) else op
        spans = (*holder.spans, *holder.reduced) if isinstance(holder, tile.ComputeOp) else ()

        def times(each: int, spans: Iterable[SSAValue] = spans) -> Count:
            return Count.product([each, *self._times(op, spans)])

        def size(tensor: SSAValue) -> int:
            return ELEMENT_BYTES[tensor_type(tensor).element]

        match op:
            case tile.DotOp():
                return Work(flops=times(2))
            case tile.ReduceOp() if tile.element(op.result) in FLOAT_TYPES:
                return Work(flops=times(1))
            case tile.LoadOp() | tile.GatherOp():
                return Work(loaded=times(size(op.source), op.spans))
            case tile.StoreOp():
                return Work(stored=times(size(op.buffer), op.spans))
            case graph.ElementOp():
                moved, none = times(size(op.tensor)), Count()
                loaded = none if isinstance(op, graph.WriteOp) else moved
                return Work(loaded=loaded, stored=none if isinstance(op, graph.ReadOp) else moved)
            case tile.SkipOp() | scf.IfOp():
                return Work(is_exact=False)
            case graph.BindOp():
                return Work(is_exact=op.symbol.data not in self._limited)
            case _:
                return Work(flops=times(1)) if isinstance(op, _FLOPS) else Work()

    def work(self, op: Operation) -> Work:
        """Of an op and all inside it, over all the times that one call does it."""
        inner = (
            op.body.block.ops if isinstance(op, tile.ForOp) else inner_ops(op)
        )  # Merges are rare.
        return sum(map(self.work, inner), self._own_work(op))

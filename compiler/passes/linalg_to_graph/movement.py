"""The ops of `tensor` that make tensors or move elements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from xdsl.dialects import arith, tensor
from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...dialects import graph
from ...dialects.assembly import require
from ...dialects.graph import Affine, Cut, Extent
from ...dialects.graph.arithmetic import constant_value, extent_value
from ...dialects.graph.formulas import affine_value, remainder, selected
from ...dialects.limits import MAX_RANK
from ...dialects.linalg import element_of, shape_of
from ...dialects.linalg.tensor import PadOp, ReshapeOp
from .axes import Group, Size, by_axis, mixed, reassociation, windows
from .polynomials import ONE, product
from .scalars import evaluate
from .sizes import Sizes
from .terms import Term, TermBuilder, term_of


def _matching_runs(old: Sequence[Affine], new: Sequence[Affine]) -> list[Group]:
    """The shortest runs of axes with equally many elements. What is left over is one more."""
    groups, i, j = list[Group](), 0, 0
    for end in range(1, len(old) + 1):
        stops = (n for n in range(j, len(new) + 1) if product(new[j:n]) == product(old[i:end]))
        if (stop := next(stops, None)) is not None:
            groups.append((range(i, end), range(j, stop)))
            i, j = end, stop
    return [*groups, (range(i, len(old)), range(j, len(new)))]


class Movement:
    """In `known`, and in the result, a tensor's term has its axes for loops."""

    def __init__(self, builder: TermBuilder, sizes: Sizes, known: Mapping[SSAValue, Term]) -> None:
        self.builder, self.sizes, self.known = builder, sizes, known
        self.result = builder.source.results[0]

    def lower(self) -> Term | None:
        """None for a tensor that has no elements yet."""
        op, sizes = self.builder.source, self.sizes
        is_cast = isinstance(op, tensor.CastOp)
        if op.operands and shape_of(op.operands[0]) and not is_cast:
            require(element_of(op.operands[0]) == element_of(self.result), "the elements differ")
        match op:
            case tensor.EmptyOp():
                return self._define(list(map(self._size, mixed(shape_of(op.tensor), op.operands))))
            case tensor.CastOp():
                return self.known.get(op.source)
            case tensor.FromElementsOp():
                return self._listed([term_of(self.known, each) for each in op.operands])
            case tensor.CollapseShapeOp():
                groups = reassociation(op)
                self._define([product(sizes.size(op.src, n) for n in old) for old, _ in groups])
                return self._reshape(op.src, groups)
            case tensor.ExpandShapeOp():
                stated = by_axis(op.static_output_shape, op.dynamic_output_shape, op.result)
                self._define(list(map(self._size, stated)))
                return self._reshape(op.src, reassociation(op))
            case ReshapeOp():
                self._define(list(map(self._size, self._shape_in(op.shape))))
                old, new = ([*map(sizes.meaning, sizes.shape(x))] for x in (op.source, op.result))
                return self._reshape(op.source, _matching_runs(old, new))
            case tensor.ConcatOp():
                return self._concat(op)
            case tensor.ExtractSliceOp():
                return self._slice(op)
            case tensor.InsertSliceOp():
                return self._insert(op)
            case PadOp():
                return self._pad(op)
        raise VerifyException("not supported")

    def _scalar(self, size: Size) -> SSAValue:
        if isinstance(size, int):
            return extent_value(size)
        return self.builder.number(term_of(self.known, size))

    def _size(self, size: Size) -> Affine:
        if isinstance(size, int):
            return Affine.size(size)
        return self.sizes.of_scalar(self.builder, size, self._scalar(size))

    def _define(self, shape: Sequence[Affine]) -> None:
        require(len(shape) == len(shape_of(self.result)), "expected one size for each axis")
        for axis, size in enumerate(shape):
            self.sizes.define(self.builder, self.result, axis, size)

    @staticmethod
    def _shape_in(shape: SSAValue) -> Sequence[Size]:
        op: Any = shape.owner
        if isinstance(op, tensor.FromElementsOp):
            return op.elements
        is_constant = isinstance(op, arith.ConstantOp) and len(shape_of(shape)) == 1
        require(is_constant, "the shape must be a constant, or a tensor.from_elements")
        listed: Any = op.value
        numbers = list(map(int, listed.get_values()))
        return numbers if len(numbers) > 1 else numbers * min(shape_of(shape)[0], MAX_RANK + 1)

    def _spread(self, term: Term, source: SSAValue, axes: Sequence[int]) -> SSAValue:
        return self.builder.spread(term, {n: self.sizes.extent(source, n) for n in axes}).value

    def _whole(self, source: SSAValue, is_wide: bool = False) -> SSAValue:
        term = term_of(self.known, source)
        term = self.builder.widen(term) if is_wide else term
        return self._spread(term, source, range(len(shape_of(source))))

    def _add(self, op: Operation) -> SSAValue:
        return self.builder.add(op, self.result.name_hint).results[0]

    def _as_result(self, value: SSAValue) -> Term:
        return Term(value, tuple(range(len(shape_of(self.result)))))

    def _listed(self, elements: Sequence[Term]) -> Term:
        builder, shape = self.builder, self.sizes.shape(self.result)
        require(elements, "expected at least one element")
        chosen, at = builder.widen(elements[0]), builder.positions(0, len(elements))
        for number, element in enumerate(elements[1:], 1):
            chosen = builder.apply(
                "listed",
                lambda i, x, other, n=number: selected(
                    arith.CmpiOp(i, extent_value(n), "eq").result, x, other
                ),
                *(at, builder.widen(element), chosen),
            )
        if not chosen.is_tensor:
            return chosen
        return self._as_result(self._add(graph.ReshapeOp(chosen.value, shape)))

    def _reshape(self, source: SSAValue, groups: Sequence[Group]) -> Term | None:
        """One run of axes at a time, since only a merge may cost anything. Broadcasts stay so."""
        sizes = self.sizes
        for old, new in groups:
            before = product(sizes.size(source, n) for n in old)
            sizes.require_equal(
                self.builder, before, product(sizes.size(self.result, n) for n in new)
            )
        if (term := self.known.get(source)) is None or not term.is_tensor:
            return term
        groups = [(old, new) for old, new in groups if set(old) & set(term.loops)]
        touched = (n for old, _ in groups for n in old if sizes.extent(source, n) != 1)
        axes = sorted({*term.loops, *touched})
        if not term.finer or axes != list(term.loops):
            term = Term(self._spread(term, source, axes), tuple(axes))
        value, loops = (term.finer or term).value, list[int]()
        for old, new in groups or [(axes, ())]:
            parts = [extent for n in old for extent in term.parts.get(n, ())]
            new = [n for n in new if sizes.extent(self.result, n) != 1]
            shape = [sizes.extent(self.result, n) for n in new]
            for taken, given in _matching_runs(*([*map(sizes.meaning, x)] for x in (parts, shape))):
                extents = [parts[n] for n in taken if parts[n] != 1]
                is_merge = len(given) == 1 and len(extents) > 1
                extents = extents if is_merge else [shape[n] for n in given]
                whole = list(before := graph.tensor_type(value).shape)
                whole[len(loops) : len(loops) + len(taken)] = extents
                if tuple(whole) != before:
                    value = self._add(graph.ReshapeOp(value, whole))
                loops += [new[n] for n in given] * (len(extents) if is_merge else 1)
        return self.builder.merged(Term(value, tuple(loops)), sizes.shape(self.result))

    def _concat(self, op: tensor.ConcatOp) -> Term:
        axis = op.dim.value.data
        require(axis >= 0, "the axis cannot be negative")
        total = sum((self.sizes.size(part, axis) for part in op.inputs), Affine({}))
        self.sizes.define(self.builder, op.result, axis, total)
        is_wide = len({term_of(self.known, part).element for part in op.inputs}) > 1
        parts = [self._whole(part, is_wide) for part in op.inputs]
        return self._as_result(
            self._add(graph.ConcatOp(parts, axis, self.sizes.extent(op.result, axis)))
        )

    def _pad(self, op: PadOp) -> Term:
        lows = by_axis(op.static_low, op.low, op.source)
        highs = by_axis(op.static_high, op.high, op.source)
        offsets: list[SSAValue | None] = []
        for axis, margins in enumerate(zip(lows, highs, strict=True)):
            size = sum(map(self._size, margins), self.sizes.size(op.source, axis))
            self.sizes.define(self.builder, op.result, axis, size)
            offsets.append(None if margins == (0, 0) else self._scalar(margins[0]))
        *inner, last = op.region.block.ops
        known = dict(self.known)
        for each in (*inner, last):
            is_fixed = all(operand in known for operand in each.operands)
            require(is_fixed, "the fill must not depend on the position")
            if each is not last:
                require(each.results, f"{each.name} cannot stand in its body")
                known[each.results[0]] = evaluate(
                    self.builder, each, [known[x] for x in each.operands]
                )
        require(last.operand_types == (element_of(op.result),), "the body must yield one element")
        fill, element = (
            self.builder.widen(known[last.operands[0]]),
            term_of(known, op.source).element,
        )
        if is_exact := constant_value(fill.value) in (0, float("inf"), float("-inf")):
            fill = self.builder.convert(arith.TruncFOp, fill, element)
        source, shape = self._whole(op.source, not is_exact), self.sizes.shape(op.result)
        return self._as_result(
            self._add(graph.PadOp(source, offsets, shape, self.builder.number(fill)))
        )

    def _step(self, step: Size) -> Extent:
        size = self._size(step)
        require(size.number != 0, "a stride cannot be 0")
        return size.number or self.sizes.named(self.builder, size)

    def _slice(self, op: tensor.ExtractSliceOp) -> Term | None:
        self._define([self._size(x.size) for x in windows(op) if x.axis is not None])
        if op.source not in self.known:
            return None
        cuts: list[Cut | None] = []
        for axis, (start, _, step, kept) in enumerate(windows(op)):
            if kept is None:
                cuts.append(Cut(self._scalar(start)))
                continue
            first, extent = self._scalar(start), self.sizes.extent(op.result, kept)
            is_all = constant_value(first) == 0 and extent == self.sizes.extent(op.source, axis)
            cuts.append(None if is_all and step == 1 else Cut.of(first, extent, self._step(step)))
        if not any(cuts):
            return self.known[op.source]
        return self._as_result(self._add(graph.SliceOp(self._whole(op.source), cuts)))

    def _insert(self, op: tensor.InsertSliceOp) -> Term:
        """The part is padded to the whole's shape, and chosen where it lies."""
        builder, sizes, shape = self.builder, self.sizes, self.sizes.shape(op.dest)
        part, offsets, tests = self._whole(op.source, is_wide=True), [], list[Term]()
        counts = [1 if x.axis is None else sizes.extent(op.source, x.axis) for x in windows(op)]
        if len(counts) != len(shape_of(op.source)):
            part = self._add(graph.ReshapeOp(part, counts))
        nothing = builder.constant(0, graph.tensor_type(part).element)
        for axis, (start, size, step, _) in enumerate(windows(op)):
            count, by = sizes.meaning(counts[axis]), self._size(step).number or 0
            require(by > 0, "each stride must be a positive constant")
            sizes.require_equal(builder, count, self._size(size))
            if (start, by, counts[axis]) == (0, 1, shape[axis]):
                offsets.append(None)
                continue
            first, reach = self._size(start), (count - ONE) * Affine.size(by) + ONE
            offsets.append(builder.scalar(affine_value(first, extent_value)).value)
            room = affine_value(sizes.meaning(shape[axis]) - first - reach, extent_value)
            builder.check(arith.CmpiOp(room, extent_value(0), "sge"), "the slice does not fit")
            require((first.number or 0) >= 0, "an offset cannot be negative")
            part = self._dilated(part, axis, by, nothing.value) if by > 1 else part
            tests.append(self._is_taken(builder.positions(axis, shape[axis]), first, reach, by))
        placed = self._as_result(self._add(graph.PadOp(part, offsets, shape, nothing.value)))
        if not tests or op.dest not in self.known:
            return placed
        inside = reduce(lambda a, b: builder.apply("inside", arith.AndIOp, a, b), tests)
        return builder.apply(
            "inserted", selected, inside, placed, builder.widen(self.known[op.dest])
        )

    def _dilated(self, part: SSAValue, axis: int, step: int, fill: SSAValue) -> SSAValue:
        shape = graph.tensor_type(part).shape
        before, count, after = shape[:axis], shape[axis], shape[axis + 1 :]
        apart = self._add(graph.ReshapeOp(part, (*before, count, 1, *after)))
        offsets = [extent_value(0) if n == axis + 1 else None for n in range(len(shape) + 1)]
        spaced = self._add(graph.PadOp(apart, offsets, (*before, count, step, *after), fill))
        length = self.sizes.named(self.builder, self.sizes.meaning(count) * Affine.size(step))
        return self._add(graph.ReshapeOp(spaced, (*before, length, *after)))

    def _is_taken(self, positions: Term, first: Affine, reach: Affine, step: int) -> Term:
        def formula(position: SSAValue) -> Operation:
            at, zero = arith.SubiOp(position, affine_value(first, extent_value)), extent_value(0)
            is_before = arith.CmpiOp(at, affine_value(reach, extent_value), "slt")
            inside = arith.AndIOp(arith.CmpiOp(at, zero, "sge"), is_before)
            if step == 1:
                return inside
            rest = remainder(arith.FloorDivSIOp)(at, extent_value(step))
            return arith.AndIOp(inside, arith.CmpiOp(rest, zero, "eq"))

        return self.builder.apply("inside", formula, positions)

"""Windows of tensors, and how one is computed from windows of an op's operands."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, i64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import Rewriter

from ..dialects import graph
from ..dialects.graph import (
    Access,
    Affine,
    Cut,
    Extent,
    IndexedOp,
    Indices,
    Run,
    chunk_type,
    tensor_type,
)
from ..dialects.graph.arithmetic import constant_value
from ..dialects.graph.arithmetic import extent_value as index
from ..dialects.graph.formulas import affine_value, is_within
from ..dialects.graph.indexed import default_indices, result_type
from ..dialects.graph.scalar import identity, yielded
from .base import fresh_name, fusable_map
from .builders import BlockBuilder

_DEEPEST = 12


def _indices_in(subscripts: Iterable[Affine]) -> Indices:
    variables = (x for subscript in subscripts for x in subscript.variables)
    names = (name for x in variables for name in (x.indices if isinstance(x, Access) else [x]))
    return tuple(dict.fromkeys(names))


def has_data(subscript: Affine) -> bool:
    """Whether a tensor of positions stands in it, and not just a scalar."""
    return any(isinstance(x, Access) and x.indices for x in subscript.variables)


class Window(NamedTuple):
    subscripts: tuple[Affine, ...]
    extents: Mapping[str, Extent]
    """Of its own axes, in order."""
    is_padded: bool = False
    """Whether it may reach outside. What it finds there is open, unlike in a padded gather."""

    @staticmethod
    def of(op: graph.GatherOp) -> Window:
        extents = op.extents
        return Window(tuple(op.subscripts), {i: extents[i] for i in op.kept}, bool(op.padded))

    @property
    def indices(self) -> Indices:
        return tuple(self.extents)

    @property
    def used(self) -> Indices:
        """Those of its indices that some subscript has."""
        return tuple(index for index in self.extents if index in _indices_in(self.subscripts))

    @property
    def broadcasts(self) -> bool:
        return len(self.used) < len(self.extents)

    def renamed(self, names: Mapping[str, str]) -> Window:
        def meaning(x: Any) -> Hashable:
            if isinstance(x, Access):
                return Access(x.value, tuple(names[name] for name in x.indices))
            return names[x]

        subscripts = tuple(each.substituted(meaning) for each in self.subscripts)
        return Window(subscripts, {names[i]: n for i, n in self.extents.items()}, self.is_padded)

    @property
    def key(self) -> Hashable:
        plain = self.renamed({name: str(number) for number, name in enumerate(self.extents)})
        return plain.subscripts, tuple(self.extents.values()), self.is_padded

    def is_whole(self, axis: int, shape: Sequence[Extent]) -> bool:
        return self.extents.get(self.subscripts[axis].plain) == shape[axis]

    def gather(self, source: SSAValue, guard: Access | None = None) -> graph.GatherOp:
        shape = tensor_type(source).shape
        is_padded = self.is_padded and not all(self.is_whole(n, shape) for n in range(len(shape)))
        return graph.GatherOp(source, self.subscripts, self.indices, self.extents, guard, is_padded)


def polynomial_of(op: Operation, operands: Sequence[Affine]) -> Affine | None:
    """What an op on integers of 64 bits gives, if that is affine."""
    if op.results[0].type not in (IndexType(), i64):
        return None
    if (number := constant_value(op.results[0])) is not None:
        return Affine.size(int(number)) if abs(number) < 2**31 else None
    match op:
        case graph.ExtentOp():
            return Affine.size(op.symbol.data)
        case arith.IndexCastOp() if op.input.type in (IndexType(), i64):
            return operands[0]
        case arith.AddiOp():
            result = operands[0] + operands[1]
        case arith.SubiOp():
            result = operands[0] - operands[1]
        case arith.MuliOp() if not all(each.variables for each in operands):
            factor, term = sorted(operands, key=lambda each: bool(each.variables))
            result = term * factor
        case _:
            return None
    return result if all(abs(n) < 2**31 for n in result.terms.values()) else None


def size_of(scalar: SSAValue, depth: int = _DEEPEST) -> Affine | None:
    """A scalar as a polynomial of extents."""
    if not depth or not isinstance(op := scalar.owner, Operation) or op.regions:
        return None
    operands: list[Affine] = []
    for operand in op.operands:
        if (size := size_of(operand, depth - 1)) is None:
            return None
        operands.append(size)
    return polynomial_of(op, operands)


def _retype(region: Region, types: Sequence[Attribute]) -> None:
    for argument, kind in zip(region.block.args, types, strict=True):
        Rewriter.replace_value_with_new_type(argument, kind)
    for op in (op for op in region.block.ops if isinstance(op, IndexedOp)):
        for value, indices in op.produced:
            kind = result_type(op.accesses, indices, tensor_type(value).element, op.declared)
            Rewriter.replace_value_with_new_type(value, kind)


def rebuilt(op: IndexedOp, accesses: Sequence[Access], outputs: Sequence[Indices]) -> IndexedOp:
    """The same op, on operands of other extents."""
    types = [
        result_type(accesses, x, old.element) for x, old in zip(outputs, op.produced, strict=True)
    ]
    new = op.create(
        operands=[access.value for access in accesses],
        result_types=types,
        properties={
            **op.properties,
            "input_indices": graph.IndicesAttr(tuple(access.indices for access in accesses)),
            "output_indices": graph.IndicesAttr(tuple(outputs)),
        },
        regions=[region.clone() for region in op.regions],
        location=op.location,
    )
    if isinstance(new, graph.FoldOp):
        _retype(new.summarize, [chunk_type(x, new.axis.data, new.chunk.data) for x in accesses])
        _retype(new.combine, types * 2)
    return new


def held_by(tensor: Access) -> SSAValue | None:
    """The scalar that a tensor of rank 0 merely wraps."""
    if tensor.indices or not (wrapper := fusable_map(tensor.value)):
        return None
    (value,) = yielded(wrapper.body)
    return None if wrapper.is_ancestor(value.owner) else value


Reader = Callable[[SSAValue, Window], SSAValue]
"""Gives a window of an operand."""


class WindowBuilder(BlockBuilder):
    def term(self, scalar: SSAValue) -> Affine:
        """A scalar, as a part of a subscript."""
        if (size := size_of(scalar)) is not None:
            return size
        return Affine.of(
            Access(self.add(graph.MapOp([], (), lambda: scalar), scalar.name_hint), ())
        )

    def of_cuts(self, source: SSAValue, cuts: Sequence[Cut | None]) -> Window:
        names = default_indices(source)
        subscripts, extents, taken = list[Affine](), dict[str, Extent](), set[str]()
        for cut, name, extent in zip(cuts, names, tensor_type(source).shape, strict=True):
            subscripts.append(self.term(cut.start) if cut else Affine({}))
            for length, step in cut.runs if cut else [Run(extent)]:
                extents[own := fresh_name(name + "_" * (name in taken), taken)] = length
                subscripts[-1] += Affine.of(own) * Affine.size(step)
        return Window(tuple(subscripts), extents)

    def at_positions(
        self, window: Window, subscripts: Sequence[Affine], formula: graph.scalar.Formula
    ) -> Access:
        """A map of the values that some subscripts take."""
        variables = list(dict.fromkeys(x for each in subscripts for x in each.variables))
        scalars = {x: held for x in variables if isinstance(x, Access) and (held := held_by(x))}
        variables = [x for x in variables if x not in scalars]
        operands = [
            x if isinstance(x, Access) else Access(self.add(graph.IotaOp(window.extents[x])), (x,))
            for x in variables
        ]

        def body(*elements: SSAValue) -> SSAValue | Operation:
            given = dict(zip(variables, elements, strict=True)) | scalars
            return formula(*(affine_value(each, given.__getitem__) for each in subscripts))

        indices = tuple(name for name in window.extents if name in _indices_in(subscripts))
        return Access(self.add(graph.MapOp(operands, indices, body)), indices)

    def inside(self, window: Window, shape: Sequence[Extent]) -> Access:
        """Where a window lies within a tensor."""
        axes = [axis for axis in range(len(shape)) if not window.is_whole(axis, shape)]
        mask = self.at_positions(
            window,
            [window.subscripts[axis] for axis in axes],
            lambda *at: is_within(at, [shape[axis] for axis in axes]),
        )
        mask.value.name_hint = "inside"
        return mask

    def through(self, op: IndexedOp, window: Window, read: Reader) -> SSAValue:
        """A window of an op's result. Only the windows of its operands are checked."""
        taken, names = set(op.reduced), dict[str, str]()
        for own, subscript in zip(op.kept, window.subscripts, strict=True):
            names |= {x: fresh_name(own, taken) for x in _indices_in([subscript]) if x not in names}
        window = window.renamed(names)
        meaning = dict(zip(op.kept, window.subscripts, strict=True))
        meaning |= {name: Affine.of(name) for name in op.reduced}
        extents = {**window.extents, **{name: op.extents[name] for name in op.reduced}}

        def operand(access: Access) -> Access:
            subscripts = tuple(meaning[name] for name in access.indices)
            indices, shape = _indices_in(subscripts), tensor_type(access.value).shape
            part = Window(subscripts, {name: extents[name] for name in indices}, window.is_padded)
            if len(indices) == len(shape) and all(
                part.is_whole(n, shape) for n in range(len(shape))
            ):
                return Access(access.value, indices)
            return Access(read(access.value, part), indices)

        if isinstance(op, graph.IotaOp):
            return self.at_positions(window, window.subscripts, identity).value
        if isinstance(op, graph.GatherOp):
            new = self._composed(
                op, window, lambda x: operand(x) if isinstance(x, Access) else meaning[x]
            )
        else:
            new = rebuilt(op, list(map(operand, op.accesses)), [window.indices])
        new.location = op.location
        return self.add(new, op.result.value.name_hint)

    def _composed(
        self, op: graph.GatherOp, window: Window, meaning: Callable[[Any], Any]
    ) -> graph.GatherOp:
        guards = [meaning(op.guard)] if op.guard else []
        is_checked = not op.padded and any(map(has_data, op.subscripts))
        if window.is_padded and is_checked:
            guards.append(self.inside(window, tensor_type(op.result.value).shape))
        if guards[1:]:
            indices = tuple(dict.fromkeys(name for each in guards for name in each.indices))
            guards = [Access(self.add(graph.MapOp(guards, indices, arith.AndIOp)), indices)]
        subscripts = tuple(each.substituted(meaning) for each in op.subscripts)
        is_padded = bool(op.padded) or (window.is_padded and not is_checked)
        return Window(subscripts, window.extents, is_padded).gather(op.source, *guards)

    def scalar(self, subscript: Affine) -> SSAValue:
        """The part of a subscript that is the same all over its window."""
        fixed = subscript.substituted(lambda x: x if isinstance(x, Access) else Affine({}))
        return self.add(affine_value(fixed, lambda x: held_by(x) or graph.ReadOp(x.value).result))

    def view(self, source: SSAValue, window: Window) -> Access | None:
        """The window without a copy, if each of its axes goes evenly along one of the source's."""
        shape, runs = tensor_type(source).shape, list[dict[str, Run]]()
        for subscript in window.subscripts:
            steps = {
                x: subscript.factor(x).extent for x in window.extents if x in subscript.variables
            }
            if has_data(subscript) or None in steps.values():
                return None
            runs.append({x: Run(window.extents[x], step) for x, step in steps.items() if step})
        indices = tuple(name for each in runs for name in each)
        if sorted(indices) != sorted(window.extents):
            return None
        cuts = [
            None if window.is_whole(axis, shape) else Cut(self.scalar(subscript), (*own.values(),))
            for axis, (subscript, own) in enumerate(zip(window.subscripts, runs, strict=True))
        ]
        view = self.add(graph.ViewOp(source, cuts), source.name_hint) if any(cuts) else source
        return Access(view, indices)

    def ends(self, window: Window, subscript: Affine) -> tuple[SSAValue, SSAValue]:
        """The lowest and highest value of a subscript with no data, if the window has elements."""
        low = high = self.scalar(subscript)
        for name in (x for x in subscript.variables if isinstance(x, str)):
            last = Affine.size(window.extents[name]) - Affine.size(1)
            reach = self.scalar(subscript.factor(name) * last)
            low = self.add(arith.AddiOp(low, arith.MinSIOp(reach, index(0))))
            high = self.add(arith.AddiOp(high, arith.MaxSIOp(reach, index(0))))
        return low, high

    def is_empty(self, window: Window) -> SSAValue:
        least = reduce(arith.MinSIOp, map(index, window.extents.values()), index(1))
        return self.add(arith.CmpiOp(least, index(0), "eq"))


class Windows(WindowBuilder):
    """Even windows of any tensor. What may be repeated is computed for the window alone."""

    def __init__(self, block: Block, repeats: Callable[[IndexedOp], bool]) -> None:
        self.block, self.repeats, self.built = block, repeats, dict[Hashable, SSAValue]()

    def know(self, tensor: SSAValue, window: Window, part: SSAValue) -> None:
        self.built[tensor, window.key] = part

    def read(self, tensor: SSAValue, window: Window) -> SSAValue:
        if (key := (tensor, window.key)) not in self.built:
            self.built[key] = self._build(tensor, window)
        return self.built[key]

    def _build(self, tensor: SSAValue, window: Window) -> SSAValue:
        op = tensor.owner
        if isinstance(op, IndexedOp) and not isinstance(op, graph.FoldOp) and self.repeats(op):
            if isinstance(op, graph.LoadOp):
                return self.add(graph.LoadOp(self._build(op.inputs[0], window)), tensor.name_hint)
            return self.through(op, window, self.read)
        view = self.view(tensor, window)
        assert view
        return view.value


class Slices(Windows):
    """One slice of an axis."""

    def __init__(
        self, block: Block, start: SSAValue, extent: Extent, repeats: Callable[[IndexedOp], bool]
    ) -> None:
        super().__init__(block, repeats)
        self.cut, self.start = Cut.of(start, extent), self.term(start)

    def _window(self, tensor: SSAValue, axis: int) -> Window:
        extents = dict(
            zip(names := default_indices(tensor), tensor_type(tensor).shape, strict=True)
        )
        subscripts = list(map(Affine.of, names))
        subscripts[axis] += self.start
        return Window(tuple(subscripts), extents | {names[axis]: self.cut.runs[0].extent})

    def give(self, tensor: SSAValue, axis: int, part: SSAValue) -> None:
        self.know(tensor, self._window(tensor, axis), part)

    def of(self, tensor: SSAValue, axis: int) -> SSAValue:
        return self.read(tensor, self._window(tensor, axis))

    def of_operands(self, op: IndexedOp, name: str) -> IndexedOp:
        """An op on slices of its operands along one of its indices."""
        accesses = [
            Access(self.of(value, indices.index(name)) if name in indices else value, indices)
            for value, indices in op.accesses
        ]
        self.block.add_op(new := rebuilt(op, accesses, op.output_indices.data))
        return new

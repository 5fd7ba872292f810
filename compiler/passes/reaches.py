"""Which elements of a tensor an op can touch, as polynomials of positions and sizes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import arith, scf
from xdsl.ir import Operation, SSAValue

from ..dialects import graph
from ..dialects.graph import Affine, Extent, tensor_type
from ..dialects.graph.memory import Writes, with_views
from ..dialects.nesting import ops_around
from ..dialects.scope import binding_of, definer
from .windows import polynomial_of

_DEEPEST = 16
_ONE, _ZERO = Affine.size(1), Affine({})

Loop = graph.ParallelOp | scf.ForOp


def polynomial(scalar: SSAValue, depth: int = _DEEPEST) -> Affine:
    """Its variables are the scalars that it cannot see through."""
    op = scalar.owner
    if depth and isinstance(op, Operation) and not op.regions and not isinstance(op, graph.ReadOp):
        known = polynomial_of(op, [polynomial(each, depth - 1) for each in op.operands])
        if known is not None:
            return known
    return Affine.of(scalar)


class Reach(NamedTuple):
    """Along one axis: from `start`, so many steps of each of some sizes."""

    start: Affine
    runs: tuple[tuple[Extent, Affine], ...] = ()


class Touch(NamedTuple):
    op: Operation
    reaches: list[Reach]
    """One for each axis of the tensor that owns the memory."""


def _under(view: graph.ViewOp, reaches: Sequence[Reach]) -> list[Reach]:
    own, found = iter(reaches), list[Reach]()
    for cut in view.cuts:
        if cut is None:
            found.append(next(own))
            continue
        start, runs = polynomial(cut.start), list[tuple[Extent, Affine]]()
        for run in cut.runs:
            inner, step = next(own), Affine.size(run.step)
            start += inner.start * step
            runs += [(extent, each * step) for extent, each in inner.runs]
        found.append(Reach(start, tuple(runs)))
    return found


def touch(op: Operation, tensor: SSAValue) -> Touch:
    if isinstance(op, graph.ElementOp):
        reaches = [Reach(polynomial(each)) for each in op.indices]
    else:
        reaches = [Reach(_ZERO, ((extent, _ONE),)) for extent in tensor_type(tensor).shape]
    while isinstance(view := tensor.owner, graph.ViewOp):
        tensor, reaches = view.source, _under(view, reaches)
    return Touch(op, reaches)


def touches(root: SSAValue, around: Operation | None = None) -> list[Touch]:
    uses = ((use.operation, tensor) for tensor in with_views(root) for use in tensor.uses)
    return [
        touch(op, tensor)
        for op, tensor in uses
        if not isinstance(op, graph.ViewOp) and (around is None or around.is_ancestor(op))
    ]


def writes_to(op: Operation, root: SSAValue) -> bool:
    return isinstance(op, Writes) and graph.root_of(op.destination) is root


def loops_around(op: Operation, root: SSAValue) -> Iterator[Loop | scf.WhileOp]:
    """From the inside out, as far as they all see the same tensor."""
    around = ops_around(op, within=root.owner.parent_op())
    return (each for each in around if isinstance(each, Loop | scf.WhileOp))


def is_from(value: SSAValue, loop: Operation) -> bool:
    return (op := definer(value)) is not None and loop.is_ancestor(op)


def is_fixed(size: Affine, op: Operation, loop: Operation) -> bool:
    """Whether what an op sees is the same in all of a loop."""
    binds = filter(None, (binding_of(symbol, op) for symbol in size.symbols))
    return not any(is_from(x, loop) for x in size.variables) and not any(
        map(loop.is_ancestor, binds)
    )


def _bounds(scalar: SSAValue) -> Iterator[Affine]:
    """Polynomials that it does not exceed."""
    yield (size := polynomial(scalar))
    for each in size.variables:
        if isinstance(op := each.owner, arith.MinSIOp) and size.factor(each) == _ONE:
            yield from (size - Affine.of(each) + polynomial(x) for x in op.operands)


def _lengths(extent: Extent, op: Operation) -> Iterator[Affine]:
    yield Affine.size(extent)
    if isinstance(extent, str) and (bind := binding_of(extent, op)):
        yield from [Affine.size(bind.largest)] if bind.limit else []
        yield from _bounds(bind.size)


def most_trips(loop: Loop) -> Iterator[Affine]:
    if isinstance(loop, graph.ParallelOp):
        yield from _lengths(loop.extent, loop)
        return
    for count in (stop - polynomial(loop.lb) for stop in _bounds(loop.ub)):
        yield from [count] if count.extent is None else _lengths(count.extent, loop)


def _widened(reach: Reach, op: Operation, loop: Loop) -> tuple[Affine, Affine] | None:
    """The start and the width, over all the loops inside this one."""

    def fixed(sizes: Iterable[Affine]) -> Affine | None:
        return next((x for x in sizes if not x.variables and is_fixed(x, op, loop)), None)

    start, runs = reach.start, [(fixed(_lengths(n, op)), step) for n, step in reach.runs]
    for inner in _loops_between(op, loop):
        if (step := start.factor(position := inner.body.block.args[0])) == _ZERO:
            continue
        first = _ZERO if isinstance(inner, graph.ParallelOp) else polynomial(inner.lb)
        start += (first - Affine.of(position)) * step
        runs.append((fixed(most_trips(inner)), step))
    width = _ONE
    for length, step in runs:
        if length is None or not is_fixed(step, op, loop):
            return None
        if (step.number or 0) < 0:
            start, step = start + (length - _ONE) * step, _ZERO - step
        width += (length - _ONE) * step
    return start, width


def _loops_between(op: Operation, loop: Operation) -> Iterator[Loop]:
    """Those between an op and a loop around it, from the inside out."""
    return (each for each in ops_around(op, within=loop) if isinstance(each, Loop))


def _is_apart_along(axis: int, found: Sequence[Touch], loop: Loop, outermost: Operation) -> bool:
    position, starts = loop.body.block.args[0], set[Affine]()
    for op, reaches in found:
        if not (widened := _widened(reaches[axis], op, loop)):
            return False
        start, width = widened
        step = start.factor(position)
        spare = (_ZERO - step if (step.number or 0) < 0 else step) - width
        rest = start - Affine.of(position) * step
        if spare.number is None or spare.number < 0 or not is_fixed(rest + step, op, outermost):
            return False
        starts.add(start)
    return len(starts) == 1


def are_apart(
    found: Sequence[Touch], loop: Loop | scf.WhileOp, outermost: Operation | None = None
) -> bool:
    """Whether no two iterations of a loop meet, even in different ones of a loop around it."""
    if isinstance(loop, scf.WhileOp):
        return False
    axes = range(len(found[0].reaches))
    return any(_is_apart_along(axis, found, loop, outermost or loop) for axis in axes)


def covers(one: Touch, root: SSAValue) -> bool:
    """Whether the loops around an op take it to every element."""
    loops: dict[SSAValue, Extent] = {}
    around = one.op.parent_op()
    while isinstance(around, graph.ParallelOp):
        loops[around.body.block.args[0]], around = around.extent, around.parent_op()
    for (start, runs), extent in zip(one.reaches, tensor_type(root).shape, strict=True):
        runs = [run for run in runs if run[0] != 1]
        is_whole = start == _ZERO and runs == [(extent, _ONE)] * (extent != 1)
        if not is_whole and (runs or loops.pop(start.plain, None) != extent):
            return False
    return not loops and around is root.owner.parent_op()


class Box(NamedTuple):
    """A window that holds all that some ops touch."""

    root: SSAValue
    sides: tuple[tuple[Affine, Extent | None] | None, ...]
    """A start and a length, or a start alone for one position, or None for the whole axis."""

    @property
    def moves(self) -> bool:
        return any(side and side[0].variables for side in self.sides)

    @property
    def shape(self) -> list[Extent]:
        sides = zip(self.sides, tensor_type(self.root).shape, strict=True)
        return [n for side, whole in sides if (n := side[1] if side else whole) is not None]


def box_of(
    root: SSAValue, found: Sequence[Touch], loop: Operation, is_known: Callable[[SSAValue], bool]
) -> Box:
    """Its lengths are the same in all of the loop, and its starts come of known scalars."""

    def side(axis: int) -> tuple[Affine, Extent | None] | None:
        (start, runs), *others = {each.reaches[axis] for each in found}
        lengths = [Affine.size(extent) for extent, _ in runs]
        sizes = [start.substituted(lambda _: _ONE), *lengths]
        is_even = len(runs) < 2 and all(step == _ONE for _, step in runs)
        is_sized = all(is_fixed(size, each.op, loop) for size in sizes for each in found)
        if others or not is_even or not is_sized or not all(map(is_known, start.variables)):
            return None
        is_whole = start == _ZERO and runs and runs[0][0] == tensor_type(root).shape[axis]
        return None if is_whole else (start, runs[0][0] if runs else None)

    return Box(root, tuple(map(side, range(len(tensor_type(root).shape)))))


def is_written_once(root: SSAValue) -> bool:
    """Whether no element is written twice. Iterations of a parallel loop must not meet anyway."""
    writes = [each for each in touches(root) if writes_to(each.op, root)]
    if len(writes) != 1 or isinstance(writes[0].op, graph.AtomicOp):
        return False
    loops = loops_around(writes[0].op, root)
    return all(isinstance(loop, graph.ParallelOp) or are_apart(writes, loop) for loop in loops)


def is_read(root: SSAValue) -> bool:
    return not all(writes_to(each.op, root) for each in touches(root))

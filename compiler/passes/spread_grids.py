"""Cut a kernel into its steps, so that workers can share the parallel loops inside it.

`for i { A; parallel j { B }; C }` becomes `for i { A }; for i, j { B }; for i { C }`. What the
steps pass on in buffers gets an axis for `i`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects import scf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialects import graph, tile
from ..dialects.effects import is_pure
from ..dialects.scope import free_symbols, free_values
from ..dialects.tile.positions import is_counter
from .base import FunctionPass, users
from .cleanup import erase_unused
from .machines import Machine, machine_of
from .parts import counts_parts
from .sizes import ZERO, Sizes

_LEAST_ELEMENTS = 2**15


def _is_parallel_loop(op: Operation) -> bool:
    """Whether it goes through the parts of an axis."""
    extents = (
        [tile.span_of(span).extent for span in op.grid] if isinstance(op, tile.KernelOp) else []
    )
    return any(counts_parts(extent, op) for extent in extents)


def _does_work(op: Operation) -> bool:
    return not _is_shared(op) and not isinstance(op, graph.BindOp)


def _gains_by_inner_grids(kernel: tile.KernelOp, sizes: Sizes, machine: Machine) -> bool:
    """Whether it has several large inner kernels, which are all its work or have more points."""
    inner = [op for op in kernel.body.block.ops if isinstance(op, tile.KernelOp)]
    grids = {op: [tile.span_of(span).extent for span in op.grid] for op in (kernel, *inner)}
    is_known = all(sizes.is_known(extent, op) for op, grid in grids.items() for extent in grid)
    if not inner[1:] or not is_known or not isinstance(kernel.parent_op(), FuncOp):
        return False
    points, *others = (sizes.product(grid, op) for op, grid in grids.items())
    elements = sum(others, ZERO)
    if machine.launches_apart and len(inner) == sum(map(_does_work, kernel.body.block.ops)):
        return bool(elements >= _LEAST_ELEMENTS)
    return bool((points * 3 <= sizes.workers * 2) & (elements >= _LEAST_ELEMENTS))


def _hoist_sizes(kernel: tile.KernelOp) -> None:
    """What no iteration changes goes before the kernel, and with it the symbols that it binds."""
    inner: set[str] = set()
    outside = {
        op.symbol.data
        for op in kernel.get_toplevel_object().walk()
        if isinstance(op, graph.BindOp) and not kernel.is_ancestor(op)
    }
    for op in list(kernel.body.block.ops):
        is_free = not any(kernel.is_ancestor(value.owner) for value in free_values(op))
        is_free &= inner.isdisjoint(free_symbols(op))
        is_size = isinstance(op, graph.BindOp) and op.symbol.data not in outside
        if is_free and (is_size or (is_pure(op) and not isinstance(op, graph.ElementOp))):
            op.detach()
            Rewriter.insert_op(op, InsertPoint.before(kernel))
        elif isinstance(op, graph.BindOp):
            inner.add(op.symbol.data)


def _steps(
    kernel: tile.KernelOp, is_apart: Callable[[Operation], bool]
) -> list[list[Operation]] | None:
    """Each parallel loop, and each run of the other statements, if only buffers join them."""
    steps: list[list[Operation]] = []
    for op in kernel.body.block.ops:
        if isinstance(op, graph.BindOp) or (op.results and not (_is_shared(op) or _is_test(op))):
            return None
        if _is_shared(op):
            continue
        if not steps or is_apart(op) or is_apart(steps[-1][-1]):
            steps.append([])
        steps[-1].append(op)
    return steps


def _is_test(op: Operation) -> bool:
    """Whether only the branch after it reads it, so that both fall into one step."""
    return isinstance(op.next_op, scf.IfOp) and all(users(x) <= {op.next_op} for x in op.results)


def _is_shared(op: Operation) -> bool:
    return is_pure(op) or isinstance(op, graph.AllocOp)


def _widen(alloc: graph.AllocOp, kernel: tile.KernelOp) -> None:
    """Give each iteration its own row of one buffer."""
    shape, element = alloc.buffer.type.data
    extents = [tile.span_of(span).extent for span in kernel.grid]
    whole = graph.AllocOp(graph.TensorType.of((*extents, *shape), element))
    whole.buffer.name_hint = alloc.buffer.name_hint
    Rewriter.insert_op(whole, InsertPoint.before(kernel))
    firsts = [tile.FirstOp(span) for span in kernel.grid]
    cuts = [*(graph.Cut(first.result) for first in firsts), *[None] * len(shape)]
    Rewriter.replace_op(alloc, [*firsts, graph.ViewOp(whole.buffer, cuts)])


def _spread(kernel: tile.KernelOp, is_apart: Callable[[Operation], bool]) -> None:
    _hoist_sizes(kernel)
    if not (steps := _steps(kernel, is_apart)):
        return
    for op in list(kernel.body.block.ops):
        if isinstance(op, graph.AllocOp):
            _widen(op, kernel)
    for step in steps:
        body = Block(arg_types=kernel.body.block.arg_types)
        given: dict[SSAValue, SSAValue] = dict(zip(kernel.grid, body.args, strict=True))
        for old, new in given.items():
            new.name_hint = old.name_hint
        body.add_ops([op.clone(given) for op in kernel.body.block.ops if is_pure(op)])
        body.add_ops([op.clone(given) for op in step])
        Rewriter.insert_op(tile.KernelOp(Region(body)), InsertPoint.before(kernel))
    Rewriter.erase_op(kernel)


@dataclass(frozen=True)
class SpreadGrids(FunctionPass):
    """Cut each kernel at the parallel loops inside it, so that `merge-grids` can join those."""

    name = "spread-grids"

    target: str = "c"

    def run(self, function: FuncOp) -> None:
        sizes = Sizes(function)
        for kernel in [x for x in tile.kernels(function) if all(map(is_counter, x.grid))]:
            if _gains_by_inner_grids(kernel, sizes, machine_of(self.target)):
                _spread(kernel, lambda op: isinstance(op, tile.KernelOp))
            elif any(map(_is_parallel_loop, kernel.body.block.ops)):
                _spread(kernel, _is_parallel_loop)
            else:
                continue
            erase_unused(function)

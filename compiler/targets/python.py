"""What the targets that print Python share."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.dialects import scf
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ..dialects import tile
from ..dialects.graph import ELEMENT_BYTES
from ..dialects.locations import locate
from ..dialects.nesting import inner_ops
from ..errors import Error

_MAX_LOOPS = 20  # Python compiles no deeper nest.


def as_tuple(items: Sequence[object]) -> str:
    return f"({', '.join(map(str, items))}{',' if len(items) == 1 else ''})"


def _loop_depth(op: Operation) -> int:
    is_loop = isinstance(op, tile.ForOp | scf.ForOp | scf.WhileOp)
    own = len(op.grid) if isinstance(op, tile.KernelOp) else int(is_loop)
    return own + max(map(_loop_depth, inner_ops(op)), default=0)


def check_nesting(function: FuncOp, target: str) -> None:
    if (depth := _loop_depth(function)) > _MAX_LOOPS:
        raise Error(
            f"a kernel nests {depth} loops, but the {target} target takes at most {_MAX_LOOPS}: "
            "use fewer splits, or target 'c'",
            locate(function),
        )


def _kernel_bytes(kernel: tile.KernelOp) -> int:
    tiles = [op.result for op in kernel.walk() if isinstance(op, tile.ComputeOp)]
    return sum(
        prod(tile.span_of(span).size for span in tile.axes(t)) * ELEMENT_BYTES[tile.element(t)]
        for t in tiles
    )


def tile_bytes(function: FuncOp) -> int:
    """What one worker's tiles take, if each is a variable of its own."""
    return max(map(_kernel_bytes, tile.kernels(function)), default=0)

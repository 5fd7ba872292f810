"""What the scheduler knows about a target."""

from dataclasses import dataclass
from typing import NamedTuple


class ProductTile(NamedTuple):
    rows: int
    lanes: int
    depth: int


@dataclass(frozen=True)
class Machine:
    """Preferred tile edges, in elements. Tiles hold at most this much; they cost what they use."""

    product: ProductTile
    """For a matrix product that is a kernel's only work."""
    chained_product: ProductTile
    """For a product whose tiles go on to a reduction or to another product."""
    recomputed: int
    """For an axis along which each further tile repeats expensive work."""
    row: int
    """Along memory, in a kernel that streams through it."""
    rows: int
    """Across memory in such a kernel."""
    reread_rows: int
    """The same where it makes several passes, which should find the rows in the first cache."""
    strip: int
    """Along memory, where the axis across it is reduced."""
    square: int
    """Both ways, where two accesses disagree on the axis that runs along memory."""
    share: int
    """One worker's share of an axis, where a written order leaves no parallel loop outermost."""
    tile_elements: int
    """The most that any tile may hold."""


CPU = Machine(
    product=ProductTile(rows=192, lanes=256, depth=256),
    chained_product=ProductTile(rows=96, lanes=64, depth=128),
    recomputed=512,
    row=1024,
    rows=8,
    reread_rows=1,
    strip=256,
    square=64,
    share=64,
    tile_elements=2**17,
)

NUMPY = Machine(
    product=ProductTile(rows=512, lanes=512, depth=512),
    chained_product=ProductTile(rows=512, lanes=256, depth=512),
    recomputed=512,
    row=4096,
    rows=64,
    reread_rows=64,
    strip=1024,
    square=256,
    share=256,
    tile_elements=2**18,
)
"""Larger tiles, since each op on one is a call from Python."""

MACHINES = {"c": CPU, "numpy": NUMPY}

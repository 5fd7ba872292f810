"""What the scheduler knows about a target."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

FEW_ROWS = 8
"""A product with no more rows than this is bound by reading its other factor."""
_STEP = 64


class ProductTile(NamedTuple):
    rows: int
    lanes: int
    depth: int


@dataclass(frozen=True)
class Recurrences:
    """How a loop that updates a state linearly is run."""

    prefers_products: bool
    product_chunk: int
    step_chunk: int
    strip_bytes: int | None = None
    """Of one row of the part of a state that goes through all tokens at a time."""
    strips_in_a_row: int = 4
    """A state of one row has strips so much wider."""
    shares_strips: bool = False
    """Whether workers share them even where the loops around would occupy all."""
    has_tensor_cores: bool = False
    """Then 16-bit inputs get products of such factors."""
    takes_sums: bool = False
    """Whether a loop that only adds up is rewritten too, as ranks need to share it."""
    redoes: bool = True
    """Whether steps follow products that end in no finite state. If not, the caller sees to it."""


@dataclass(frozen=True)
class Machine:
    """Preferred tile edges, in elements. Tiles hold at most this much."""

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
    panel: int = 64
    """The width of the strips that a block-sparse product cuts its dense operand into.

    On a CPU it is a whole register block, and 2048 rows of it fit the second cache.
    """
    copies_panels: bool = True
    """Whether a worker copies such a strip before it gathers from it."""
    crowded_product: ProductTile | None = None
    """In place of `chained_product`, in a kernel with more than two products."""
    across: ProductTile | None = None
    """For a product of few rows, whose other factor is read along its free axis."""
    along: ProductTile | None = None
    """The same, where it is read along the summed axis."""
    short: ProductTile | None = None
    """A product's axis below this makes an edge together with its neighbours."""
    short_windows: ProductTile | None = None
    """The same where the rows are sliding windows. With this, they are if they can be."""
    grouped: ProductTile | None = None
    """The most of such an edge."""
    scan_parts: int | None = None
    """The most parts of a scan, where the loops around it stay parallel. With None they do not."""
    quadratic_chunk: int = 64
    """The length of a scan's slices, where the work on one grows with its square."""
    whole_depth: int = 0
    """A chained product does not cut a summed axis that is known to be no longer than this."""
    held_rows: int | None = None
    """The most rows of a product alone, if its kernel computes a factor or has a second product."""
    keeps_depth: bool = False
    """Whether it has the depth of any other product, unless a reduction in its kernel feeds it."""
    run: int = 16
    """How many tiles of a sum are added in a row, before the total is set aside."""
    levels: int = 4
    """In how many levels those totals are merged."""
    scans_in_levels: bool = True
    """Whether it has room for the code that merges a scan's chunks so."""
    launches_apart: bool = False
    """Whether large kernels that follow each other in a parallel loop get a grid each."""
    streams_factors: bool = False
    """Whether products are so fast that to round or divide a factor would hold them up."""
    carries_peaks: bool = False
    """Whether a second tile for a slice's weighted sums is dear, as it is in registers."""
    splits_by_levels: bool = False
    """Whether workers take whole runs of a sum, so that their number changes no bit."""
    has_doubles: bool = False
    """Whether a product in f64 is worth its range, where factors have to be regrouped."""
    widest: int = 0
    """In place of `recomputed`, for an axis that is longer than that."""
    shares: int = 0
    """Into how many pieces a kernel that adds to memory is cut. With 0 there are none such."""
    parts: int = 16
    """Into how many a parallel loop is cut, whose iterations add to the same gradient."""
    rounds_cotangents: bool = False
    """Whether a product of 16-bit factors is so much faster that its backward has such too."""
    few_terms: int = 8
    """A reduction of no more is written out."""
    prints_gathers: bool = False
    """Whether its emitter takes a `tile.gather` as it is."""
    wraps: bool = True
    """Whether narrow integers wrap. Otherwise they are refused before they could."""
    masks_loads: bool = True
    """Whether a load can leave out some elements."""
    stores_padding: bool = False
    """Whether that is so dear that a pad is stored, where windows overlap much."""
    stores_integers: bool = True
    """Whether a kernel can write them, as a sort must."""
    specializes: bool = False
    """Whether it pays to build code for the sizes of heads, and for few rows."""
    decodes: bool = False
    """Whether it has vector code for a factor that is a map of positions."""
    multiplies_bytes: bool = False
    """Whether it has a micro-kernel for 8-bit integers."""
    is_padded: bool = False
    """Whether a tile's edges are rounded up to powers of two, and it costs all that it holds."""
    held_elements: int = 0
    """What a loop carries stays in registers up to this size, if each kernel takes it whole."""
    recurrences: Recurrences | None = None
    """With None, loops stay as they are written."""
    by_factor_bytes: Mapping[int, Machine] = field(default_factory=dict)
    """Other sizes, for a kernel whose widest factors have this many bytes."""

    def fitted(self, cache_bytes: int, item_bytes: int) -> Machine:
        """With so few lanes that a product's packed second factor takes at most half of a cache.

        Its depth stays, since that decides how a sum is rounded.
        """
        tile = self.product
        lanes = cache_bytes // 2 // (item_bytes * tile.depth) // _STEP * _STEP
        return replace(self, product=tile._replace(lanes=min(tile.lanes, max(_STEP, lanes))))

"""A GPU, with the sizes of an H100."""

from dataclasses import replace
from typing import NamedTuple

from .base import Machine, ProductTile, Recurrences


class Card(NamedTuple):
    processors: int
    programs_per_processor: int
    """How many run at once, where each needs buffers of its own."""
    warps: int
    """The most in a program. With more, each thread would have fewer registers."""
    stages: int
    """The most iterations of a loop whose loads are in flight."""
    shared_bytes: int
    """What a program's factors may take. The rest is for reductions and changes of layout."""
    least_shared_bytes: int
    """The same on a card with 64 kB. Where one stage is more than this, a kernel has just one."""
    least_room: int
    """For an extent of a buffer that only its kernel can compute."""


CARD = Card(
    processors=132,
    programs_per_processor=4,
    warps=8,
    stages=4,
    shared_bytes=208 * 1024,
    least_shared_bytes=48 * 1024,
    least_room=4096,
)

_EXACT = Machine(
    product=ProductTile(rows=128, lanes=64, depth=16),
    chained_product=ProductTile(rows=32, lanes=64, depth=16),
    crowded_product=ProductTile(rows=16, lanes=32, depth=16),
    recomputed=512,
    row=1024,
    rows=4,
    reread_rows=1,
    strip=128,
    square=32,
    share=64,
    tile_elements=2**13,
    panel=128,
    copies_panels=False,
    scan_parts=32,
    run=128,
    levels=2,
    launches_apart=True,
    streams_factors=True,
    carries_peaks=True,
    specializes=True,
    parts=1024,
    rounds_cotangents=True,
    is_padded=True,
    held_elements=2**14,
    recurrences=Recurrences(
        prefers_products=True,
        product_chunk=16,
        step_chunk=64,
        strip_bytes=256,
        shares_strips=True,
        has_tensor_cores=True,
    ),
)
"""Products that no tensor core does keep their factors in registers, so their depth is small."""

_TENSOR_CORES = replace(
    _EXACT,
    product=ProductTile(rows=128, lanes=256, depth=64),
    chained_product=ProductTile(rows=64, lanes=128, depth=64),
    crowded_product=ProductTile(rows=32, lanes=128, depth=32),
    recomputed=128,
    whole_depth=256,
    # Such factors have 11 bits at most, and each level takes as many registers as the sums.
    run=256,
    levels=1,
    tile_elements=2**15,
)
_DOUBLES = replace(
    _EXACT,
    product=ProductTile(rows=64, lanes=64, depth=16),
    chained_product=ProductTile(rows=32, lanes=32, depth=16),
    crowded_product=ProductTile(rows=16, lanes=16, depth=16),
    recomputed=64,
)

GPU = replace(_EXACT, by_factor_bytes={2: _TENSOR_CORES, 8: _DOUBLES})

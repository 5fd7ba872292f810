"""Tile sizes for the targets that run on the host."""

from dataclasses import replace

from .base import Machine, ProductTile, Recurrences

SHORT_EDGES = ProductTile(rows=24, lanes=128, depth=32)
"""Fewer rows, columns or terms than these leave a micro-kernel idle, so it takes axes together."""
SHORT_WINDOWS = SHORT_EDGES._replace(rows=257)
"""The same where the rows are sliding windows, which cost nothing to take together."""

_FLOATS = Machine(
    product=ProductTile(rows=1024, lanes=256, depth=256),
    chained_product=ProductTile(rows=96, lanes=64, depth=96),
    recomputed=512,
    row=1024,
    rows=8,
    reread_rows=1,
    strip=256,
    square=64,
    share=64,
    tile_elements=2**18,
    across=ProductTile(rows=8, lanes=4096, depth=96),
    along=ProductTile(rows=8, lanes=32, depth=4096),
    short=SHORT_EDGES,
    short_windows=SHORT_WINDOWS,
    grouped=ProductTile(rows=1024, lanes=320, depth=384),
    quadratic_chunk=32,
    whole_depth=256,
    held_rows=256,
    keeps_depth=True,
    splits_by_levels=True,
    specializes=True,
    decodes=True,
    multiplies_bytes=True,
    prints_gathers=True,
    stores_padding=True,
    widest=2048,
    shares=16,
    recurrences=Recurrences(False, product_chunk=16, step_chunk=128, strip_bytes=256),
    has_doubles=True,
)

# Exact sums may be as deep as the caches allow.
_BYTES = replace(_FLOATS, product=ProductTile(rows=256, lanes=512, depth=1024), short=None)
CPU = replace(_FLOATS, by_factor_bytes={1: _BYTES})

NUMPY = Machine(
    # BLAS may add all of a tile's depth in a row, and so round as often.
    product=ProductTile(rows=512, lanes=512, depth=256),
    chained_product=ProductTile(rows=512, lanes=512, depth=256),
    recomputed=512,
    row=4096,
    rows=64,
    reread_rows=64,
    strip=1024,
    square=256,
    share=256,
    tile_elements=2**18,
    shares=1,
    recurrences=Recurrences(True, product_chunk=64, step_chunk=256),
    has_doubles=True,
)
"""Larger tiles, since each op on one is a call from Python."""

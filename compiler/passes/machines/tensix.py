"""Tile sizes for a Tenstorrent core, whose hardware tiles are 32 by 32."""

from .base import Machine, ProductTile

TENSIX = Machine(
    # Four hardware tiles, which stay in DST while the depth streams past.
    product=ProductTile(rows=64, lanes=64, depth=128),
    chained_product=ProductTile(rows=64, lanes=32, depth=64),
    recomputed=128,
    row=128,
    rows=32,
    reread_rows=32,
    # Also the width of one query's attention, whose scores each further tile would compute again.
    strip=128,
    square=32,
    share=32,
    tile_elements=2**13,
    run=256,
    levels=1,
    scans_in_levels=False,
    few_terms=0,
    wraps=False,
    masks_loads=False,
    stores_integers=False,
)

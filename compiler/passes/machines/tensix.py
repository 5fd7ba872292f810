"""Tile sizes for a Tenstorrent core."""

from .cpu import CPU

TENSIX = CPU

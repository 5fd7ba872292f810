"""Tile sizes for a GPU."""

from .cpu import CPU

GPU = CPU

"""The traits that xDSL lacks."""

from xdsl.traits import RecursiveMemoryEffect


class ComputesInRegions(RecursiveMemoryEffect):
    """The op's regions are formulas of its results: they may read memory, and write none."""

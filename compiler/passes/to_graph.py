"""The passes that take every frontend's dialect to `graph`."""

from __future__ import annotations

from xdsl.passes import ModulePass

from .alias_analysis import AliasAnalysis
from .ein_to_graph import EinToGraph
from .intent_to_graph import IntentToGraph
from .lazy_to_graph import LazyToGraph
from .linalg_to_graph import LinalgToGraph
from .sparse_to_graph import SparseToGraph


def to_graph(target: str = "c") -> tuple[ModulePass, ...]:
    return (
        LinalgToGraph(),
        EinToGraph(),
        IntentToGraph(),
        SparseToGraph(target),
        AliasAnalysis(annotate=True),
        LazyToGraph(),
    )

"""The reference evaluator as a target, for the frontends that build their programs at each call."""

from dataclasses import dataclass

from kopt.compiling.lowering import sole_function
from kopt.dialects.text import parse_module, print_module
from kopt.passes.gradient import LazyGradient
from kopt.passes.to_graph import to_graph
from kopt.reference.evaluator import Evaluator
from kopt.targets import Target
from kopt.targets.interface import Source


def chunk_for(sizes):
    """The evaluator loops over a scan's chunks in Python, so they are few however long it is."""
    return max(7, max(sizes, default=0) // 8)


@dataclass(frozen=True)
class Evaluated(Target):
    name = "numpy"  # Whose tile sizes `sparse-to-graph` takes.

    def passes(self, chunk, form):
        return (*to_graph(self.name), LazyGradient())

    def emit(self, function):
        return Source(print_module(function), 0)

    def load(self, source, interface, cache):
        body = sole_function(parse_module(source.text, "<evaluated>")).body

        def launch(threads, sizes, inputs, out):
            named = dict(zip(interface.symbols, sizes, strict=True))
            Evaluator(named, chunk_for(sizes)).region(body, *inputs)

        return launch

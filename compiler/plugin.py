"""kopt's dialects and passes for `xdsl-opt`, which finds them through an entry point."""

from xdsl.universe import Universe

from .dialects.text import DIALECTS
from .passes.pipelines import PASSES
from .passes.upstream import UPSTREAM_PASSES

UNIVERSE = Universe(
    all_dialects={each.name: lambda each=each: each for each in DIALECTS},
    all_passes={
        name: lambda each=each: each for name, each in PASSES.items() if each not in UPSTREAM_PASSES
    },
)

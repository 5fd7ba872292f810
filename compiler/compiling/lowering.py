"""From IR to an artifact."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ..dialects.function import functions, set_unit_stride_axes
from ..dialects.locations import locate
from ..errors import Error
from ..passes.guards import Call, Formula, asked
from ..passes.pipelines import run_passes
from ..passes.schedule.overrides import set_tile_sizes
from ..passes.sizes import set_typical_call
from ..runtime.variants import Artifact
from ..targets.describe import interface_of
from .options import Options

_OWN_DIALECTS = {"tt": "tenstorrent"}
"""Those that only one target reads."""


def sole_function(module: ModuleOp) -> FuncOp:
    found = list(functions(module))
    if len(found) != 1:
        where = locate(found[1] if found else module)
        raise Error(f"a program is one function, but this module has {len(found)}", where)
    return found[0]


def annotate(
    module: ModuleOp, options: Options, unit_axes: Sequence[int | None] | None, call: Call | None
) -> None:
    """All that the passes learn of a call stands in the IR."""
    function = sole_function(module)
    if unit_axes is not None:
        set_unit_stride_axes(function, unit_axes)
    if call:
        set_typical_call(function, call)
    if options.tiles:
        set_tile_sizes(function, dict(options.tiles))


def to_tiles(module: ModuleOp, options: Options) -> None:
    target = options.target
    run_passes(module, options.first, options.observer)
    for op in module.walk():
        if (owner := _OWN_DIALECTS.get(op.dialect_name())) not in (None, target.name):
            raise Error(f"{op.name} is for the {owner} target, not for {target.name}", locate(op))
    run_passes(module, target.passes(options.chunk, options.form), options.observer)


def to_artifact(module: ModuleOp, options: Options, guards: dict[Formula, int]) -> Artifact:
    interface = interface_of(function := sole_function(module))
    run_passes(module, options.target.final_passes(), options.observer)
    return Artifact(interface, options.target.emit(function), list(guards.items()))


def lower(
    module: ModuleOp,
    options: Options,
    unit_axes: Sequence[int | None] | None = None,
    call: Call | None = None,
) -> Artifact:
    annotate(module, options, unit_axes, call)
    guards: dict[Formula, int] = {}
    earlier = asked.set(guards if call else None)
    try:
        to_tiles(module, options)
    finally:
        asked.reset(earlier)
    return to_artifact(module, options, guards)

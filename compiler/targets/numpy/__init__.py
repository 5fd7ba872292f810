"""The `numpy` target: standalone Python that loops over tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..base import Cache, Interface, Launch, Target
from .emitter import emit


def _load(source: str, interface: Interface, cache: Cache) -> Launch:
    module: dict[str, Any] = {}
    exec(compile(source, "<kopt numpy source>", "exec"), module)

    def launch(
        threads: int, sizes: Sequence[int], inputs: Sequence[np.ndarray], out: Sequence[np.ndarray]
    ) -> None:
        try:
            module["run"](*inputs, *([out] if out else []))
        except module.get("Fault", ()) as fault:
            site, index, extent = fault.args
            raise interface.sites[site - 1].error(index, extent) from None

    return launch


NUMPY = Target("numpy", (), emit, _load, is_threaded=False)

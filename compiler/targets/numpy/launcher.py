"""Run generated Python."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..base import Launch
from ..interface import Interface


def load(source: str, interface: Interface) -> Launch:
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
        except ValueError as error:
            # NumPy's word for a buffer whose size in bytes passes 2^63.
            raise MemoryError if "array is too big" in str(error) else error from None

    return launch

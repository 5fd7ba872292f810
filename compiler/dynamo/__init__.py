"""`torch.compile(model, backend="kopt")`."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path
from typing import Any

from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd.utils import make_boxed_func
from torch.fx import GraphModule
from tqdm import tqdm

from ..compiling.jobs import Job
from ..errors import Error
from ..explain import explain
from .aten import decompositions
from .saving import partition
from .stages import Stages

__all__ = ["backend"]

_PATIENCE = 2
"""The seconds after which a terminal is told that kopt is compiling."""
_pages: dict[Path, Iterator[int]] = {}


@contextmanager
def _showing_progress() -> Iterator[None]:
    is_done = threading.Event()
    shape = "kopt is compiling: {elapsed}"
    with tqdm(bar_format=shape, delay=_PATIENCE, disable=None, leave=False) as line:

        def tick() -> None:
            while not is_done.wait(1):
                line.update()

        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield
        finally:
            is_done.set()
            ticker.join()


@dataclass(frozen=True)
class _Options:
    strict: bool = False
    explain: str | os.PathLike[str] | None = None

    def build(self, jobs: Iterator[Job], finish: Callable[[], Any]) -> Any:
        with _showing_progress():
            for job in jobs if self.explain else ():
                path = Path(self.explain or "")
                number = next(_pages.setdefault(path, count()))
                explain(job).save(path.with_stem(f"{path.stem}-{number}") if number else path)
            return finish()

    def compile(self, module: GraphModule, _: Sequence[Any]) -> Any:
        stages = Stages(module)
        if lacking := ", ".join(stages.lacking):
            if self.strict:
                raise Error(f"kopt lacks {lacking}, and `strict` forbids torch to run them")
            warnings.warn(f"kopt lacks {lacking}, so torch runs them", stacklevel=2)
        return make_boxed_func(stages.joined(stages.regions(on_new=self.build)).forward)


def compiler_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of AOTAutograd."""
    names = [each.name for each in fields(_Options)]
    if unknown := [name for name in options if name not in names]:
        raise Error(f"kopt's options are {' and '.join(names)}, not {unknown[0]!r}")
    return {
        "fw_compiler": _Options(**options).compile,
        "decompositions": decompositions(),
        "partition_fn": partition,
        "keep_inference_input_mutations": True,
    }


def backend(
    module: GraphModule, inputs: Sequence[Any], options: Mapping[str, Any] | None = None, **_: Any
) -> Any:
    return aot_autograd(**compiler_options(options or {}))(module, inputs)

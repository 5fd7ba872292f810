"""What every compiled program offers, however its calls pass their arguments."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from ..dialects.text import print_module
from ..errors import Error
from .programs import Program, Shape
from .settings import thread_count
from .variant import Pipeline, Sizes, Variant

if TYPE_CHECKING:
    from .explanation import Explanation

REMEMBERED_SHAPES = 256


@dataclass(frozen=True)
class Plan:
    """What one call does."""

    kernels: int
    """How many kernels it has. One inside a loop counts once."""
    scratch_bytes: int
    """The memory that it needs besides inputs and outputs: temporaries, and each worker's tiles."""


@cache
def _physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@contextmanager
def enough_memory(outputs: Sequence[Shape], sizes: Sizes) -> Iterator[None]:
    try:
        if sizes.arena_bytes > _physical_memory():
            raise MemoryError
        yield
    except MemoryError:
        raise Error(
            f"out of memory for outputs of shapes {list(outputs)} "
            f"and {sizes.arena_bytes + sizes.local_bytes:,} bytes or more of temporaries"
        ) from None


class Kernel(ABC):
    """A compiled program, from `kopt.compile`. It takes inputs of any sizes and strides."""

    def __init__(self, program: Program, pipeline: Pipeline) -> None:
        self._program, self._pipeline = program, pipeline

    @property
    def target(self) -> str:
        return self._pipeline.target.name

    @cached_property
    def source(self) -> str:
        """Standalone source for the target, right for all sizes."""
        return Variant(self._program.module(), self._pipeline).source.text

    @property
    def mlir(self) -> str:
        """The program as IR, before any pass. `kopt.compile` takes it back."""
        return print_module(self._program.module())

    def plan(self, *inputs: Any) -> Plan:
        """Describe a call with these inputs, without building or running anything."""
        variant, sizes = self._choose(inputs)
        workers = variant.target.workers(thread_count())
        each = variant.source.worker_bytes + sizes.local_bytes
        return Plan(variant.interface.kernels, sizes.arena_bytes + workers * each)

    def explain(self, *inputs: Any) -> Explanation:
        """What the compiler does for a call with these inputs, or with none for any call."""
        from .explanation import explain

        return explain(self, inputs)

    def as_torch_op(self, name: str | None = None) -> Any:
        """Register `run` as the PyTorch operator "namespace::name". It has no backward."""
        from .torch_ops import register_torch_op

        return register_torch_op(name, self)

    @abstractmethod
    def run(self, *arguments: Any, out: Any = None) -> Any:
        """Compute the outputs: one array, or a tuple of several, of the inputs' kind.

        Arrays for the outputs may be given as `out`, or among the arguments.
        """

    def __call__(self, *arguments: Any, out: Any = None) -> Any:
        return self.run(*arguments, out=out)

    @abstractmethod
    def _choose(self, inputs: Sequence[Any]) -> tuple[Variant, Sizes]: ...

"""What the compiler made of a program, and why."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..compiling.jobs import Job
from ..runtime.cache import slow_work

if TYPE_CHECKING:
    from .explanation import Explanation


def explain(job: Job) -> Explanation:
    """An artifact has no IR, so this always misses the cache, and needs xDSL."""
    with slow_work:
        from .explanation import watch_lowering

        return watch_lowering(job)

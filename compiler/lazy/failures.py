"""What becomes of the waiting writes when a kernel or an allocation fails."""

from __future__ import annotations

from collections.abc import Iterable

from ..errors import Error
from ..frontends.lazy.jobs import Job
from ..frontends.lazy.storage import Storage, waiting


class RunError(Error):
    """An index was out of range, or memory ran out. No tensor is partly written."""


def abandon(failed: Job, later: Iterable[Job]) -> None:
    """Cancel the writes that need what failed, as eager code would never have made them."""
    valueless: set[Storage] = set()
    for job in (failed, *later):
        if job.storage in valueless:
            continue
        if job is failed or any(read.storage in valueless for read in job.reads):
            if job.overwrites:
                job.storage.cancel(job.version)
            else:  # It fails again if it is used, but not for being saved before another's write.
                valueless.add(job.storage)
                waiting.discard(job.storage)

"""`Kernel.explain`: what the compiler made of a program, and why."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from ..compiling.jobs import Job
from ..compiling.lowering import annotate, to_artifact, to_tiles
from ..dialects import tile
from ..errors import Error, counted
from ..runtime.settings import thread_count
from ..runtime.shapes import bound_sizes
from ..runtime.variants import Variant
from .counts import Count, Work, WorkCounter
from .observer import Recorder
from .page import page
from .report import Report, kernel_report, temporaries, work_facts


class Findings(NamedTuple):
    """For one function."""

    report: Report
    work: Work
    scratch_bytes: int | None


class Explanation:
    """From `Kernel.explain`. It prints as text, and a notebook shows its page.

    A count is None if it depends on sizes that were not given, or on data.
    """

    def __init__(self, parts: Sequence[Findings]) -> None:
        self._reports = [part.report for part in parts]
        work, scratch = sum((x.work for x in parts), Work()), [x.scratch_bytes for x in parts]
        self.kernels = sum(len(report.kernels) for report in self._reports)
        self.scratch_bytes = None if None in scratch else max(filter(None, scratch), default=0)
        self.flops = work.flops.number
        self.bytes_loaded, self.bytes_stored = work.loaded.number, work.stored.number
        self.bytes_sent = self.bytes_sent_backward = 0

    def add_messages(self, forward: Sequence[Any], backward: Sequence[Any]) -> None:
        """Those that this rank sends in a call on DTensors, and in its backward."""
        self.bytes_sent, self.bytes_sent_backward = (
            sum(x.sent for x in each) for each in (forward, backward)
        )
        facts = [
            (label, f"{pattern} of {', '.join(names)}: {sent:,} bytes in {counted(steps, 'step')}")
            for label, messages in (("forward", forward), ("backward", backward))
            for pattern, names, steps, sent in messages
        ]
        title = (
            f"messages: this rank sends {self.bytes_sent:,} bytes" if facts else "messages: none"
        )
        self._reports.insert(0, Report(title, facts, [], [], ""))

    @property
    def text(self) -> str:
        return "\n".join(report.text() for report in self._reports)

    @property
    def html(self) -> str:
        """One self-contained page, which adds the IR after each pass, its diff, and the source."""
        return page(self._reports)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page if the name ends in .html or .htm, or else the text."""
        is_page = Path(path).suffix.lower() in (".html", ".htm")
        try:
            Path(path).write_text(self.html if is_page else self.text, "utf-8", "backslashreplace")
        except OSError as error:
            raise Error(f"cannot write {os.fspath(path)}: {error.strerror}") from None

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_html_(self) -> str:
        """A frame keeps the page's style from the notebook's."""
        style = "width: 100%; height: 36rem; border: 0; resize: vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def _general_scratch(variant: Variant) -> str:
    interface = variant.interface
    tenants = [[Count.product([x.item_bytes, *x.shape]) for x in slot] for slot in interface.slots]
    parts = [f"{variant.source.worker_bytes:,} bytes of tiles for each worker"]
    for slot in tenants:
        sizes = list(dict.fromkeys(map(str, slot)))
        parts.append(f"max({', '.join(sizes)})" if len(sizes) > 1 else sizes[0])
    if interface.temporaries:
        parts.append(f"{counted(len(interface.temporaries), 'other buffer')}")
    return " + ".join(parts)


def watch_lowering(job: Job) -> Findings:
    module, call = job.module(), job.call
    annotate(module, job.options, job.unit_axes, call)
    options = replace(job.options, observer=(recorder := Recorder(module)))
    to_tiles(module, options)
    recorder.finish(module)
    variant = Variant(to_artifact(module, options, {}), options.target)
    sizes = bound_sizes((x.shape for x in variant.interface.inputs), call.shapes) if call else {}
    function, workers = recorder.planned, variant.target.workers(thread_count())
    scratch = variant.plan(call).scratch_bytes if call else None
    counter = WorkCounter(function, sizes, workers)
    kernels = [
        kernel_report(each, origin, counter.work(each), sizes)
        for each, origin in zip(tile.kernels(function), recorder.origins, strict=True)
    ]
    work = counter.work(function)
    arguments = ", ".join(
        f"%{value.name_hint or value.index}: {each.element}[{', '.join(map(str, each.shape))}]"
        for value, each in zip(function.args, variant.interface.inputs, strict=True)
    )
    memory = f"{scratch or 0:,} bytes, with {counted(workers, 'worker')}"
    facts = [
        ("takes", arguments or "nothing"),
        *([("sizes", ", ".join(f"{name} = {n}" for name, n in sizes.items()))] if sizes else []),
        *work_facts(work),
        ("scratch", memory if call else _general_scratch(variant)),
        *(("stores", line) for line in temporaries(function, counter)),
        *(("slower", line) for line in recorder.fallbacks),
    ]
    title = f"{function.sym_name.data} on {variant.target.name}: {counted(len(kernels), 'kernel')}"
    report = Report(title, facts, kernels, recorder.stages, variant.source.text)
    return Findings(report, work, scratch)

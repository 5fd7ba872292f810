"""An explanation's findings as plain data, in the words that both the text and the page use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from ..dialects import graph, tile
from ..dialects.function import return_op
from ..dialects.graph.attributes import bracketed
from ..passes.base import noted
from .counts import Work, WorkCounter
from .observer import Origin, Stage

Facts = list[tuple[str, str]]


class KernelReport(NamedTuple):
    ops: list[str]
    facts: Facts


class Report(NamedTuple):
    title: str
    facts: Facts
    kernels: list[KernelReport]
    stages: list[Stage]
    """The program as given, and then after each pass."""
    source: str

    def text(self) -> str:
        lines = [self.title, *_table(self.facts)]
        for number, kernel in enumerate(self.kernels):
            ops = [("" if at else "ops", line) for at, line in enumerate(kernel.ops)]
            lines += ["", f"kernel {number}", *_table(kernel.facts + ops)]
        return "\n".join(lines) + "\n"


def _table(facts: Facts) -> list[str]:
    return [f"  {label:<9}{value}" for label, value in facts]


def work_facts(work: Work) -> Facts:
    bound = "" if work.is_exact else "at most "
    return [
        ("flops", f"{bound}{work.flops}"),
        ("bytes", f"{bound}{work.loaded} loaded, {work.stored} stored"),
    ]


def temporaries(function: FuncOp, counter: WorkCounter) -> Iterator[str]:
    """Each buffer that is no result, with its size and its reason."""
    results = return_op(function).arguments
    for op in function.walk():
        if isinstance(op, graph.AllocOp) and op.buffer.type.shape and op.buffer not in results:
            shape, element = op.buffer.type.data
            each = " for each worker" * bool(tile.enclosing_kernel(op))
            name = f"%{op.buffer.name_hint}: " if op.buffer.name_hint else ""
            size = f"{counter.bytes_of(op.buffer)} bytes{each}"
            yield f"{name}{element}{bracketed(shape)}, {size}: {noted(op)}"


def _ranges(spans: Iterable[SSAValue], sizes: Mapping[str, int]) -> str:
    def spelled(span: SSAValue) -> str:
        extent, size, _ = tile.span_of(span)
        return f"{span.name_hint or 'i'} in {sizes.get(str(extent), extent)} by {size}"

    return ", ".join(dict.fromkeys(map(spelled, spans)))


def kernel_report(
    kernel: tile.KernelOp, origin: Origin, work: Work, sizes: Mapping[str, int]
) -> KernelReport:
    inner: list[SSAValue] = []
    for op in kernel.body.walk():
        if isinstance(op, tile.KernelOp | tile.SpanLoop):
            inner += op.grid if isinstance(op, tile.KernelOp) else [op.span]
    facts = [
        *(("boundary", reason) for reason in dict.fromkeys(origin.reasons)),
        ("grid", _ranges(kernel.grid, sizes) or "none: one worker"),
        ("loops", _ranges(inner, sizes) or "none"),
    ]
    return KernelReport(origin.ops, facts + work_facts(work))

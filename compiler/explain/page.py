"""A report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import unified_diff
from html import escape
from itertools import pairwise
from pathlib import Path

from .report import Facts, Report

_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


def _table(facts: Facts) -> str:
    rows = "".join(f"<dt>{escape(label)}</dt><dd>{escape(value)}</dd>" for label, value in facts)
    return f"<dl>{rows}</dl>"


def _code(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def _folded(summary: str, content: str, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{summary}</summary>{content}</details>"


def _passes(report: Report) -> Iterator[str]:
    yield _folded("<b>as given</b>", _code(report.stages[0].text))
    for before, after in pairwise(report.stages):
        name = f"<b>{escape(after.name)}</b>"
        lines = list(unified_diff(before.text.splitlines(), after.text.splitlines(), lineterm=""))[
            2:
        ]
        if not lines:
            yield f'<p class="idle">{name} no change</p>'
            continue
        added, removed = (sum(line[0] == sign for line in lines) for sign in "+-")
        tally = f'<span class="added">+{added}</span> <span class="removed">-{removed}</span>'
        diff = "".join(
            f'<span class="{_LINE_KINDS.get(line[0], "same")}">{escape(line)}\n</span>'
            for line in lines
        )
        views = _folded("diff", f'<pre class="diff">{diff}</pre>', is_open=True)
        yield _folded(f"{name} {tally}", views + _folded("whole IR", _code(after.text)))


def _body(report: Report) -> list[str]:
    kernels = (
        f"<section><h3>kernel {number}</h3>{_table(kernel.facts)}"
        + (_code("\n".join(kernel.ops)) if kernel.ops else "")
        + "</section>"
        for number, kernel in enumerate(report.kernels)
    )
    lines = report.source.count("\n")
    heading = f"<h1>{escape(report.title)}</h1>{_table(report.facts)}"
    if not report.stages:
        return [heading]
    return [
        heading,
        "<h2>Kernels</h2>",
        *kernels,
        "<h2>Passes</h2>",
        *_passes(report),
        "<h2>Source</h2>",
        _folded(f"<b>{lines} lines</b>", _code(report.source)),
    ]


def page(reports: Sequence[Report]) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(reports[0].title)}</title><style>{style}</style></head><body>",
        *(part for report in reports for part in _body(report)),
        "</body></html>\n",
    ]
    return "\n".join(parts)

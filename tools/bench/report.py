"""The benchmark's results as a table and a plot, and their place in the manual."""

from __future__ import annotations

from math import floor
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from .page import replace_part

PEERS = ("numpy", "torch", "torch.compile", "keops")
Results = dict[str, Any]
_COLOURS = {"f32": "#1f5fa8", "bf16": "#d9822b", "f16": "#3c8d5a"}


def _ratio(value: float) -> str:
    """Never rounded up."""
    return f"{floor(100 * value) / 100:.2f}x"


def _cells(row: dict[str, Any]) -> list[str]:
    times, first = row["seconds"], row["first_call_seconds"].values()
    notes = (
        [f"{_ratio(times['baseline'] / times['kopt'])} {row['baseline']}"]
        if row["baseline"]
        else []
    )
    notes += [f"first call {' against '.join(f'{seconds:.1f} s' for seconds in first)}"] * bool(
        first
    )
    if memory := row["bytes_beyond_results"]:
        least = min(memory[peer] for peer in PEERS if peer in memory)
        notes.append(f"{memory['kopt'] / 1e6:.0f} MB of temporaries against {least / 1e6:.0f}")
    return [
        row["name"],
        *(f"{times[name] * 1e3:.3g}" if name in times else "" for name in ("kopt", *PEERS)),
        _ratio(row["speedup"]),
        "" if row["is_overhead"] else f"{floor(100 * row['share_of_roofline'])}%",
        "; ".join(notes),
    ]


def table(results: Results) -> str:
    """Markdown that also reads well in a terminal."""
    header = [
        "Row",
        "kopt ms",
        "NumPy",
        "torch",
        "compiled",
        "KeOps",
        "Speed-up",
        "Of roofline",
        "Also",
    ]
    lines = [header, *map(_cells, results["rows"])]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (n - 1) + ":" for n in widths[1:-1]), "---"])
    body = "\n".join(
        f"| {' | '.join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), note])} |"
        for name, *cells, note in lines
    )
    worst = min(results["rows"], key=lambda row: row["speedup"])
    summary = "\n\n"
    if dense := [row["speedup"] for row in results["rows"] if row["is_in_mean"]]:
        mean = _ratio(geometric_mean(dense))
        summary += f"The geometric mean of the {len(dense)} dense f32 rows is **{mean}**.\n"
    summary += f"The worst row of all is {worst['name']}, at {_ratio(worst['speedup'])}."
    setup = (
        "{processor}, {threads} threads; NumPy {numpy}, torch {torch}.\n"
        "Limits beside the rows: {} GFLOP/s in f32, {} in bf16, and {} GB/s from memory."
    )
    limits = zip(*(row["limits"] for row in results["rows"]), strict=True)
    ranges = [f"{min(rates) / 1e9:.0f} to {max(rates) / 1e9:.0f}" for rates in limits]
    return f"{setup.format(*ranges, **results)}\n\n{body}{summary}\n"


def plot(results: Results, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = [row for row in results["rows"] if not row["is_overhead"]]
    names = list(dict.fromkeys(row["what"] for row in rows))
    figure = Figure((9, 1.2 + 0.22 * len(names)), layout="constrained")
    ratio, share = figure.subplots(1, 2, sharey=True)
    for dtype, colour in _COLOURS.items():
        own = [row for row in rows if row["dtype"] == dtype]
        places = [names.index(row["what"]) for row in own]
        ratio.plot([row["speedup"] for row in own], places, "o", color=colour, label=dtype)
        share.plot([100 * row["share_of_roofline"] for row in own], places, "o", color=colour)
    ratio.set(xscale="log", xlabel="Speed-up over the fastest peer", ylim=(len(names) - 0.5, -0.5))
    ratio.set_yticks(range(len(names)), names)
    ratio.set_xticks(ticks := [0.5, 1, 2, 4, 8], [f"{tick}x" for tick in ticks])
    ratio.minorticks_off()
    share.set(xlabel="Share of the roofline, %", xlim=(0, None))
    for axes, mark in ((ratio, 1), (share, 100)):
        axes.axvline(mark, color="black", linewidth=0.8)
        axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(_COLOURS), frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "kopt"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def write_manual(results: Results, page: Path) -> None:
    """Replace the marked part of a page, and the plot beside it."""
    plot(results, page.with_suffix(".svg"))
    part = (
        f"![Each row's speed-up and its share of the roofline]({page.stem}.svg)\n\n{table(results)}"
    )
    replace_part(page, "results", part)

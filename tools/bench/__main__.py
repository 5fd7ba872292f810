"""`python -m kopt.tools.bench`."""

from __future__ import annotations

import argparse
import json
import os
import platform
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from kopt.runtime.settings import thread_count

from .measure import WORKLOADS, best_of_turn, check, contestant, first_call_seconds, peak_flops
from .workload import Workload

PEERS = ("numpy", "torch", "torch.compile")
_SLOW_BLAS_SETTINGS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m kopt.tools.bench", description="Time kopt beside NumPy, torch and torch.compile."
    )
    parser.add_argument("-k", default="", metavar="WORD", help="only rows whose name holds this")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each contestant")
    parser.add_argument("--no-first-call", action="store_true", help="skip the compile times")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args()
    options.workloads = [workload for workload in WORKLOADS if options.k in workload.name]
    if not options.workloads or options.rounds < 1:
        parser.error(f"nothing to run; the rows are: {', '.join(w.name for w in WORKLOADS)}")
    return options


def _measure(workload: Workload, options: argparse.Namespace, progress: tqdm) -> dict[str, Any]:
    progress.set_description(workload.name)
    arrays = workload.inputs()
    torch.compiler.reset()
    contestants = {name: contestant(workload, name, arrays) for name in ("kopt", *PEERS)}
    check(workload, contestants)
    if workload.baseline:
        contestants["baseline"] = [partial(workload.baseline[1], *arrays)]
    contestants = {name: ways for name, ways in contestants.items() if ways}
    seconds, peak = dict.fromkeys(contestants, float("inf")), 0.0
    for _ in range(options.rounds):
        for name, ways in contestants.items():
            seconds[name] = min(seconds[name], *map(best_of_turn, ways))
        peak = max(peak, peak_flops(thread_count()))
        progress.update()
    compiled = () if options.no_first_call or not workload.compiled else ("kopt", "torch.compile")
    first_calls = {name: first_call_seconds(workload, name) for name in compiled}
    progress.update()
    return {
        "name": workload.name,
        "seconds": seconds,
        "speedup": min(seconds[peer] for peer in PEERS if peer in seconds) / seconds["kopt"],
        "baseline": workload.baseline and workload.baseline[0],
        "peak_flops": peak,
        "share_of_peak": workload.flops and workload.flops / seconds["kopt"] / peak,
        "first_call_seconds": first_calls,
    }


def _table(rows: list[dict[str, Any]]) -> str:
    names = ("kopt", *PEERS)
    lines = [
        ["", *(f"{name} ms" for name in names), "vs fastest", "of peak", "first call s", "also"]
    ]
    for row in rows:
        times = row["seconds"]
        share, first = row["share_of_peak"], row["first_call_seconds"].values()
        lines.append(
            [
                row["name"],
                *(f"{times[name] * 1e3:.2f}" if name in times else "" for name in names),
                f"{row['speedup']:.2f}x",
                f"{share:.0%}" if share else "",
                " vs ".join(f"{seconds:.1f}" for seconds in first),
                f"{times['baseline'] / times['kopt']:.2f}x {row['baseline']}"
                if row["baseline"]
                else "",
            ]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in lines
    )


def main() -> None:
    if any(name in os.environ for name in _SLOW_BLAS_SETTINGS):
        # OpenBLAS has read them already, so only a new process is fair to NumPy.
        clean = {name: text for name, text in os.environ.items() if name not in _SLOW_BLAS_SETTINGS}
        os.execve(sys.executable, sys.orig_argv, clean)
    options, threads = _parse_arguments(), thread_count()
    torch.set_num_threads(threads)
    steps = len(options.workloads) * (options.rounds + 1)
    with threadpool_limits(threads), tqdm(total=steps, leave=False, disable=None) as progress:
        rows = [_measure(workload, options, progress) for workload in options.workloads]
    setup = {
        "machine": platform.machine(),
        "threads": threads,
        "numpy": np.__version__,
        "torch": torch.__version__,
        "peak_gflops": round(max(row["peak_flops"] for row in rows) / 1e9),
    }
    print(", ".join(f"{name} {value}" for name, value in setup.items()))
    print(_table(rows))
    if options.json:
        options.json.parent.mkdir(parents=True, exist_ok=True)
        options.json.write_text(json.dumps({**setup, "rows": rows}, indent=2) + "\n")


if __name__ == "__main__":
    main()

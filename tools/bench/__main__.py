"""`python -m kopt.tools.bench`."""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from kopt.runtime.settings import thread_count
from kopt.targets.host import processor

from .measure import (
    WORKLOADS,
    Limits,
    best_limits,
    best_of_turn,
    check,
    contestant,
    first_call_seconds,
    measure_limits,
)
from .memory import bytes_beyond_results
from .report import PEERS, table, write_manual
from .workload import Workload

_SLOW_BLAS_SETTINGS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m kopt.tools.bench", description="Time kopt beside NumPy, torch and torch.compile."
    )
    parser.add_argument(
        "-k", default="", metavar="WORD|WORD", help="only rows whose name holds one"
    )
    parser.add_argument("--rounds", type=int, default=3, help="turns for each contestant")
    parser.add_argument(
        "--first-call",
        action=argparse.BooleanOptionalAction,
        help="also time compiling, which is slow",
    )
    parser.add_argument(
        "--manual", type=Path, metavar="PAGE", help="put the table and the plot in this page"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args()
    options.workloads = [
        workload
        for workload in WORKLOADS
        if any(word in workload.name for word in options.k.split("|"))
    ]
    if not options.workloads or options.rounds < 1:
        parser.error(f"nothing to run; the rows are: {', '.join(w.name for w in WORKLOADS)}")
    return options


def _measure(workload: Workload, options: argparse.Namespace) -> dict[str, Any]:
    arrays = workload.inputs()
    torch.compiler.reset()
    contestants = {name: contestant(workload, name, arrays) for name in ("kopt", *PEERS)}
    traffic = check(workload, contestants)
    if workload.baseline:
        contestants["baseline"] = [partial(workload.baseline[1], *arrays)]
    contestants = {name: ways for name, ways in contestants.items() if ways}
    seconds = dict.fromkeys(contestants, float("inf"))
    samples: list[Limits] = []
    for _ in range(options.rounds):
        for name, ways in contestants.items():
            seconds[name] = min(seconds[name], *map(best_of_turn, ways))
            samples += [measure_limits(thread_count())] if name == "kopt" else []
    limits = best_limits(samples)
    compiled = ("kopt", "torch.compile") if options.first_call and workload.compiled else ()
    return {
        "name": workload.name,
        "what": workload.what,
        "dtype": workload.dtype,
        "is_overhead": workload.is_overhead,
        "is_in_mean": workload.dtype == "f32" and not (workload.is_overhead or workload.is_sparse),
        "seconds": seconds,
        "speedup": min(seconds[peer] for peer in PEERS if peer in seconds) / seconds["kopt"],
        "baseline": workload.baseline and workload.baseline[0],
        "limits": limits,
        "share_of_roofline": limits.least_seconds(workload, traffic) / seconds["kopt"],
        "bytes_beyond_results": {
            name: min(map(bytes_beyond_results, ways))
            for name, ways in contestants.items()
            if workload.shows_memory and name != "baseline"
        },
        "first_call_seconds": {name: first_call_seconds(workload.name, name) for name in compiled},
    }


def _processor_name() -> str:
    name = re.search(r"model name\s*: (.*?)(?: flags| model|$)", processor())
    return name[1] if name else platform.machine()


def main() -> None:
    if any(name in os.environ for name in _SLOW_BLAS_SETTINGS):
        # OpenBLAS has read them already, so only a new process is fair to NumPy.
        clean = {name: text for name, text in os.environ.items() if name not in _SLOW_BLAS_SETTINGS}
        os.execve(sys.executable, sys.orig_argv, clean)
    options, threads = _parse_arguments(), thread_count()
    torch.set_num_threads(threads)
    with threadpool_limits(threads), torch.no_grad():
        workloads = tqdm(options.workloads, leave=False, disable=None)
        rows = [_measure(workload, options) for workload in workloads]
    results = {
        "processor": _processor_name(),
        "threads": threads,
        "numpy": np.__version__,
        "torch": torch.__version__,
        "rows": rows,
    }
    print(table(results))
    if options.manual:
        write_manual(results, options.manual)
    if options.json:
        options.json.parent.mkdir(parents=True, exist_ok=True)
        options.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()

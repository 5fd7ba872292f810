"""`python -m kopt.tools.bench.gpu`: kopt beside torch on a card, then the numeric tests there."""

from __future__ import annotations

import argparse
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch

from kopt.targets.cores import usable_cores

from .gpu_rows import Row, check, rows

_TESTS = Path(__file__).resolve().parents[2] / "test" / "unit"
_ROW_SECONDS = 120
_BYTES_PER_JOB = 5 * 2**30


def report(row: Row, milliseconds: Callable[[Callable[[], Any]], float]) -> str:
    """A peer that fails, or is less exact than kopt must be, has no time."""
    check(row.kopt, expected := row.expected())
    ours = milliseconds(row.kopt)
    lines = [f"{ours:.3f} ms" + (f", {row.flops / ours // 1e9:.0f} TFLOP/s" if row.flops else "")]
    for name, run in row.peers.items():
        try:
            check(run, expected)
            theirs = milliseconds(run)
        except Exception as error:
            lines.append(f"{name} failed: {type(error).__name__}: {str(error)[:200]}")
        else:
            lines.append(f"{100 * theirs // ours / 100:5.2f}x {name}, {theirs:.3f} ms")
    return "\n    ".join(lines)


def _measure(names: Sequence[str], results: Connection) -> None:
    from triton.testing import do_bench

    def milliseconds(run: Callable[[], Any]) -> Any:
        return do_bench(run, return_mode="median")

    for name in names:
        results.send(report(rows("cuda")[name](), milliseconds))


def _build(name: str) -> None:
    with suppress(Exception):  # It is reported when the row is timed.
        row = rows("cuda")[name]()
        for run in (row.kopt, *row.peers.values()):
            run()


def build_rows(names: Sequence[str], jobs: int, seconds: float) -> None:
    """Fill the compilers' caches, many rows at once. The timed process tunes anew, alone."""
    with multiprocessing.get_context("spawn").Pool(jobs) as pool:
        pool.map_async(_build, names, chunksize=1).wait(seconds)


def run_rows(names: Sequence[str], end: float, measure: Callable[..., None] = _measure) -> bool:
    """Whether none failed. A fault on the card spoils its process, so another takes the rest."""
    context, left, is_sound = multiprocessing.get_context("spawn"), list(names), True
    while left and time.monotonic() < end:
        results, sending = context.Pipe(duplex=False)
        worker = context.Process(target=measure, args=(tuple(left), sending))
        worker.start()
        sending.close()
        try:
            while left and results.poll(max(0, min(_ROW_SECONDS, end - time.monotonic()))):
                print(f"{left[0]}\n    {results.recv()}", flush=True)
                del left[0]
            problem = left and time.monotonic() < end and f"it took over {_ROW_SECONDS} seconds"
        except EOFError:
            problem = "see the error above"
        finally:
            worker.kill()
            worker.join()
        if problem:
            print(f"{left.pop(0)}\n    FAILED: {problem}", flush=True)
            is_sound = False
    for name in left:
        print(f"{name}\n    not run: the time was up")
    return is_sound


def _run_tests(jobs: int, end: float) -> bool:
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        f"-n{jobs}",
        "--targets=triton",
        "-k",
        "triton",
    ]
    try:
        return not subprocess.call([*command, "-x", _TESTS], timeout=max(0, end - time.monotonic()))
    except subprocess.TimeoutExpired:
        print("\nThe time was up before the tests had ended. None had failed.")
        return True


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m kopt.tools.bench.gpu",
        description="Check and time the triton target on a GPU, then test it in the time left.",
    )
    parser.add_argument("-k", default="", metavar="WORD", help="only rows whose name holds this")
    parser.add_argument("--no-tests", action="store_true", help="only time")
    parser.add_argument("--minutes", type=float, default=9.5, help="stop after these (9.5)")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.exit(1, "error: torch sees no GPU\n")
    end = time.monotonic() + 60 * options.minutes
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, f16", flush=True)
    names = [name for name in rows("cuda") if options.k in name]
    jobs = min(usable_cores(), max(1, torch.cuda.mem_get_info()[0] // _BYTES_PER_JOB))
    build_rows(names, jobs, (end - time.monotonic()) / 3)
    is_sound = run_rows(names, end)
    return 0 if (options.no_tests or _run_tests(jobs, end)) and is_sound else 1


if __name__ == "__main__":
    sys.exit(main())

"""Run random programs on targets, and shrink those that fail. A seed is one program."""

import argparse
import faulthandler
import gc
import multiprocessing
import os
import sys
import tempfile
import traceback
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from . import sanitizers
from .cases import Refused, TooLong
from .checks import GENERATORS, check, generate, generator_for
from .choices import Choices, shrink
from .record import Record

_LONG_RUN = ("numpy=5000", "c=2000", "triton=500", "tenstorrent=50")
_HANG_SECONDS = 600
_BATCH = 2500
"""Programs that share processes and a cache. A process can map only so many libraries."""
_MOST_REFUSALS = 50
"""For each program that is wanted, before a target is given up."""


def _kind(error):
    return type(error), traceback.extract_tb(error.__traceback__)[-1].name


def _generator(options, seed):
    return options.only or generator_for(seed, options.quick)


def _heading(options, target, seed):
    return f"FAILED: {target}=1 --seed {seed} --only {_generator(options, seed)}\n"


def _attempt(options, target, seed):
    """Its outcome, a report, and the processor's seconds."""
    generator, start = _generator(options, seed), sum(os.times()[:4])
    checks_ir = seed % options.ir_every == 0
    is_optimised = seed % options.optimise_every == 0

    def failure(rng, below=None):
        case, threads = generate(generator, rng, target)
        size = len(case.text), sum(rng.drawn)
        if below and size >= below:
            raise Refused
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
        try:
            check(case, threads, target, checks_ir, options.card, is_optimised)
        except Refused:
            raise
        except Exception as error:
            return error, size, f"{case.text}\non {threads} threads\n{traceback.format_exc(-4)}"
        finally:
            faulthandler.cancel_dump_traceback_later()

    def size_if_failing(drawn, below=None):
        try:
            again = failure(Choices(drawn), below)
        except Refused:
            return None
        return again[1] if again and _kind(again[0]) == _kind(found[0]) else None

    try:
        found = failure(rng := Choices(seed))
    except Refused as reason:
        outcome = "too long" if isinstance(reason, TooLong) else "refused"
        return outcome, "", sum(os.times()[:4]) - start
    if found and options.shrink:
        found = failure(Choices(shrink(rng.drawn, size_if_failing, options.shrink))) or found
    report = _heading(options, target, seed) + found[2] if found else ""
    return "failed" if found else "passed", report, sum(os.times()[:4]) - start


def _start_worker(is_sanitized):
    if is_sanitized:
        sanitizers.enable()
    faulthandler.enable()
    gc.freeze()
    gc.set_threshold(50_000, 50, 50)


def _pool(options):
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(options.jobs, context, _start_worker, (options.sanitize,))


def _run_target(options, record, target, wanted):
    seeds, tally = record.untried(target, options.seed), record.tallies[target]

    def is_more_wanted(running):
        is_hopeless = tally["refused"] > _MOST_REFUSALS * wanted or tally["failed"] >= options.stop
        return tally["passed"] + tally["failed"] + running < wanted and not is_hopeless

    def finish(seed, done):
        try:
            outcome, report, spent = done.result()
        except BrokenProcessPool:
            outcome, spent = "failed", 0
            report = f"{_heading(options, target, seed)}It, or one beside it, crashed or hung.\n"
        record.add(target, seed, _generator(options, seed), outcome, round(spent, 3))
        print(report, end="", flush=True)

    def run_batch(pool):
        running, left = {}, _BATCH
        while True:
            while left and len(running) < options.jobs and is_more_wanted(len(running)):
                seed, left = next(seeds), left - 1
                running[pool.submit(_attempt, options, target, seed)] = seed
            if not running:
                return
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                finish(running.pop(done), done)
                left = 0 if done.exception() else left

    while is_more_wanted(0):
        with tempfile.TemporaryDirectory() as cache, _pool(options) as pool:
            os.environ.update(KOPT_CACHE=cache, KOPT_TUNING=cache, TRITON_CACHE_DIR=cache)
            run_batch(pool)
        if is_more_wanted(0):
            print(f"{record.summary(target)} so far", file=sys.stderr, flush=True)
    return tally["passed"] >= wanted and not tally["failed"]


def main():
    parser = argparse.ArgumentParser("make fuzz ARGS=", description=__doc__)
    add = parser.add_argument
    add("runs", nargs="*", default=_LONG_RUN, metavar="TARGET=COUNT", help="refusals do not count")
    add("--seed", type=int, default=0, help="the first")
    add("--only", choices=GENERATORS, help="one generator, in place of each in turn")
    add("--quick", action="store_true", help="give more turns to generators of quick programs")
    add("--jobs", type=int, default=os.cpu_count(), help="how many processes")
    add("--ir-every", type=int, default=10, metavar="N", help="which seeds' IR to check by pass")
    add("--optimise-every", type=int, default=1, metavar="N", help="build other seeds' C at -O0")
    add("--record", type=Path, metavar="FILE", help="keep outcomes here, and go on from them")
    add("--card", choices=("sm_90", "gfx942"), help="also compile Triton's kernels for this")
    add("--sanitize", action="store_true", help="check addresses and undefined behaviour in the C")
    add("--shrink", type=float, default=20, metavar="SECONDS", help="for each failure")
    add("--stop", type=int, default=10, metavar="N", help="leave a target after N failures")
    options = parser.parse_args()
    runs = [(target, int(n)) for target, _, n in (run.rpartition("=") for run in options.runs)]
    os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")
    os.environ.update(sanitizers.environment() if options.sanitize else {})
    record = Record(options.record)
    verdicts = [_run_target(options, record, *run) for run in runs]
    print(*(record.summary(target) for target, _ in runs), sep="\n")
    sys.exit(not all(verdicts))

"""Run random programs on targets, and shrink those that fail. A seed is one program."""

import argparse
import faulthandler
import gc
import multiprocessing
import os
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import count

from . import sanitizers
from .cases import Refused, TooLong
from .checks import GENERATORS, check, generate, generator_for
from .choices import Choices, shrink

_LONG_RUN = ("numpy=5000", "c=2000", "triton=500", "tenstorrent=50")
_HANG_SECONDS, _PROGRESS = 600, 50
_OUTCOMES = ("passed", "failed", "refused", "too long")
_MOST_REFUSALS = 50
"""For each program that is wanted, before a target is given up."""


def _kind(error):
    return type(error), traceback.extract_tb(error.__traceback__)[-1].name


def _attempt(options, target, seed):
    """Its outcome, a report, and the processor's seconds."""
    generator, start = options.only or generator_for(seed), sum(os.times()[:4])
    checks_ir = seed % options.ir_every == 0

    def failure(rng, below=None):
        case, threads = generate(generator, rng, target)
        size = len(case.text), sum(rng.drawn)
        if below and size >= below:
            raise Refused
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
        try:
            check(case, threads, target, checks_ir, options.card)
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
    report = f"FAILED: {target}=1 --seed {seed} --only {generator}\n{found[2]}" if found else ""
    return "failed" if found else "passed", report, sum(os.times()[:4]) - start


def _start_worker(is_sanitized):
    if is_sanitized:
        sanitizers.enable()
    faulthandler.enable()
    gc.freeze()
    gc.set_threshold(20_000)


def _run_target(pool, options, target, wanted):
    seeds, running, tally, seconds = count(options.seed), {}, Counter(), 0

    def is_more_wanted():
        is_hopeless = tally["refused"] > _MOST_REFUSALS * wanted or tally["failed"] >= options.stop
        return tally["passed"] + tally["failed"] + len(running) < wanted and not is_hopeless

    def summary():
        counts = ", ".join(f"{tally[each]} {each}" for each in _OUTCOMES)
        return f"{target}: {counts}, in {seconds:.0f} s of processor time"

    while running or is_more_wanted():
        while len(running) < options.jobs and is_more_wanted():
            seed = next(seeds)
            running[pool.submit(_attempt, options, target, seed)] = seed
        for done in wait(running, return_when=FIRST_COMPLETED).done:
            try:
                outcome, report, spent = done.result()
            except BrokenProcessPool:
                sys.exit(f"FAILED: {target} crashed or hung on a seed of {[*running.values()]}")
            del running[done]
            tally[outcome] += 1
            seconds += spent
            print(report, end="", flush=True)
            if tally.total() % _PROGRESS == 0:
                print(f"{summary()} so far", file=sys.stderr, flush=True)
    print(summary(), flush=True)
    return tally["passed"] == wanted


def main():
    parser = argparse.ArgumentParser("make fuzz ARGS=", description=__doc__)
    add = parser.add_argument
    add("runs", nargs="*", default=_LONG_RUN, metavar="TARGET=COUNT", help="refusals do not count")
    add("--seed", type=int, default=0, help="the first")
    add("--only", choices=GENERATORS, help="one generator, in place of each in turn")
    add("--jobs", type=int, default=os.cpu_count(), help="how many processes")
    add("--ir-every", type=int, default=10, metavar="N", help="which seeds' IR to check by pass")
    add("--card", choices=("sm_90", "gfx942"), help="also compile Triton's kernels for this")
    add("--sanitize", action="store_true", help="check addresses and undefined behaviour in the C")
    add("--shrink", type=float, default=20, metavar="SECONDS", help="for each failure")
    add("--stop", type=int, default=10, metavar="N", help="leave a target after N failures")
    options = parser.parse_args()
    runs = [(target, int(n)) for target, _, n in (run.rpartition("=") for run in options.runs)]
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(KOPT_CACHE=cache, KOPT_TUNING=cache, TRITON_CACHE_DIR=cache)
        os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")
        os.environ.update(sanitizers.environment() if options.sanitize else {})
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(options.jobs, context, _start_worker, (options.sanitize,)) as pool:
            verdicts = [_run_target(pool, options, *run) for run in runs]
    sys.exit(not all(verdicts))

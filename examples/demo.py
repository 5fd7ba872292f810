"""Compile attention from einsum strings, check it against NumPy, time both and save the code."""

import inspect
import re
import sys
import time
from collections.abc import Callable
from math import floor
from pathlib import Path
from textwrap import indent

import numpy as np
import programs

import kopt

LENGTH, WIDTH = 4096, 64
TOLERANCE = 1e-4
FOLDER = Path("build/demo")
FORMULA = "\n".join(re.findall(r"(?m)^(?:softmax|attention) = .*", inspect.getsource(programs)))


def numpy_attention(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    scores = q @ k.T
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights @ v / weights.sum(axis=1, keepdims=True)


def best_seconds(run: Callable[[], object], calls: int = 10) -> float:
    time.sleep(0.25)  # The threads of whatever ran last spin for a while.
    best = float("inf")
    for _ in range(calls):
        start = time.perf_counter()
        run()
        best = min(best, time.perf_counter() - start)
    return best


def main() -> None:
    q, k, v = np.random.default_rng(0).standard_normal((3, LENGTH, WIDTH), np.float32)
    q *= WIDTH**-0.5
    kernel = kopt.compile(programs.attention)
    print("formula  softmax(q @ k.T) @ v, written as einsum strings:")
    print(indent(FORMULA, "  "))
    print(f"inputs   q, k and v of {LENGTH} x {WIDTH}, float32")

    plan = kernel.plan(q, k, v)
    print(
        f"plan     {plan.kernels} kernel with {plan.scratch_bytes / 2**20:.1f} MiB of scratch; "
        f"the scores alone would take {LENGTH**2 * q.itemsize / 2**20:.0f} MiB"
    )

    expected = numpy_attention(*(x.astype(np.float64) for x in (q, k, v)))
    error = np.abs(kernel(q, k, v) - expected).max() / np.abs(expected).max()
    if not error <= TOLERANCE:  # Also true of NaN.
        sys.exit(f"WRONG: off by {error:.1e} of the largest value, and {TOLERANCE} is allowed")
    print(f"check    within {error:.1e} of NumPy in float64, relative to the largest value")

    ours = best_seconds(lambda: kernel(q, k, v))
    theirs = best_seconds(lambda: numpy_attention(q, k, v))
    ratio = floor(10 * theirs / ours) / 10
    print(f"time     kopt {ours * 1e3:.1f} ms, NumPy {theirs * 1e3:.1f} ms: a speed-up of {ratio}x")

    FOLDER.mkdir(parents=True, exist_ok=True)
    source = FOLDER / ("attention.c" if kernel.target == "c" else "attention.py")
    source.write_text(kernel.source, encoding="utf-8")
    print(f"source   {source}, for the {kernel.target} target")
    kernel.explain(q, k, v).save(page := FOLDER / "attention.html")
    print(f"explain  {page}, with the IR after each pass")


if __name__ == "__main__":
    main()

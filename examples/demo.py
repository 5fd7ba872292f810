"""Compile attention from einsum strings, show the kernel, check it against NumPy and time both."""

import sys
import time
from collections.abc import Callable

import numpy as np
from programs import attention

import kopt

LENGTH, WIDTH = 4096, 64
TOLERANCE = 1e-4


def numpy_attention(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    scores = q @ k.T
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights @ v / weights.sum(axis=1, keepdims=True)


def kernel_functions(source: str) -> str:
    """The source without the support code before the kernels and the entry point after them."""
    start = source.rfind("\n", 0, source.index("kernel_0(")) + 1
    return source[start : source.index("\n\n", start)]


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
    kernel = kopt.compile(attention)
    print(f"Generated for the {kernel.target} target:\n\n{kernel_functions(kernel.source)}\n")
    print(f"program  {attention}")
    print(f"inputs   q, k and v of {LENGTH} x {WIDTH}, float32")

    plan = kernel.plan(q, k, v)
    print(
        f"plan     kernels: {plan.kernels}, scratch: {plan.scratch_bytes / 2**20:.1f} MiB "
        f"(the scores alone would take {LENGTH**2 * q.itemsize / 2**20:.0f} MiB)"
    )

    expected = numpy_attention(*(x.astype(np.float64) for x in (q, k, v)))
    error = np.abs(kernel(q, k, v) - expected).max() / np.abs(expected).max()
    if not error <= TOLERANCE:  # Also true of NaN.
        sys.exit(f"WRONG: off by {error:.1e} of the largest value, and {TOLERANCE} is allowed")
    print(f"check    within {error:.1e} of NumPy in float64, relative to the largest value")

    ours = best_seconds(lambda: kernel(q, k, v))
    theirs = best_seconds(lambda: numpy_attention(q, k, v))
    print(f"time     kopt {ours * 1e3:.1f} ms, NumPy {theirs * 1e3:.1f} ms ({theirs / ours:.1f}x)")


if __name__ == "__main__":
    main()

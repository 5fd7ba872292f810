"""What a generator gives, and how close a result must be."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import ml_dtypes
import numpy as np

_SAMPLES, _MARGIN = 4, 48
_LEAST_NOISE = 2.0**-30
"""Float64 cannot show the effect of its own rounding, so that is scaled down from this."""


class Refused(Exception):
    """The compiler declined a program in a way that its manual allows."""


class TooLong(Refused):
    """An interpreter would take minutes over the program, so it does not count."""


@dataclass
class Case:
    text: str
    """The program and its inputs, for a person."""
    run: Callable
    """The results on a target."""
    evaluate: Callable | None
    """The reference evaluator's."""
    in_numpy: Callable
    """NumPy's in float64, with a function to call on each value that a target would round."""
    slack: float = 0
    """A further error that the manual allows, such as a 16-bit rounding's inside the program."""


def random_options(rng, longest):
    """For `kopt.compile`. Short chunks of a long axis would only take time."""
    chunk = rng.choice((None, None, None, 1, 3, 4, 16, 50))
    form = rng.choice((None, None, "sequential", "parallel"))
    return {"chunk": chunk and max(chunk, longest // 8), "form": form}


def _largest(x):
    return np.abs(x[np.isfinite(x)]).max(initial=0)


def _epsilon(dtype):
    """Of the arithmetic that gives this type."""
    return 2.0 ** (-52 if dtype == np.float64 else -23)


class Expected:
    """NumPy's results, and how far rounding can move them.

    That is measured: the formula is run again with noise of one rounding on every value. So an
    ill-conditioned program gets the room that it needs, and no other gets more than a few digits.
    """

    def __init__(self, case):
        self._case, self._shaken = case, {}
        self.results = [np.asarray(x) for x in case.in_numpy(lambda x: x)]

    def _spread(self, number, dtype):
        """How far a result moves, for each unit of rounding."""
        noise, size = np.random.default_rng(0), max(_epsilon(dtype), _LEAST_NOISE)

        def shaken(x):
            is_exact = np.asarray(x).dtype.kind != "f"
            return x if is_exact else x * (1 + size * noise.uniform(-1, 1, np.shape(x)))

        if size not in self._shaken:
            self._shaken[size] = [self._case.in_numpy(shaken) for _ in range(_SAMPLES)]
        moves = (np.asarray(x[number] - self.results[number]) for x in self._shaken[size])
        return max(map(_largest, moves)) / size

    def _check_floats(self, what, actual, exact, spread):
        stored = ml_dtypes.finfo(actual.dtype)
        limit = float(stored.max)
        error = _MARGIN * _epsilon(actual.dtype) * spread + float(stored.tiny) + self._case.slack
        actual = actual.astype(np.float64)
        # A finite value may round to an infinity.
        actual = np.where(np.isfinite(exact), actual.clip(-limit, limit), actual)
        exact = np.where(np.isfinite(exact), exact.clip(-limit, limit), exact)
        np.testing.assert_allclose(actual, exact, float(stored.eps), error, err_msg=what)

    def check(self, who, results):
        assert len(results) == len(self.results), f"{who} gives {len(results)} results"
        for n, (actual, exact) in enumerate(zip(results, self.results, strict=True)):
            what = f"result {n} of {who}"
            assert actual.shape == exact.shape, f"{what} has the shape {actual.shape}"
            if exact.dtype.kind != "f":
                np.testing.assert_array_equal(actual, exact, what)
                continue
            with suppress(AssertionError):  # Most results need no more than the least room.
                self._check_floats(what, actual, exact, _largest(exact))
                continue
            spread = max(_largest(exact), self._spread(n, actual.dtype))
            self._check_floats(what, actual, exact, spread)

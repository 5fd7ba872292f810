"""A program is the list of random numbers that made it, so one shrinker serves all generators."""

import random
import time


class Choices(random.Random):
    """It keeps what it draws. Given a list in place of a seed, it draws that, and then zeros."""

    def __init__(self, source):
        super().__init__(0 if isinstance(source, list) else source)
        self.given, self.drawn = iter(source) if isinstance(source, list) else None, []

    def __new__(cls, source):
        return super().__new__(cls)  # Python 3.10 would hash the list.

    def random(self):
        self.drawn.append(next(self.given, 0.0) if self.given else super().random())
        return self.drawn[-1]

    def getrandbits(self, k):
        return int(self.random() * 2**k)


def _simpler(drawn, at, width):
    before, part, after = drawn[:at], drawn[at : at + width], drawn[at + width :]
    yield before + after
    if any(part):
        yield before + [0.0] * len(part) + after
        if width == 1 and part[0] > 0.1:
            yield [*before, part[0] / 2, *after]


def shrink(drawn, size_if_failing, seconds):
    """Generators put their simplest options first, so fewer and lower numbers make less program."""
    deadline, best, is_smaller = time.monotonic() + seconds, size_if_failing(drawn), True
    while is_smaller and best is not None:
        is_smaller = False
        for width in (64, 16, 4, 2, 1):
            for at in reversed(range(0, len(drawn), width)):
                for candidate in _simpler(drawn, at, width):
                    if time.monotonic() > deadline:
                        return drawn
                    size = size_if_failing(candidate, best)
                    if size is not None:
                        drawn, best, is_smaller = candidate, size, True
                        break
    return drawn

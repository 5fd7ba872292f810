"""The search for a faster schedule: double or halve one number at a time, while that helps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

from tqdm import tqdm

from ..compiling.jobs import Job
from ..errors import Error
from .store import Choice
from .survey import Survey
from .trials import Trial, Tuning, agrees, rescheduled

_CHUNKS = (128, 32, 512, 64, 256, 16, 1024, 4096, 16384)
_ROUNDS, _FINAL_ROUNDS, _FINAL_WINS = 3, 9, 8
_MARGIN = 1.03
_HOPELESS = 0.7
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s{postfix}"


class Search:
    def __init__(self, job: Job, default: Trial, tuning: Tuning) -> None:
        self._job, self._default, self._best, self._tuning = job, default, default, tuning
        self._tried = {default.choice}
        self._began = tuning.clock()
        self._expected = default.bench.results(default.variant)
        self._longest_attempt = self._reserve = 0.0
        self._gain, self._refused = 1.0, 0

    def run(self, sizes: Mapping[str, int], earlier: Sequence[Choice]) -> tuple[Trial, float]:
        """The winner, and its speedup. The first of the earlier winners is tried at any cost."""
        with tqdm(desc="kopt: tuning", total=self._tuning.seconds, bar_format=_BAR) as self._bar:
            before = self._elapsed()
            self._measure(self._default)
            self._reserve = 2 * _FINAL_ROUNDS * (self._elapsed() - before)
            for choice in earlier:
                if choice is earlier[0] or self._has_time():
                    self._attempt(choice)
            self._climb(sizes)
            self._confirm()
            self._show(self._tuning.seconds)
        return self._best, self._gain

    def _elapsed(self) -> float:
        return self._tuning.clock() - self._began

    def _has_time(self) -> bool:
        return self._elapsed() + self._longest_attempt + self._reserve < self._tuning.seconds

    def _show(self, seconds: float) -> None:
        refused = f", {self._refused} refused" * bool(self._refused)
        self._bar.n = min(seconds, self._tuning.seconds)
        self._bar.set_postfix_str(f"{len(self._tried)} schedules{refused}, {self._gain:.2f}x")

    def _measure(self, trial: Trial) -> float:
        return max(self._tuning.measure(trial, self._tuning.clock), 1e-9)

    def _speedups(self, new: Trial, old: Trial, rounds: int) -> list[float]:
        """They take turns to go first, so that a drift in the machine's speed favours neither."""
        speedups: list[float] = []
        while len(speedups) < rounds and max(speedups, default=1) > _HOPELESS:
            order = (old, new) if len(speedups) % 2 else (new, old)
            seconds = {trial.choice: self._measure(trial) for trial in order}
            speedups.append(seconds[old.choice] / seconds[new.choice])
        return speedups

    def _checked(self, choice: Choice) -> Trial | None:
        bench = self._default.bench
        try:
            variant = rescheduled(self._job, choice).variant()
            results = bench.results(variant)
        except (Error, MemoryError):
            return None
        return Trial(choice, variant, bench) if all(map(agrees, results, self._expected)) else None

    def _attempt(self, choice: Choice) -> bool:
        """Whether it is the best so far."""
        if choice in self._tried:
            return False
        self._tried.add(choice)
        before = self._elapsed()
        if not (trial := self._checked(choice)):
            self._refused += 1
        elif (speedup := median(self._speedups(trial, self._best, _ROUNDS))) > _MARGIN:
            self._best, self._gain = trial, self._gain * speedup
        self._longest_attempt = max(self._longest_attempt, self._elapsed() - before)
        self._show(self._elapsed())
        return self._best is trial

    def _climb(self, sizes: Mapping[str, int]) -> None:
        job, survey, before = self._job, Survey(), self._elapsed()
        replace(job, options=replace(job.options, observer=survey)).variant()
        self._longest_attempt = max(self._longest_attempt, self._elapsed() - before)
        for chunk in _CHUNKS if survey.has_scan and job.options.chunk is None else ():
            if self._has_time():
                self._attempt(self._best.choice._replace(chunk=chunk))
        earlier = None
        while earlier is not self._best:
            earlier = self._best
            for name, (size, extent) in survey.tiles.items():
                longest = sizes.get(extent) if isinstance(extent, str) else extent
                for grow in (True, False):
                    while self._has_time() and self._step(name, size, longest, grow):
                        pass

    def _step(self, name: str, default: int, extent: int | None, grow: bool) -> bool:
        size = dict(self._best.choice.tiles).get(name, default)
        new = 2 * size if grow else size // 2
        while extent and not grow and new >= extent:
            new //= 2
        if not new or (extent is not None and min(size, new) >= extent):
            return False
        choice = self._best.choice.with_tile(name, new)
        if new == default:
            choice = choice._replace(tiles=tuple(each for each in choice.tiles if each[0] != name))
        return self._attempt(choice)

    def _confirm(self) -> None:
        """The best of many noisy measurements flatters its schedule, so measure it afresh."""
        if self._best is not self._default:
            speedups = self._speedups(self._best, self._default, _FINAL_ROUNDS)
            self._gain = median(speedups)
            if sum(speedup > _MARGIN for speedup in speedups) < _FINAL_WINS:
                self._best, self._gain = self._default, 1.0

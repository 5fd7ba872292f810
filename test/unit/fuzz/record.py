"""The outcome of each seed on each target, kept in a file so that a search can go on later."""

import json
from collections import Counter, defaultdict
from itertools import count, groupby

OUTCOMES = ("passed", "failed", "refused", "too long")


class Record:
    def __init__(self, path=None):
        self._path, self._seeds, self.tallies = path, defaultdict(dict), defaultdict(Counter)
        lines = path.read_text().splitlines() if path and path.exists() else ()
        latest = {(target, seed): rest for target, seed, *rest in map(json.loads, lines)}
        for (target, seed), (generator, outcome, seconds) in latest.items():
            if outcome != "failed":  # That one is tried again.
                self._note(target, seed, generator, outcome, seconds)

    def _note(self, target, seed, generator, outcome, seconds):
        self._seeds[target][seed] = generator, seconds
        self.tallies[target][outcome] += 1

    def add(self, *entry):
        """Its target, seed, generator, outcome and processor seconds."""
        self._note(*entry)
        if self._path:
            with self._path.open("a") as file:
                print(json.dumps(entry), file=file)

    def untried(self, target, first):
        return (seed for seed in count(first) if seed not in self._seeds[target])

    def summary(self, target):
        seeds, tally = self._seeds[target], self.tallies[target]
        runs = groupby(enumerate(sorted(seeds)), lambda each: each[1] - each[0])
        ranges = ([seed for _, seed in run] for _, run in runs)
        counts = ", ".join(f"{tally[each]} {each}" for each in OUTCOMES)
        seconds = sum(spent for _, spent in seeds.values())
        listed = " ".join(f"{each[0]}-{each[-1]}" for each in ranges)
        return f"{target}: {counts}, in {seconds:.0f} s of processor time, on seeds {listed}"

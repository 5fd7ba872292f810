"""Show that the search finds faults: plant each in a copy of the compiler, and see it caught."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import kopt


class Fault(NamedTuple):
    path: str
    right: str
    wrong: str
    search: str = "numpy=2000"
    """Where to look, to save time."""

    def planted(self):
        text = (Path(kopt.__file__).parent / self.path).read_text()
        assert text.count(self.right) == 1, f"{self.path} must have {self.right!r} once"
        return text.replace(self.right, self.wrong)


FAULTS = {
    "a streamed sum is not rescaled": Fault(
        "passes/stream_reductions/rules.py",
        "times(self.terms, side(total), *factors)",
        "side(total)",
        "c=100 --only streams",
    ),
    "a mask is judged by a tile's first position": Fault(
        "passes/skip_tiles/bounds.py", "tile.LastOp(op.span)", "tile.FirstOp(op.span)"
    ),
    "a buffer is reused while it is live": Fault(
        "passes/plan_buffers.py", "last_use = max(", "last_use = min("
    ),
    "a shifted window is updated in place": Fault(
        "passes/alias_analysis/snapshots.py",
        " and user.memory is self.load.operands[0]",
        "",
        "c=200 --only windows",
    ),
    "a scan's summaries merge in the wrong order": Fault(
        "passes/chunk_scans/scans.py",
        "self.call(1, *earlier, *later)",
        "self.call(1, *later, *earlier)",
        "c=500 --only tensors",  # On `numpy` a scan has one part.
    ),
    "a slice counts a best that is only its own": Fault(
        "passes/stream_reductions/rules.py",
        "side(state), side(missed)",
        "side(state), side(state)",
        "c=200 --only streams",
    ),
    "coordinates are taken never to wrap": Fault(
        "passes/skip_tiles/bounds.py", " and self._may_wrap:", " and False:", "c=1000 --only pairs"
    ),
    "a part's sums start from what their buffer held": Fault(
        "passes/tile.py", "elif self.accumulates:", "elif False:", "c=200 --only pairs"
    ),
    "a pad is filled with what its producer gives there": Fault(
        "passes/fold_movement/sinking.py",
        "if first.padded and first not in self.open_outside:",
        "if False:",
        "numpy=300 --only movement",
    ),
    "a long sum has no levels": Fault(
        "passes/chunk_scans/folds.py",
        "if levels and rounds",
        "if False and rounds",
        "c=50 --only lengths",
    ),
    "a streamed weight has no bound": Fault(
        "passes/stream_reductions/rules.py",
        "arith.MinimumfOp(above, constant(1 / tiny, largest.type))",
        "constant(1, largest.type).owner",
        "numpy=200 --only scales",
    ),
}


def _first_failure(arguments, **settings):
    """The arguments that repeat it."""
    done = subprocess.run(
        [sys.executable, "-m", "fuzz", "--stop=1", "--shrink=0", *arguments],
        cwd=Path(__file__).parents[1],
        env={**os.environ, **settings},
        stdout=subprocess.PIPE,
        text=True,
    )
    found = re.search(r"(?m)^FAILED: (.*)", done.stdout)
    return found and found[1]


def caught_by(fault, arguments):
    """A program that fails with the fault, and not without it."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(Path(kopt.__file__).parent, Path(folder, "kopt"))
        (copy / fault.path).write_text(fault.planted())
        failure = _first_failure(arguments, PYTHONPATH=folder)
    if failure and _first_failure(failure.split()):
        sys.exit(f"{failure} also fails with no fault planted")
    return failure


def main():
    missed = 0
    for name, fault in FAULTS.items():
        failure = caught_by(fault, sys.argv[1:] or fault.search.split())
        print(f"{name}: {failure or 'MISSED'}", flush=True)
        missed += failure is None
    sys.exit(missed)


if __name__ == "__main__":
    main()

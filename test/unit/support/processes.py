"""Running a script in a new Python process, as a user's program would."""

import subprocess
import sys
import textwrap

_PRELUDE = """\
import os, sys
import numpy as np
import kopt
from kopt import Component as i
x = np.arange(600_000, dtype=np.float32).reshape(2000, 300) % 7
"""


def script(folder, text, name="script.py"):
    (folder / name).write_text(_PRELUDE + textwrap.dedent(text))
    return [sys.executable, str(folder / name)]


def run(command, **options):
    """What it prints."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()

"""`%each-command TEST` runs `kopt WORDS` for each line `COMMAND: WORDS`, and prints its status.

Files are looked for in the working directory. `%S` is the test's own, as in a `RUN` line.
"""

import sys
from pathlib import Path

from kopt.tools.driver import main

MARK = "COMMAND: "

test = Path(sys.argv[1])
for line in test.read_text(encoding="utf-8").splitlines():
    if line.startswith(MARK):
        words = [word.replace("%S", str(test.parent)) for word in line.removeprefix(MARK).split()]
        try:
            status = main(words)
        except SystemExit as refusal:
            status = refusal.code
        print(f"status {status}", flush=True)

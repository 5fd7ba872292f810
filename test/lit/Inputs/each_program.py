"""`%each-program TEST [OPTIONS]` runs `kopt -e TEXT [OPTIONS]` for each line `PROGRAM: TEXT`.

It is to `-e` what `--split-input-file` is to IR: many cases for one start of the driver.
"""

import sys
from pathlib import Path

from kopt.tools.driver import main

MARK = "PROGRAM: "

test, *options = sys.argv[1:]
lines = Path(test).read_text(encoding="utf-8").splitlines()
programs = [line.removeprefix(MARK) for line in lines if line.startswith(MARK)]
sys.exit(max(main(["-e", program, *options]) for program in programs))

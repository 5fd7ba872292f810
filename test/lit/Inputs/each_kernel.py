"""`%each-kernel TEST [OPTIONS]` runs `kopt TEST:NAME [OPTIONS]` for each `@intent.kernel` in it.

It is to Python files what `--split-input-file` is to IR: many cases for one start of the driver.
"""

import re
import sys
from pathlib import Path

from kopt.tools.driver import main

test, *options = sys.argv[1:]
text = Path(test).read_text(encoding="utf-8")
names = re.findall(r"^@intent\.kernel\ndef (\w+)", text, flags=re.MULTILINE)
sys.exit(max(main([f"{test}:{name}", *options]) for name in names))

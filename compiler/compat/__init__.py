"""Run programs that were written for other systems, unchanged.

`python -m kopt.compat script.py ARGS` runs a script after calling `install`.
"""

import sys

from . import ilang

__all__ = ["install"]


def install() -> None:
    """Make `import ilang` give kopt's version, for the rest of this process."""
    sys.modules["ilang"] = ilang

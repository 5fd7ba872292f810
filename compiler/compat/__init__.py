"""Run programs that were written for other systems, unchanged.

`python -m kopt.compat script.py ARGS` runs a script after calling `install`.
"""

import sys

from .. import intent
from . import ilang

__all__ = ["install"]


def install() -> None:
    """Make `ilang` and `intent` import kopt's versions, for the rest of this process."""
    sys.modules.update({"ilang": ilang, "intent": intent, "intent.language": intent.language})
